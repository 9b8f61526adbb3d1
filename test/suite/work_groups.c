/* What the compiler's back end makes of work-groups, on the vector path and on the general one. */
#include <limits.h>

#include "harness.h"

#define SOURCE kernel_source("work_groups/kernels.cl")

enum { WORDS = 8192 };

static struct rig rig;
static cl_mem buffer;
static cl_int out[WORDS];

/* Runs `body` once for each way to compile the kernels. */
static void on_each_path(void (*body)(cl_program)) {
    rig = rig_open();
    const char *const paths[] = {"-report", "-no-vectorise", "-cl-opt-disable"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        printf("with %s\n", paths[i]);
        memset(out, 0, sizeof out);
        body(rig_build(&rig, SOURCE, text_of("-cl-std=CL3.0 %s", paths[i])));
    }
}

/* A kernel whose first argument is a copy of `out`. */
static cl_kernel prepared(cl_program program, const char *name) {
    cl_kernel kernel = kernel_of(program, name);
    buffer = rig_buffer(&rig, sizeof out, out);
    SET_ARG(kernel, 0, buffer);
    return kernel;
}

static void run(cl_kernel kernel, size_t global, size_t local) {
    rig_launch(&rig, kernel, global, local);
    rig_read(&rig, buffer, sizeof out, out);
}

#define TEST_PATHS(name)                    \
    static void name(cl_program program);   \
    TEST_ONCE(name) { on_each_path(name); } \
    static void name(cl_program program)

TEST_PATHS(ids_are_right_in_uneven_groups) {
    const size_t offset[] = {3, 1, 2}, global[] = {23, 5, 2}, local[] = {19, 2, 2};
    CHECK_CL(clEnqueueNDRangeKernel(rig.queue, prepared(program, "ids"), 3, offset, global, local, 0, NULL, NULL));
    rig_read(&rig, buffer, sizeof out, out);
    for (size_t item = 0; item < 23 * 5 * 2; item++) {
        const cl_int *mine = out + 24 * item;
        const size_t at[] = {item % 23, item / 23 % 5, item / (23 * 5)};
        for (int d = 0; d < 3; d++) {
            size_t left = global[d] - at[d] / local[d] * local[d];
            CHECK_EQ(mine[d], at[d] + offset[d]);
            CHECK_EQ(mine[4 + d], at[d] % local[d]);
            CHECK_EQ(mine[8 + d], at[d] / local[d]);
            CHECK_EQ(mine[12 + d], left < local[d] ? left : local[d]);
            CHECK_EQ(mine[16 + d], (global[d] + local[d] - 1) / local[d]);
        }
        CHECK(mine[3] == 0 && mine[7] == 0 && mine[11] == 0 && mine[15] == 1 && mine[19] == 1);
        CHECK_EQ(mine[20], (mine[6] * mine[13] + mine[5]) * mine[12] + mine[4]);
        CHECK(mine[21] == 3 && mine[22] == 19);
    }
}

TEST_PATHS(barriers_work_in_a_function_called_from_a_loop) {
    cl_kernel kernel = prepared(program, "ring");
    CHECK_CL(clSetKernelArg(kernel, 1, 50 * sizeof(cl_int), NULL));
    run(kernel, 150, 50);
    for (int i = 0; i < 150; i++) CHECK_EQ(out[i], i / 50 * 50 + (i + 1 + i % 7) % 50);
}

TEST_PATHS(calls_reach_a_private_array_that_lives_across_a_barrier) {
    run(prepared(program, "cleared"), 40, 20);
    for (int i = 0; i < 40; i++) CHECK_EQ(out[i], 5 + i);
}

/* The layer over LLVM is to rule this out. A use of freed memory would crash only now and then. */
TEST_ONCE(the_compiler_touches_no_erased_instruction) {
    write_text("k.cl", kernel_source("work_groups/private_arrays.cl"));
    struct outcome checked = RUN("valgrind", "--quiet", "--trace-children=yes", "--undef-value-errors=no",
                                 built_file("fabricl"), "compile", "-report", "k.cl");
    CHECK_CONTAINS(checked.output, "'k': vectorised across");
    CHECK(!strstr(checked.output, "Invalid "));
}

TEST_PATHS(restrict_does_not_carry_a_value_over_a_barrier) {
    run(prepared(program, "restricted"), 64, 64);
    for (int i = 0; i < 64; i++) CHECK_EQ(out[i], (i ^ 32) + 1000);
}

TEST_PATHS(items_that_return_early_do_not_stop_the_others) {
    run(prepared(program, "early_return"), 64, 64);
    for (int i = 0; i < 64; i++) CHECK_EQ(out[i], i < 20 || i >= 40 ? 0 : 59 - i);
}

TEST_PATHS(division_never_traps) {
    for (int i = 0; i < 60; i++) out[i] = i < 30 ? INT_MIN : i;
    run(prepared(program, "divide"), 60, 0);
    for (int i = 30; i < 60; i++)
        if (i % 3 != 1) CHECK_EQ(out[i], i * (i % 3 - 1));
}

