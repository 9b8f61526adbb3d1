/* What the compiler says of a whole design: of its channels' ends, and of parts that disagree.
 *
 * A case is a file in test/kernels/wiring or test/kernels/linking. Each `// expect:` line in it is
 * part of the log, which has no other warning. One in linking/ is compiled twice, with PART as 1 and 2. */
#include "image_objects.h"
#include "sim.h"

static size_t count_of(const char *text, const char *word) {
    size_t count = 0;
    for (; (text = strstr(text, word)); text++) count++;
    return count;
}

/* The rest of the first line that has `marker`, or "". */
static char *after(const char *text, const char *marker) {
    const char *start = strstr(text, marker);
    return start ? strndup(start + strlen(marker), strcspn(start + strlen(marker), "\n")) : "";
}

/* Runs `build` on each case of a folder, which it finds as k.cl, with $OPTIONS and $STRICT set. */
static void check_cases(const char *folder, const char *build) {
    glob_t cases;
    CHECK_EQ(glob(text_of("%s/*.cl", kernel_file(folder)), 0, NULL, &cases), 0);
    for (size_t i = 0; i < cases.gl_pathc; i++) {
        const char *text = read_file(cases.gl_pathv[i], NULL);
        printf("%s\n", cases.gl_pathv[i]);
        write_text("k.cl", text);
        setenv("OPTIONS", after(text, "// options: "), 1);
        setenv("STRICT", "", 1);
        struct outcome built = in_sdk(build);
        for (const char *at = text; (at = strstr(at, "// expect: ")); at++)
            CHECK_CONTAINS(built.output, after(at, "// expect: "));
        size_t warnings = count_of(text, "warning: ");
        CHECK_EQ(count_of(built.output, "warning: "), warnings);
        CHECK_EQ(built.status, count_of(text, "error: "));
        setenv("STRICT", "-Werror", 1);
        if (warnings) CHECK_EQ(in_sdk(build).status, 1);
    }
}

TEST_ONCE(channels_need_one_writer_and_one_reader) { check_cases("wiring", "aoc $OPTIONS $STRICT k.cl"); }

TEST_ONCE(linked_objects_must_agree) {
    check_cases("linking", "for n in 1 2; do aoc $OPTIONS -c -DPART=$n k.cl -o $n.aoco; done; aoc $STRICT 1.aoco 2.aoco");
}

TEST_ONCE(a_library_must_agree_with_its_caller) {
    write_text("k.cl", kernel_source("linking/function_types.cl"));
    struct outcome refused = in_sdk("aoc -c -DPART=1 k.cl; aocl library create -o my.aoclib k.aoco; aoc -l my.aoclib k.cl");
    CHECK_EQ(refused.status, 1);
    CHECK_CONTAINS(refused.output, "is defined as int (int, int) at k.cl:2, and called as float (float, float) at k.cl:4");
}

static cl_program link_parts(const struct rig *rig, const char *name, cl_int *error) {
    const char *source = kernel_source(name);
    cl_program parts[2];
    for (int i = 0; i < 2; i++) {
        parts[i] = clCreateProgramWithSource(rig->context, 1, &source, NULL, NULL);
        CHECK_CL(clCompileProgram(parts[i], 0, NULL, text_of("-DPART=%d", i + 1), 0, NULL, NULL, NULL, NULL));
    }
    return clLinkProgram(rig->context, 0, NULL, NULL, 2, parts, NULL, NULL, error);
}

/* Starts the kernel `feed`, and returns what the kernel `k` then writes. */
static cl_int feed_and_run(const struct rig *rig, cl_program program) {
    cl_kernel kernel = kernel_of(program, "k");
    cl_mem out = rig_buffer(rig, sizeof(cl_int), NULL);
    SET_ARG(kernel, 0, out);
    start_task(rig, kernel_of(program, "feed"));
    wait_for(start_task(rig, kernel));
    return first_int(rig, out);
}

