/* Whatever happens to a kernel or to the board's process, the application lives; and the reverse. */
#include "sim.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

static struct rig rig;
static cl_program program;
static cl_mem out;

static void set_up(void) {
    rig = rig_open();
    program = rig_build_file(&rig, "sim/survival.cl", "-cl-std=CL3.0");
    out = rig_buffer(&rig, sizeof(cl_int), &(cl_int){0});
}

static cl_event start(const char *name, cl_long number) {
    return start_task(&rig, bound_kernel(program, name, out, number));
}

static cl_int count(void) {
    wait_for(start("count", 0));
    return first_int(&rig, out);
}

/* Starts a kernel that never ends, and returns when it is running. */
static cl_event start_forever(void) {
    cl_event event = start("forever", -1);
    AWAIT(first_int(&rig, out) == 1);
    return event;
}

TEST(a_crash_names_the_kernel_and_loses_no_memory) {
    setenv("FABRICL_FINDINGS", "findings", 1);
    set_up();
    cl_mem kept = rig_buffer(&rig, sizeof(cl_int), &(cl_int){77});
    CHECK_EQ(count(), 101);
    CHECK_CONTAINS(failure_of(start("wild", 1L << 40)), "kernel wild crashed: it accessed 0x");
    CHECK_EQ(count(), 102);
    CHECK_CONTAINS(failure_of(start_task(&rig, bound_kernel(program, "wild", NULL, 3))), "null pointer (address 0xc)");
    CHECK_CONTAINS(failure_of(start("wild", 1L << 50)), "kernel wild crashed");
    CHECK_EQ(count(), 103);
    CHECK_EQ(first_int(&rig, kept), 77);
    CHECK_CONTAINS(read_file("findings", NULL), "kernel wild crashed");
}

TEST_ONCE(a_crash_fails_the_other_launches_in_flight) {
    set_up();
    cl_event bystander = start_forever();
    capture_begin(2);
    failure_of(start("wild", 1L << 40));
    failure_of(bystander);
    CHECK_CONTAINS(capture_end(2), "This stopped: forever.");
}

TEST_ONCE(what_a_kernel_printed_before_it_crashed_is_shown) {
    set_up();
    capture_begin(1);
    failure_of(start("confess", 1L << 40));
    wait_for(start("confess", 0));
    CHECK(!strcmp(capture_end(1), "index 1099511627776\nindex 0\n"));
}

TEST_ONCE(a_stack_overflow_is_named_and_a_large_private_array_runs) {
    set_up();
    CHECK_CONTAINS(failure_of(start("descend", 1L << 30)), "kernel descend crashed: it overflowed its stack");
    wait_for(start("large", 4 << 20));
    CHECK_EQ(first_int(&rig, out), 4 << 20);
    wait_for(start("divide", 0));
    CHECK_EQ(first_int(&rig, out), 1);
}

TEST(a_killed_board_fails_its_launch_and_comes_back) {
    signal(SIGCHLD, SIG_IGN);
    set_up();
    CHECK_EQ(count(), 101);
    cl_event running = start_forever();
    CHECK_EQ(kill(board_of(getpid()), SIGKILL), 0);
    CHECK_CONTAINS(failure_of(running), "kernel forever was stopped: the board process");
    CHECK_EQ(count(), 102);

    /* A launch that the board never saw is not lost with it. */
    pid_t board = board_of(getpid());
    CHECK_EQ(kill(board, SIGSTOP), 0);
    AWAIT(all_threads_are(board, 'T'));
    cl_event unseen = start("count", 0);
    CHECK_EQ(kill(board, SIGKILL), 0);
    wait_for(unseen);
    CHECK_EQ(count(), 104);
}

static bool is_running(pid_t process) {
    const char *fields = strrchr(read_proc(text_of("/proc/%d/stat", process)), ')');
    return fields && fields[2] != 'Z';
}

TEST_ONCE(the_board_ends_with_the_application_however_that_ends) {
    static const int signals[] = {0, SIGTERM, SIGKILL};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        int news[2], status;
        pid_t board;
        CHECK_EQ(pipe(news), 0);
        pid_t application = fork();
        if (application == 0) {
            set_up();
            start_forever();
            board = board_of(getpid());
            CHECK_EQ(write(news[1], &board, sizeof board), sizeof board);
            raise(signals[i]);
            exit(0);
        }
        CHECK_EQ(close(news[1]), 0);
        CHECK_EQ(read(news[0], &board, sizeof board), sizeof board);
        CHECK(board > 0);
        CHECK_EQ(waitpid(application, &status, 0), application);
        CHECK_EQ(status, signals[i]);
        AWAIT(!is_running(board));
    }
}

