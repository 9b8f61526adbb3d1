/* Intel's FPGA dialect of OpenCL C: what it accepts, what that means, and what it refuses. */
#include "harness.h"

/* Runs the single task `name`, whose one argument is an array of results. */
static void run_task(const struct rig *rig, cl_program program, const char *name, cl_long *results, size_t count) {
    cl_kernel kernel = kernel_of(program, name);
    cl_mem buffer = rig_buffer(rig, count * sizeof *results, NULL);
    SET_ARG(kernel, 0, buffer);
    rig_launch(rig, kernel, 1, 1);
    rig_read(rig, buffer, count * sizeof *results, results);
}

/* Checks every result of the kernel `k` in `source`. */
#define CHECK_RESULTS(source, options, ...)                        \
    do {                                                           \
        const cl_long expected[] = {__VA_ARGS__};                  \
        check_results(source, options, expected, COUNT_OF(expected)); \
    } while (0)

static void check_results(const char *source, const char *options, const cl_long *expected, size_t count) {
    struct rig rig = rig_open();
    cl_long *results = calloc(count, sizeof *results);
    run_task(&rig, rig_build(&rig, source, options), "k", results, count);
    for (size_t i = 0; i < count; i++)
        if (results[i] != expected[i])
            FAIL("result %zu is %lld, not %lld", i, (long long)results[i], (long long)expected[i]);
}