TEST_ONCE(linked_programs_share_what_is_not_static) {
    struct rig rig = rig_open();
    cl_int error;
    CHECK_EQ(feed_and_run(&rig, link_parts(&rig, "linking/clean.cl", &error)), 67432);
    CHECK_EQ(feed_and_run(&rig, link_parts(&rig, "linking/channel_unused.cl", &error)), 1);
    CHECK_EQ(feed_and_run(&rig, link_parts(&rig, "linking/channel_static_halves.cl", &error)), 1);
    CHECK_EQ(feed_and_run(&rig, link_parts(&rig, "linking/function_same_size.cl", &error)), 234);
    cl_program refused = link_parts(&rig, "linking/channel_size.cl", &error);
    CHECK_ERR(error, CL_LINK_PROGRAM_FAILURE);
    CHECK_CONTAINS(build_log(refused, rig.device), "channel 'c' holds int at <source>:");
}

TEST_ONCE(a_sampler_serves_other_objects) {
    struct rig rig = rig_open();
    cl_int error, pixels[] = {1, 2, 3, 4};
    cl_kernel kernel = kernel_of(link_parts(&rig, "image_objects/shared_samplers.cl", &error), "k");
    cl_mem out = rig_buffer(&rig, sizeof(cl_int), NULL), row = plane(&rig, (cl_image_format){CL_R, CL_SIGNED_INT32}, 4, 1, pixels);
    SET_ARG(kernel, 0, out);
    SET_ARG(kernel, 1, row);
    rig_launch(&rig, kernel, 1, 1);
    CHECK_EQ(first_int(&rig, out), 50324);
}

TEST_ONCE(an_extern_sampler_needs_one_value) {
    write_text("k.cl", "extern constant sampler_t S;\nkernel void k(image2d_t in, global float4 *out) { *out = read_imagef(in, S, (int2)0); }");
    write_text("a.cl", "constant sampler_t S = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;");
    write_text("b.cl", "constant sampler_t S = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;");
    CHECK_CONTAINS(in_sdk("aoc -c k.cl a.cl b.cl; aoc k.aoco a.aoco b.aoco").output, "'S' is defined twice: at a.cl:1 and at b.cl:1");
    CHECK_CONTAINS(in_sdk("aoc k.cl").output, "'S', used at k.cl:2");
}

TEST_ONCE(static_channels_of_one_name_need_an_object_each) {
    for (int i = 1; i <= 2; i++)
        write_text(text_of("%d.cl", i), text_of("static channel int q;\nkernel void k%d() { write_channel_intel(q, read_channel_intel(q)); }\n", i));
    struct outcome together = in_sdk("aoc 1.cl 2.cl");
    CHECK_EQ(together.status, 1);
    CHECK_CONTAINS(together.output, "static channel 'q' is already defined at ./1.cl:1");
    CHECK_EQ(in_sdk("aoc -c 1.cl 2.cl; aoc -Werror 1.aoco 2.aoco").status, 0);
}

TEST_ONCE(aoc_makes_an_object_of_each_file) {
    write_text("a.cl", "#define ONE 1\nkernel void first() {}\n");
    write_text("b.cl", "kernel void second() {}\n");
    struct outcome apart = in_sdk("aoc -c a.cl b.cl; aoc a.aoco b.aoco -o both; aoc b.aoco; fabricl inspect b.aocx");
    CHECK_EQ(apart.status, 0);
    CHECK(strstr(apart.output, "second") && !strstr(apart.output, "first"));

    struct outcome named = in_sdk("aoc -c a.cl b.cl -o all.aoco; aoc all.aoco; fabricl inspect all.aocx");
    CHECK(strstr(named.output, "second") && strstr(named.output, "first"));

    write_text("c.cl", "kernel void third(global int *out) { *out = ONE; }\n");
    struct outcome dependent = in_sdk("aoc -c a.cl c.cl; aoc a.aoco; fabricl inspect a.aocx");
    CHECK_CONTAINS(dependent.output, "the files compile together, so a.aoco holds them all");
    CHECK_EQ(dependent.status, 0);

    write_text("d.cl", "kernel void fourth() { missing(); }\n");
    CHECK_EQ(in_sdk("rm b.aoco; aoc -c b.cl d.cl").status, 1);
    CHECK(access("b.aoco", F_OK) != 0);
}
