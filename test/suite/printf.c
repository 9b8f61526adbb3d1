/* A kernel's printf, from its buffer on the board to standard output. */
#include "images.h"

static const char SOURCE[] =
    "kernel void kinds(int n) {\n"
    "    printf(\"%d|%5.2f|%s|%c|%#lx|%hd|%v2hlf|%v4hhu|% d|100%%\\n\", n, 1.5f, \"two words\", 'x', 1UL << 40, (short)-2,\n"
    "           (float2)(1, 2), (uchar4)(1, 2, 3, 255), n);\n"
    "}\n"
    "kernel void lines(int first, int count) { for (int i = 0; i < count; i++) printf(\"%d\\n\", first + i); }\n"
    "kernel void items(void) { printf(\"%d\\n\", (int)get_global_id(0)); }\n";

static void print_lines(const struct rig *rig, cl_kernel lines, int first, int count) {
    SET_ARG(lines, 0, first), SET_ARG(lines, 1, count);
    CHECK_CL(clEnqueueTask(rig->queue, lines, 0, NULL, NULL));
}

static void check_counts_up_to(char *text, int count) {
    for (int i = 0; i < count; i++) CHECK_EQ(strtol(text, &text, 10), i);
    CHECK(strcmp(text, "\n") == 0);
}

TEST(printf_formats_values_in_order_with_the_application) {
    struct rig rig = rig_open();
    cl_kernel kinds = kernel_of(rig_build(&rig, SOURCE, NULL), "kinds");
    cl_uint count;
    CHECK_CL(clGetKernelInfo(kinds, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    CHECK_EQ(count, 1);
    int n = 7;
    SET_ARG(kinds, 0, n);
    capture_begin(1);
    printf("before ");
    rig_launch(&rig, kinds, 1, 1);
    CHECK_CL(clFinish(rig.queue));
    CHECK_CONTAINS(capture_end(1), "before 7| 1.50|two words|x|0x10000000000|-2|1.000000,2.000000|1,2,3,255| 7|100%\n");
}

TEST(printf_loses_nothing_when_the_buffer_fills) {
    struct rig rig = rig_open();
    cl_kernel lines = kernel_of(rig_build(&rig, SOURCE, NULL), "lines");
    capture_begin(1);
    print_lines(&rig, lines, 0, 10000);
    for (int first = 10000; first < 10100; first++) print_lines(&rig, lines, first, 1);
    CHECK_CL(clFinish(rig.queue));
    check_counts_up_to(capture_end(1), 10100);
}

TEST_ONCE(printf_works_with_a_small_buffer) {
    setenv("ACL_PRINTF_BUFFER_SIZE", "100", 1);
    struct rig rig = rig_open();
    cl_kernel lines = kernel_of(rig_build(&rig, SOURCE, NULL), "lines");
    capture_begin(1);
    print_lines(&rig, lines, 0, 50);
    CHECK_CL(clFinish(rig.queue));
    check_counts_up_to(capture_end(1), 50);
}

TEST(printf_prints_once_for_each_work_item) {
    enum { COUNT = 8192 };
    static bool seen[COUNT];
    struct rig rig = rig_open();
    cl_kernel items = kernel_of(rig_build(&rig, SOURCE, NULL), "items");
    capture_begin(1);
    rig_launch(&rig, items, COUNT, 0);
    CHECK_CL(clFinish(rig.queue));
    char *text = capture_end(1);
    for (int i = 0; i < COUNT; i++) {
        unsigned long item = strtoul(text, &text, 10);
        CHECK(item < COUNT && !seen[item]);
        seen[item] = true;
    }
    CHECK(strcmp(text, "\n") == 0);
}