static void use_parents_queue(void) { CHECK(clEnqueueTask(rig.queue, NULL, 0, NULL, NULL) < 0); }

TEST_ONCE(a_forked_child_that_exits_leaves_the_board_running) {
    set_up();
    cl_event running = start_forever();
    pid_t board = board_of(getpid());
    CHECK_EQ(run_forked(use_parents_queue).status, 0);
    CHECK_CL(clEnqueueWriteBuffer(rig.queue, out, CL_TRUE, 0, sizeof(cl_int), &(cl_int){-1}, 0, NULL, NULL));
    wait_for(running);
    CHECK_EQ(board_of(getpid()), board);
}

TEST_ONCE(closing_the_board_ends_its_process) {
    set_up();
    cl_kernel kernel = bound_kernel(program, "count", out, 0);
    rig_launch(&rig, kernel, 1, 1);
    CHECK_EQ(first_int(&rig, out), 101);
    CHECK(board_of(getpid()) > 0);
    CHECK_CL(clReleaseKernel(kernel));
    CHECK_CL(clReleaseProgram(program));
    CHECK_CL(clReleaseMemObject(out));
    rig_close(&rig);
    AWAIT(board_of(getpid()) == 0);
}

static void limit(int resource, rlim_t bytes) { CHECK_EQ(setrlimit(resource, &(struct rlimit){bytes, bytes}), 0); }

static void check_refused(const char *words) {
    cl_device_id device;
    cl_int status;
    capture_begin(2);
    status = clGetDeviceIDs(test_platform(), CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    if (status == CL_SUCCESS) CHECK(!clCreateContext(NULL, 1, &device, NULL, NULL, &status));
    CHECK_CONTAINS(capture_end(2), words);
}

TEST_ONCE(a_file_size_limit_below_the_boards_memory_is_named) {
    limit(RLIMIT_FSIZE, 1 << 30);
    check_refused("memory DDR needs a sparse file of 16 GiB, but `ulimit -f` allows 1 GiB");
}

TEST_ONCE(an_address_space_limit_below_the_boards_memory_is_named) {
    limit(RLIMIT_AS, 4ul << 30);
    check_refused("`ulimit -v` allows 4 GiB");
}

TEST_ONCE(a_small_board_runs_under_both_limits) {
    use_board("[[memory]]\nname = \"DDR\"\nsize = \"64 MiB\"\n");
    limit(RLIMIT_FSIZE, 1 << 30);
    limit(RLIMIT_AS, 4ul << 30);
    set_up();
    CHECK_EQ(count(), 101);
}

TEST_ONCE(a_setting_that_makes_no_sense_is_named) {
    setenv("FABRICL_TIME_LIMIT", "soon", 1);
    check_refused("FABRICL_TIME_LIMIT is \"soon\", expected 1e-9 to 1.8e19 seconds");
}

TEST(printf_from_many_groups_survives_a_full_buffer) {
    enum { ITEMS = 10000 };
    static bool seen[ITEMS];
    set_up();
    capture_begin(1);
    rig_launch(&rig, bound_kernel(program, "chatter", out, 0), ITEMS, 10);
    CHECK_CL(clFinish(rig.queue));
    char *next = capture_end(1);
    for (int line = 0; line < ITEMS; line++) {
        long item = strtol(next, &next, 10);
        CHECK(item >= 0 && item < ITEMS && !seen[item]);
        seen[item] = true;
    }
    CHECK(!strcmp(next, "\n"));
}

static void check_demo(struct outcome outcome) {
    if (outcome.status != 0) FAIL("status %d:\n%s", outcome.status, outcome.output);
}

static void build_demo(const char *option) {
    check_demo(RUN("cc", option, "-I", source_file("include"), source_file("examples/c/demo.c"), "-lOpenCL"));
}

TEST_ONCE(an_application_built_with_the_address_sanitiser_runs) {
    build_demo("-fsanitize=address");
    check_demo(RUN("./a.out"));
}

TEST_ONCE(an_application_runs_under_valgrind) {
    build_demo("-g");
    check_demo(RUN("valgrind", "--quiet", "--error-exitcode=9", "./a.out"));
}