TEST_PATHS(a_lock_in_local_memory_does_not_deadlock) {
    run(prepared(program, "tickets"), 40, 40);
    for (int i = 0; i <= 40; i++) CHECK_EQ(out[i], i < 40);
}

TEST_PATHS(an_atomic_counter_hands_out_disjoint_ranges) {
    run(prepared(program, "compact"), 999, 0);
    CHECK_EQ(out[0], 999);
    int at = 1;
    while (at < 1000 && out[at] != 0) at += out[at];
    CHECK_EQ(at, 1000);
}

TEST_PATHS(a_histogram_loses_no_addition) {
    static cl_int expected[WORDS];
    const cl_uint sizes[] = {1, 2, 100, 300000};
    memset(expected, 0, sizeof expected);
    for (size_t s = 0; s < COUNT_OF(sizes); s++) {
        run(prepared(program, "histogram"), sizes[s], 0);
        for (cl_uint i = 0; i < sizes[s]; i++) expected[i * i % 8191] += i % 11 ? (int)(i % 7) - 2 : 0;
        for (int i = 0; i < WORDS; i++) CHECK_EQ(out[i], expected[i]);
    }
}

TEST_PATHS(an_item_sees_its_own_atomic_addition) {
    cl_kernel kernel = prepared(program, "own_total");
    SET_ARG(kernel, 1, buffer);
    run(kernel, 100, 0);
    for (int i = 0; i < 200; i++) CHECK_EQ(out[i], 5);
}

TEST_PATHS(a_group_may_wait_for_the_additions_of_the_one_before) {
    run(prepared(program, "relay"), 64 * 20, 20);
    for (int i = 0; i < 64; i++) CHECK_EQ(out[i], 20);
}

TEST_PATHS(a_loop_that_strides_by_the_range_covers_its_array) {
    run(prepared(program, "strides"), 300, 60);
    for (int i = 0; i < WORDS; i++) CHECK_EQ(out[i], i);
}

TEST_PATHS(a_private_array_of_12_mib_works) {
    run(prepared(program, "large"), 8, 4);
    for (int i = 0; i < 8; i++) CHECK_EQ(out[i], 1000 * i);
}

TEST_PATHS(packed_arguments_arrive_and_each_item_has_its_own_copy) {
    const struct {
        cl_char c;
        cl_double d;
        cl_int list[3];
    } mixed = {2, 40, {100, 200, 300}};
    const cl_char c = -1;
    const cl_short s = -5000;
    const cl_float4 f = {{0, 0, 0, 70000}};
    cl_kernel kernel = prepared(program, "unaligned");
    SET_ARG(kernel, 1, c);
    SET_ARG(kernel, 2, mixed);
    SET_ARG(kernel, 3, s);
    SET_ARG(kernel, 4, f);
    run(kernel, 50, 50);
    for (int i = 0; i < 50; i++) CHECK_EQ(out[i], 65641 + i);
}

TEST_PATHS(each_item_runs_once_however_the_range_is_shared_out) {
    const size_t global[] = {70, 45}, local[][2] = {{1, 1}, {7, 4}, {70, 45}};
    cl_kernel kernel = prepared(program, "by_rows");
    for (size_t i = 0; i < COUNT_OF(local); i++)
        CHECK_CL(clEnqueueNDRangeKernel(rig.queue, kernel, 2, NULL, global, local[i], 0, NULL, NULL));
    rig_read(&rig, buffer, sizeof out, out);
    for (int i = 0; i < WORDS; i++) CHECK_EQ(out[i], i < 70 * 45 ? 3 * (i / 45) : 0);
    run(prepared(program, "anonymous"), 10007, 13);
    CHECK_EQ(out[0], 10007);
}

TEST_PATHS(lanes_along_the_last_dimension_keep_their_ids) {
    const size_t offset[] = {1, 2, 3}, global[] = {3, 5, 70}, local[] = {2, 2, 9};
    CHECK_CL(clEnqueueNDRangeKernel(rig.queue, prepared(program, "by_planes"), 3, offset, global, local, 0, NULL, NULL));
    rig_read(&rig, buffer, sizeof out, out);
    for (int i = 0; i < WORDS; i++) CHECK_EQ(out[i], i < 3 * 5 * 70 ? i / 350 * 10000 + i / 70 % 5 * 100 + i % 70 : 0);
}

TEST_PATHS(tiles_cover_a_range_that_they_do_not_divide) {
    const size_t offset[] = {1, 2}, global[] = {53, 75}, local[] = {5, 7};
    const cl_int width = global[0], height = global[1];
    for (int i = 0; i < 4096; i++) out[i] = 100 * i;
    cl_kernel kernel = prepared(program, "turn");
    SET_ARG(kernel, 1, width);
    CHECK_CL(clEnqueueNDRangeKernel(rig.queue, kernel, 2, offset, global, local, 0, NULL, NULL));
    rig_read(&rig, buffer, sizeof out, out);
    for (int i = 0; i < 4096; i++)
        CHECK_EQ(out[4096 + i], i < width * height ? 100 * (i % height * width + i / height) + i / height : 0);
}