/* The log of a build that must fail. */
static char *refusal(const struct rig *rig, const char *source, const char *options) {
    cl_program program = clCreateProgramWithSource(rig->context, 1, &source, NULL, NULL);
    CHECK_ERR(clBuildProgram(program, 0, NULL, options, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    return build_log(program, rig->device);
}

TEST_ONCE(dialect_channels_carry_any_type) {
    CHECK_RESULTS(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
        "#define DEEP(n) __attribute((depth(n * 2)))\n"
        "typedef struct { char tag; double value[3]; } record;\n"
        "typedef union { char small; long large; } either;\n"
        "typedef channel short shorts;\n"
        "channel record records DEEP(1);\n"
        "channel struct point { int x, y; } points;\n"
        "channel either unions;\n"
        "DEEP(1) channel float3 vectors, grid[2][3];\n"
        "static channel unsigned char bytes __attribute__((depth(0)));\n"
        "channel bool flags; channel half halves; channel global long *pointers;\n"
        "shorts named;\n"
        "void send(channel float3 to, float x) { write_channel_intel(to, (float3)(x, 2 * x, 3 * x)); }\n"
        "kernel void k(global long *out) {\n"
        "  write_channel_intel(records, (record){'a', {1, 2, 3}});\n"
        "  out[0] = read_channel_intel(records).value[2];\n"
        "  write_channel_altera(points, (struct point){4, 5});\n"
        "  mem_fence(CLK_CHANNEL_MEM_FENCE);\n"
        "  out[1] = read_channel_altera(points).y;\n"
        "  write_channel_intel(unions, (either){.large = 1L << 40});\n"
        "  out[2] = read_channel_intel(unions).large;\n"
        "  for (int i = 0; i < 6; i++) send(grid[i / 3][i % 3], i);\n"
        "  write_channel_intel(vectors, read_channel_intel(grid[1][out[0] - 2]));\n"
        "  out[3] = read_channel_intel(vectors).z;\n"
        "  out[4] = write_channel_nb_intel(bytes, 200) * 10 + write_channel_nb_altera(bytes, 1);\n"
        "  bool valid;\n"
        "  out[5] = read_channel_nb_intel(bytes, &valid); out[6] = valid;\n"
        "  read_channel_nb_altera(bytes, &valid); out[7] = valid;\n"
        "  write_channel_intel(flags, 7); out[8] = read_channel_intel(flags);\n"
        "  write_channel_intel(halves, 2.5f); out[9] = 2 * read_channel_intel(halves);\n"
        "  write_channel_intel(pointers, out + 10); *read_channel_intel(pointers) = 11;\n"
        "  write_channel_intel(named, -3); out[11] = read_channel_intel(named);\n"
        "}\n",
        "-Werror", 3, 5, 1LL << 40, 12, 10, 200, 1, 0, 1, 5, 11, -3);
}

TEST_ONCE(dialect_autorun_replicas_know_their_place_and_start_again) {
    CHECK_RESULTS(
        "#pragma OPENCL EXTENSION cl_altera_channels : enable\n"
        "channel int in[2][3], result[2][3];\n"
        "__attribute__((max_global_work_dim(0))) __attribute__((autorun, num_compute_units(2, 3)))\n"
        "kernel void cell() {\n"
        "  int x = get_compute_id(0), y = get_compute_id(1);\n"
        "  write_channel_intel(result[x][y], read_channel_intel(in[x][y]) + 10 * x + y);\n"
        "}\n"
        "kernel __attribute__((task)) void k(global long *out) {\n"
        "  for (int i = 0; i < 4; i++) {\n"
        "    write_channel_intel(in[i / 2][2], 100 * i);\n"
        "    out[i] = read_channel_intel(result[i / 2][2]);\n"
        "  }\n"
        "}\n",
        "-Werror", 2, 102, 212, 312);
}

TEST_ONCE(dialect_integers_have_any_width) {
    CHECK_RESULTS(
        "#pragma OPENCL EXTENSION cl_intel_arbitrary_precision_integers : enable\n"
        "#include \"ihc_apint.h\"\n"
        "typedef unsigned int __attribute__((__ap_int(3))) three;\n"
        "channel uint33_t wide;\n"
        "kernel void k(global long *out) {\n"
        "  volatile int one = 1;\n"
        "  uint5_t small = 30 + one; small++; out[0] = small;\n"
        "  int5_t sign = 15 + one; out[1] = sign;\n"
        "  three few = 8 + one; out[2] = few;\n"
        "  ap_uint<200> huge = (ap_uint<200>)one << 150; out[3] = huge / (huge >> 20);\n"
        "  write_channel_intel(wide, (uint33_t)-one); out[4] = read_channel_intel(wide);\n"
        "  uint1_t bit = 2 + one; int1_t minus = -one; int32_t usual = bit + minus; out[5] = usual;\n"
        "}\n",
        "-Werror", 0, -16, 1, 1 << 20, (1LL << 33) - 1, 0);
}

TEST_ONCE(dialect_hints_are_accepted_without_a_word) {
    CHECK_RESULTS(
        "#if !defined(INTELFPGA_CL) || !defined(ALTERA_CL) || !defined(AOCL_BOARD_de5net_a7)\n#error\n#endif\n"
        "#define LANES 2\n#define TWICE(n) (n * LANES)\n"
        "typedef struct { int a[2] __attribute__((register)); } state;\n"
        "__attribute__((num_simd_work_items(1), reqd_work_group_size(1, 1, 1), num_compute_units(2)))\n"
        "__attribute__((uses_global_work_offset(0), scheduler_target_fmax_mhz(400)))\n"
        "kernel void k(__attribute__((buffer_location(\"\"))) global long *restrict out) {\n"
        "  local int __attribute__((memory(\"MLAB\"), numbanks(2), bankwidth(4), doublepump,\n"
        "      numreadports(1), numwriteports(1), bank_bits(1), aligned(64))) a[8];\n"
        "  int sum __attribute((register)) = 0;\n"
        "  #pragma unroll TWICE(1)\n  #pragma ivdep array(a) safelen(LANES)\n"
        "  for (int i = 0; i < 8; i++) a[i] = i;\n"
        "  #pragma loop_coalesce 2\n  #pragma ii 1\n  #pragma max_concurrency 1\n  #pragma nofusion\n"
        "  #pragma disable_loop_pipelining\n  #pragma speculated_iterations 0\n"
        "  for (int i = 0; i < 8; i++) {\n"
        "    #pragma clang fp reassoc(on)\n"
        "    sum = __fpga_reg(sum) + __pipelined_load(a + i);\n"
        "  }\n"
        "  _Pragma(\"unroll LANES\") for (int i = 0; i < 2; i++) sum++;\n"
        "  __burst_coalesced_store(out, sum);\n"
        "  out[1] = (ulong)a % 64;\n"
        "}\n",
        "-Wall -Werror -board=de5net_a7 -fp-relaxed -no-interleaving=default", 30, 0);
}

TEST_ONCE(dialect_words_are_still_ordinary_names) {
    CHECK_RESULTS(
        "channel int real __attribute__((depth(2)));\n"
        "struct pixel { int channel, depth, io; };\n"
        "int depth(int channel, int pipe) { return channel * pipe; }\n"
        "constant int autorun = 5, memory[2] = {6, 7};\n"
        "kernel void k(global long *channel) {\n"
        "  struct pixel task = {.channel = 2, .depth = 3};\n"
        "  write_channel_intel(real, depth(task.channel, task.depth));\n"
        "  channel[0] = read_channel_intel(real) + autorun + memory[1];\n"
        "}\n",
        "-Werror", 18);
    CHECK_RESULTS("typedef int channel;\nchannel twice(channel x) { return 2 * x; }\nconstant channel two = 2;\n"
                  "kernel void k(global long *out) { channel c = two; *out = twice(c); }\n",
                  "-Werror", 4);
}

TEST_ONCE(dialect_allows_what_intels_compiler_lets_pass) {
    CHECK_RESULTS("typedef struct { int a; } box;\n"
                  "int helper(box *b) {\n"
                  "  local int a[2][3], one; local int *p = a[1];\n"
                  "  constant int table[] = {4, 5};\n"
                  "  #pragma unroll 1\n"
                  "  one = b->a; p[2] = table[1];\n"
                  "  return a[1][2] + one + sizeof a;\n"
                  "}\n"
                  "kernel void k(global long *out) {\n"
                  "  box b = {1};\n"
                  "  if (out) { local long inner; inner = helper(&b); *out = inner; }\n"
                  "}\n",
                  "-Werror", 30);
    struct rig rig = rig_open();
    cl_program program = rig_build(&rig, "kernel void k(global __attribute__((buffer_location(PLACE))) int *p) {}", NULL);
    CHECK_CONTAINS(build_log(program, rig.device), "<source>:1: warning: PLACE is not defined");
}

TEST_ONCE(dialect_leaves_every_version_its_builtins) {
    static const char *const options[] = {"-Werror", "-Werror -cl-std=CL2.0", "-Werror -cl-std=CL3.0"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        CHECK_RESULTS("channel int c;\n"
                      "kernel void k(global long *out) {\n"
                      "  float whole;\n"
                      "  vstore2((long2)(4 * fract(2.5f, &whole), 7), 0, out);\n"
                      "  out[2] = atom_add(out + 1, (long)sqrt((double)whole * 2));\n"
                      "#if __OPENCL_C_VERSION__ >= 200\n"
                      "  atomic_fetch_add((global atomic_long *)out, work_group_reduce_add(0));\n"
                      "#endif\n"
                      "}\n",
                      options[i], 2, 9, 7);
}

TEST_ONCE(dialect_errors_keep_their_file_and_line) {
    struct rig rig = rig_open();
    write_text("streams.h", "\xef\xbb\xbf#define WIDTH 4\r\nchannel\r\nint c\r\n__attribute__((depth(WIDTH)));\r\n");
    char *log = refusal(&rig, "#include \"streams.h\"\n\nkernel void k() {\n  write_channel_intel(c, nothing);\n}\n", NULL);
    CHECK_CONTAINS(log, "<source>:4:");
    CHECK_CONTAINS(log, "'nothing'\n    4 |   write_channel_intel(c, nothing);\n");
}

TEST_ONCE(dialect_refuses_two_writers) {
    struct rig rig = rig_open();
    const char *source = "channel int c[4];\n"
                         "void put(int i) { write_channel_intel(c[i], 1); }\n"
                         "kernel void one() { put(2); }\n"
                         "kernel void two() { if (0) put(2);\n"
                         "#pragma unroll\n"
                         "for (int i = 0; i < N; i++) write_channel_nb_intel(c[i], 2); }\n";
    CHECK_CONTAINS(refusal(&rig, source, "-DN=3"),
                   "channel 'c[2]' has two writing kernels: 'one' at <source>:2 and 'two' at <source>:6");
    rig_build(&rig, source, "-DN=2");
}

TEST_ONCE(dialect_refuses_what_hardware_would) {
    static const char *const cases[][2] = {
        {"kernel void k(global int *p __attribute__((buffer_location(\"QDR\")))) {}",
         "argument 'p' of kernel 'k' has buffer_location(\"QDR\"), which names no memory"},
        {"kernel void k(__attribute__((buffer_location(\"DDR\"))) int n) {}", "no pointer to global memory"},
        {"__attribute__((autorun)) kernel void k(int n) {}", "cannot have arguments"},
        {"__attribute__((autorun, num_compute_units(0))) kernel void k() {}", "'num_compute_units' of kernel 'k'"},
        {"__attribute__((max_global_work_dim(4))) kernel void k() {}", "an integer from 0 to 3"},
        {"channel int c __attribute__((depth(-1)));", "'depth' of channel 'c'"},
        {"channel int c[2] __attribute__((io(\"x\")));", "cannot be an I/O channel"},
        {"channel int c[1000][1000];", "1000000 channels, over the limit"},
        {"channel int c __attribute__((host_pipe));", "exactly one of its ends"},
        {"channel int4 c __attribute__((host_pipe, in_registers)); kernel void k() { read_channel_intel(c); }",
         "its items take 16 bytes"},
        {"int in_verilog(int); kernel void k(global int *p) { *p = in_verilog(*p); }",
         "'in_verilog', used at <source>:1, is not defined"},
    };
    struct rig rig = rig_open();
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_CONTAINS(refusal(&rig, cases[i][0], NULL), cases[i][1]);
}

TEST_ONCE(dialect_knows_the_memory_names_of_usm_boards) {
    write_text("k.cl", "kernel void k(global int *a __attribute__((buffer_location(\"host\"))),\n"
                       "              global int *b __attribute__((buffer_location(\"device\")))) {}\n");
    CHECK_EQ(RUN(built_file("fabricl"), "compile", "k.cl").status, 0);
    CHECK_CONTAINS(RUN(built_file("fabricl"), "inspect", "k.aocx").output, "8      -\n  k       1      b     int*  global  8      DDR");
}

TEST_ONCE(dialect_single_tasks_refuse_a_range) {
    struct rig rig = rig_open();
    cl_kernel kernel = kernel_of(rig_build(&rig, "__attribute__((max_global_work_dim(0))) kernel void k() {}", NULL), "k");
    size_t two = 2;
    CHECK(clEnqueueNDRangeKernel(rig.queue, kernel, 1, NULL, &two, NULL, 0, NULL, NULL) != CL_SUCCESS);
    CHECK_CL(clEnqueueTask(rig.queue, kernel, 0, NULL, NULL));
    CHECK_CL(clFinish(rig.queue));
}

TEST_ONCE(dialect_pipe_arguments_of_one_name_are_joined) {
    struct rig rig = rig_open();
    cl_program program = rig_build(
        &rig,
        "kernel void from(write_only pipe int __attribute__((depth(2), blocking)) link) {\n"
        "  for (int i = 1; i <= 10; i++) write_pipe(link, &i);\n"
        "}\n"
        "kernel void to(global int *sum, read_only pipe int link) {\n"
        "  *sum = 0;\n"
        "  for (int i = 0, item; i < 10; i++) { while (read_pipe(link, &item)) {} *sum += item; }\n"
        "}\n",
        "-cl-std=CL2.0");
    cl_int error, sum = 0;
    cl_mem pipe = clCreatePipe(rig.context, 0, sizeof sum, 2, NULL, &error), buffer = rig_buffer(&rig, sizeof sum, NULL);
    CHECK_CL(error);
    cl_kernel from = kernel_of(program, "from"), to = kernel_of(program, "to");
    SET_ARG(from, 0, pipe);
    SET_ARG(to, 0, buffer);
    SET_ARG(to, 1, pipe);
    CHECK_CL(clEnqueueTask(rig_queue(&rig, 0), from, 0, NULL, NULL));
    rig_launch(&rig, to, 1, 1);
    rig_read(&rig, buffer, sizeof sum, &sum);
    CHECK_EQ(sum, 55);
}

/* ---- The language around the dialect ---- */

TEST_ONCE(variables_start_with_their_initial_values) {
    CHECK_RESULTS(
        "#include <ihc_apint.h>\n"
        "typedef struct node { global struct node *next; char c; double d; float3 v; ap_int<70> wide; } node;\n"
        "constant int table[3] = {7, 8, 9};\n"
        "global node last = {0, -1, 2.5, (float3)(1, 2, 3), -5}, first = {&last};\n"
        "global int zeros[1 << 20];\n"
        "constant int *global into_table = table + 2;\n"
        "constant char *global text = \"hello\";\n"
        "int *global anywhere = &zeros[77];\n"
        "inline int count(void) { return 1; }\n"
        "int calls(void) { static int n = 40; return n += count(); }\n"
        "kernel void k(global long *out) {\n"
        "  node *n = first.next;\n"
        "  out[0] = n->c; out[1] = n->d * 2; out[2] = n->v.z; out[3] = n->wide >> 66; out[4] = n->next == 0;\n"
        "  out[5] = *into_table; out[6] = into_table - table; out[7] = text[4];\n"
        "  *anywhere += 6; out[8] = zeros[77];\n"
        "  calls(); out[9] = calls(); out[10] = to_global(anywhere) != 0;\n"
        "}\n",
        "-cl-std=CL3.0", -1, 5, 3, -1, 1, 9, 2, 'o', 6, 42, 1);
}

TEST_ONCE(variables_without_the_standard_get_a_hint) {
    struct rig rig = rig_open();
    CHECK_CONTAINS(refusal(&rig, "global int counter;", NULL), "-cl-std=CL3.0");
}

TEST_ONCE(printf_takes_strings_that_are_chosen_at_run_time) {
    capture_begin(1);
    CHECK_RESULTS("void say(constant char *word) { printf(\"<%s>\", word); }\n"
                  "constant char *constant words[] = {\"zero\", \"\", \"two\"};\n"
                  "kernel void k(global long *out) {\n"
                  "  for (volatile int i = 0; i < 3; i++) say(words[i]);\n"
                  "  constant char *format = \"%s %v2hhd\\n\";\n"
                  "  *out = printf(format, \"skipped\" + 4, (char2)(-1, 2));\n"
                  "}\n",
                  NULL, 0);
    CHECK_CONTAINS(capture_end(1), "<zero><><two>ped -1,2\n");
}

TEST_ONCE(options_and_paths_with_odd_characters_stay_text) {
    CHECK_EQ(RUN("/bin/mkdir", "it's a $(dir); \"x\"").status, 0);
    write_text("it's a $(dir); \"x\"/a b.h", "#define FROM_FILE 3\n");
    CHECK_RESULTS("#include \"a b.h\"\nkernel void k(global long *out) { *out = FROM_FILE * (SUM) + sizeof TEXT; }",
                  "-I \"it's a $(dir); \\\"x\\\"\" -D \"SUM=1 + 2\" -DTEXT=\\\"@a\\\\\\\\b\\\"", 9 + 5);
}

/* ---- aoc and libraries ---- */

static struct outcome in_sdk(const char *commands) {
    return RUN("/bin/sh", "-ec", "eval \"$(\"$0\" env)\"; eval \"$1\"", built_file("fabricl"), commands);
}

static void write_rtl_library(const char *model) {
    write_text("lib.xml", text_of("<RTL_SPEC><FUNCTION name=\"triple\" module=\"triple\">%s"
                                  "<REQUIREMENTS><FILE name=\"triple.v\"/></REQUIREMENTS></FUNCTION></RTL_SPEC>", model));
    write_text("model.cl", "long triple(long x) { return 3 * x; }\n");
    write_text("k.cl", "long triple(long);\nkernel void k(global long *out) { *out = triple(14); }\n");
}

TEST_ONCE(aoc_runs_an_rtl_library_as_its_c_model) {
    write_rtl_library("<C_MODEL><FILE name=\"model.cl\"/></C_MODEL>");
    struct outcome made = in_sdk("aocl library hdl-comp-pkg lib.xml -o lib.aoco;"
                                 "aocl library create -vendor me -name libs/my lib.aoco;"
                                 "aoc -march=emulator -l my.aoclib -L libs k.cl --board a10gx");
    CHECK_CONTAINS(made.output, "note: the board 'a10gx' is unknown");
    CHECK_EQ(made.status, 0);
    size_t size;
    char *image = read_file("k.aocx", &size);
    struct rig rig = rig_open();
    cl_long result = 0;
    run_task(&rig, rig_load(&rig, image, size), "k", &result, 1);
    CHECK_EQ(result, 42);
}

TEST_ONCE(aoc_refuses_libraries_that_it_cannot_simulate) {
    write_rtl_library("");
    write_text("vendor.aoclib", "\177ELF");
    static const char *const cases[][2] = {
        {"aoc -c lib.xml", "the RTL function 'triple'"},
        {"aoc k.cl -l vendor.aoclib", "the library 'vendor.aoclib' was made by another compiler"},
        {"aoc k.cl -l absent.aoclib", "the library 'absent.aoclib' is in none"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct outcome refused = in_sdk(cases[i][0]);
        CHECK_CONTAINS(refused.output, cases[i][1]);
        CHECK_EQ(refused.status, 1);
    }
}

TEST_ONCE(aoc_joins_files_that_share_a_channel) {
    write_text("shared.h", "channel long c __attribute__((depth(1)));\n");
    write_text("a.cl", "#include \"shared.h\"\nvoid put(void) { write_channel_intel(c, 9); }\n");
    write_text("b.cl", "#include \"shared.h\"\nvoid put(void);\n"
                       "kernel void k(global long *out) { put(); *out = read_channel_intel(c); }\n");
    struct outcome made = in_sdk("aoc -c a.cl; aoc -c b.cl; aoc -rtl a.aoco b.aoco -o both; aoc both.aocr");
    CHECK_EQ(strlen(made.output), 0);
    size_t size;
    char *image = read_file("both.aocx", &size);
    struct rig rig = rig_open();
    cl_long result = 0;
    run_task(&rig, rig_load(&rig, image, size), "k", &result, 1);
    CHECK_EQ(result, 9);
}