TEST_PATHS(bytes_run_64_at_a_time_and_stop_at_the_end) {
    unsigned char *bytes = (unsigned char *)out;
    for (int i = 0; i < 256; i++) bytes[i] = i;
    run(prepared(program, "bytes"), 201, 0);
    for (int i = 0; i < 256; i++) CHECK_EQ(bytes[i], i >= 201 ? i : i < 155 ? i + 100 : 255);
}

TEST_PATHS(division_by_a_shared_divisor_is_exact) {
    const cl_int divisors[] = {1, -1, 3, -7, 49, 641, 65537, INT_MAX, INT_MIN};
    for (size_t d = 0; d < COUNT_OF(divisors); d++) {
        const long y = divisors[d];
        /* The multiples of the divisor nearest to each end of the range, and their neighbours. */
        const long tops[] = {0, INT_MAX / y * y, INT_MIN / y * y, UINT_MAX / (cl_uint)y * (cl_uint)y};
        for (int i = 0; i < 1000; i++) out[i] = tops[i % 4] - i / 12 * y + i / 4 % 3 - 1;
        cl_kernel kernel = prepared(program, "divide_by");
        SET_ARG(kernel, 1, divisors[d]);
        run(kernel, 1000, 0);
        for (int i = 0; i < 1000; i++) {
            CHECK_EQ(out[1000 + i], (cl_int)(out[i] / y));
            CHECK_EQ(out[2000 + i], out[i] % y);
            CHECK_EQ((cl_uint)out[3000 + i], (cl_uint)out[i] / (cl_uint)y);
        }
    }
}

TEST_PATHS(pointers_that_may_be_into_several_memories_see_each) {
    const cl_int choices[][2] = {{1, 0}, {0, 1}, {0, 0}};
    const cl_int expected[][3] = {{267, 2, 3}, {257, 112, 3}, {257, 2, 13}};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        cl_kernel kernel = prepared(program, "aliases");
        cl_mem choice = rig_buffer(&rig, sizeof choices[i], choices[i]);
        SET_ARG(kernel, 1, choice);
        CHECK_CL(clSetKernelArg(kernel, 2, 4 * sizeof(cl_int), NULL));
        run(kernel, 1, 1);
        for (int k = 0; k < 3; k++) CHECK_EQ(out[4 + k], expected[i][k]);
    }
}

TEST_ONCE(code_for_each_other_processor_runs) {
    rig = rig_open();
    const char *const levels[] = {"x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4", "armv8-a"};
    for (size_t level = 0; level < COUNT_OF(levels); level++) {
        /* A level that this processor lacks is rebuilt from the image's portable code. */
        size_t size;
        unsigned char *image =
            program_image(rig_build(&rig, SOURCE, text_of("-cl-std=CL3.0 -cpu=%s", levels[level])), &size);
        barriers_work_in_a_function_called_from_a_loop(rig_load(&rig, image, size));
    }
}

static int at_least_0(int value) { return value < 0 ? 0 : value; }

TEST_PATHS(long_shift_registers_delay_by_their_length) {
    run(prepared(program, "delay"), 1, 1);
    for (int i = 0; i < 4000; i++) {
        int sum = at_least_0(i - 299) + i / 300 * 300 + at_least_0(i - 149) + 7;
        for (int k = 0; k < 40; k++) sum += at_least_0(i - k);
        CHECK_EQ(out[i], sum);
    }
}

TEST_ONCE(the_report_says_why_a_kernel_is_not_vectorised) {
    rig = rig_open();
    const char *log = build_log(rig_build(&rig, SOURCE, "-cl-std=CL3.0 -report"), rig.device);
    CHECK_CONTAINS(log, "'ring': vectorised across");
    CHECK_CONTAINS(log, "work-items of dimension 1");
    CHECK_CONTAINS(log, "work-items of dimension 2");
    CHECK_CONTAINS(log, "'own_rows': not vectorised across work-items: each work-item goes through a row");
    CHECK_CONTAINS(log, "'column': vectorised across");
    CHECK_CONTAINS(log, "'talk': not vectorised across work-items: it uses printf");
    CHECK_CONTAINS(log, "'tickets': not vectorised across work-items: a loop waits");
}

TEST_ONCE(a_private_array_past_the_limit_is_refused) {
    const char *source = "kernel void k(global int *p) { char big[1ul << 33]; big[p[0]] = 1; p[1] = big[p[2]]; }";
    rig = rig_open();
    cl_program program = clCreateProgramWithSource(rig.context, 1, &source, NULL, NULL);
    CHECK_ERR(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    CHECK_CONTAINS(build_log(program, rig.device), "private variables of kernel k take 8589934592 bytes");
}
