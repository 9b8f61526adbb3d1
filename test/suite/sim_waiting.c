/* What the simulated board makes of kernels that wait: whom it leaves alone, and what it reports. */
#include "sim.h"

#include <pthread.h>
#include <signal.h>

#define READ_PIPE EXT(clEnqueueReadHostPipeINTEL)
#define WRITE_PIPE EXT(clEnqueueWriteHostPipeINTEL)

static struct rig rig;
static cl_program program;
static cl_mem out;

static void set_up_with(const char *file, const char *options) {
    setenv("FABRICL_FINDINGS", "findings", 1);
    rig = rig_open();
    program = rig_build_file(&rig, file, text_of("-cl-std=CL3.0 %s", options));
    out = rig_buffer(&rig, 16 * sizeof(cl_int), (cl_int[16]){0});
}

static void set_up(const char *file) { set_up_with(file, "-DCARRIER="); }

static cl_event start(const char *name, cl_long number) {
    return start_task(&rig, bound_kernel(program, name, out, number));
}

static void set_deadlock_limit(void) { setenv("FABRICL_DEADLOCK_LIMIT", "0.02", 1); }
static bool has_findings(void) { return access("findings", F_OK) == 0; }

/* What the board says of a launch that must be ended. */
static const char *report_on(cl_event event) {
    capture_begin(2);
    failure_of(event);
    return capture_end(2);
}

static void check_time_outs(const char *options) {
    static const char *const kernels[] = {"in_register", "in_private", "in_local",      "in_scratch", "in_global",
                                          "in_static",   "in_atomic",  "in_inner_loop", "in_callee"};
    set_deadlock_limit();
    set_up_with("sim/waiting.cl", options);
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        puts(kernels[i]);
        wait_for(start(kernels[i], 30000));
    }
    CHECK(!has_findings());
}

TEST_ONCE(a_time_out_counted_in_any_memory_runs_out) { check_time_outs(""); }
TEST_ONCE(a_time_out_runs_out_in_unoptimised_code_too) { check_time_outs("-cl-opt-disable"); }

TEST_ONCE(a_loop_that_polls_on_few_of_its_trips_gives_up_its_thread) {
    setenv("FABRICL_SIM_THREADS", "1", 1);
    set_up("sim/waiting.cl");
    cl_event watcher = start("spin_seldom", 5);
    start("set_late", 5);
    wait_for(watcher);
}

TEST_ONCE(a_poller_sees_memory_that_another_kernel_changes) {
    set_deadlock_limit();
    set_up("sim/waiting.cl");
    cl_event watcher = start("watch", 5);
    start("set_late", 5);
    wait_for(watcher);
    CHECK(!has_findings());
}

TEST_ONCE(a_loop_that_comes_round_to_the_same_state_is_a_deadlock) {
    set_deadlock_limit();
    set_up("sim/waiting.cl");
    const char *report = report_on(start("in_circles", 8));
    CHECK_CONTAINS(report, "deadlock: the host waits");
    CHECK_CONTAINS(report, "kernel in_circles keeps trying to read channel never (fill 0, depth 1024) at <source>:21\n");
    CHECK_CONTAINS(report, "Cause: the writer of never, kernel unused, has not been started\n");
}

TEST_ONCE(a_report_names_the_writer_that_has_ended_and_counts_items) {
    set_deadlock_limit();
    set_up("sim/waiting.cl");
    start("send", 10);
    const char *report = report_on(start("receive", 11));
    CHECK_CONTAINS(report,
                   "  kernel receive waits to read channel items (fill 0, depth 4) at <source>:13\n"
                   "    10 items written and 10 read; its writer is kernel send\n"
                   "  Cause: the writer of items, kernel send, has ended\n");
}

TEST_ONCE(a_report_names_the_cycle) {
    set_deadlock_limit();
    set_up("sim/waiting.cl");
    start("send", -1);
    CHECK_CONTAINS(report_on(start("receive", 101)),
                   "Cause: a cycle of waits: kernel send -> kernel receive -> kernel send\n");
}

TEST_ONCE(a_report_folds_replicas_and_finds_the_one_that_differs) {
    set_deadlock_limit();
    set_up("sim/replicas.cl");
    const char *report = report_on(start("through", 2));
    CHECK_CONTAINS(report,
                   "each of 176 replicas of autorun kernel stage, (124,0,0) to (299,0,0), waits to read channel "
                   "links[124] to links[299] (fill 0, depth 1024) at <source>:7\n    1 item written and 1 read in each\n");
    CHECK_CONTAINS(report, "stage(123,0,0) has read 2 items from links[123] and written 1 to links[124]\n");
    CHECK_CONTAINS(report, "kernel through -> 300 replicas of autorun kernel stage -> kernel through\n");
    CHECK(strlen(report) < 1500);
}

static void *wait_in_vain(void *event) {
    clWaitForEvents(1, (cl_event *)event);
    return NULL;
}

TEST_ONCE(a_poller_that_counts_its_tries_makes_no_progress_and_is_left_running) {
    set_deadlock_limit();
    set_up("sim/waiting.cl");
    capture_begin(2);
    static cl_event poller;
    poller = start("count_stalls", 0);
    pthread_t waiter;
    CHECK_EQ(pthread_create(&waiter, NULL, wait_in_vain, &poller), 0);
    AWAIT(has_reported());
    wait_for(start_task(&rig, kernel_of(program, "unused")));
    wait_for(poller);
    const char *report = capture_end(2);
    CHECK_CONTAINS(report, "no progress: the host waits");
    CHECK_CONTAINS(report, "kernel count_stalls keeps trying to read channel never");
    CHECK(!has_findings());
}

TEST_ONCE(a_time_limit_says_what_each_kernel_waits_for) {
    setenv("FABRICL_TIME_LIMIT", "1", 1);
    set_up("sim/waiting.cl");
    start("count_stalls", 0);
    const char *report = report_on(start("send", 5));
    CHECK_CONTAINS(report, "no progress");
    CHECK_CONTAINS(report, "to read channel never");
    CHECK_CONTAINS(report, "kernel send waits to write channel items (fill 4, depth 4)");
    CHECK_CONTAINS(read_file("findings", NULL), "channel never");
}

TEST_ONCE(an_unrelated_free_running_autorun_kernel_hides_no_deadlock) {
    set_deadlock_limit();
    set_up("sim/services.cl");
    wait_for(start("start_clock", 0));
    const char *report = report_on(start("read_twice", 0));
    CHECK_CONTAINS(report, "deadlock");
    CHECK_CONTAINS(report, "Cause: the writer of lonely, kernel start_clock, has ended\n  Other kernels:\n");
}

TEST_ONCE(an_autorun_kernel_that_computes_while_it_polls_is_not_blamed_and_then_rests) {
    set_deadlock_limit();
    set_up("sim/services.cl");
    wait_for(start("ask", 20000));
    CHECK_EQ(first_int(&rig, out), 42);
    await_rest();
    cl_int trips = 100000, reply;
    CHECK_CL(WRITE_PIPE(rig.queue, program, "requests", CL_TRUE, &trips, sizeof trips, 0, NULL, NULL));
    CHECK_CL(READ_PIPE(rig.queue, program, "replies", CL_TRUE, &reply, sizeof reply, 0, NULL, NULL));
    CHECK_EQ(reply, 7);
    CHECK(!has_findings());
}

TEST_ONCE(an_autorun_kernel_runs_while_the_host_watches_its_variable) {
    set_up("sim/services.cl");
    wait_for(start("ask", 1));
    await_rest();
    cl_int first, now;
    CHECK_CL(EXT(clEnqueueReadGlobalVariableINTEL)(rig.queue, program, "countdown", CL_TRUE, 4, 0, &first, 0, NULL, NULL));
    for (now = first; first - now < 200000; usleep(2000))
        CHECK_CL(EXT(clEnqueueReadGlobalVariableINTEL)(rig.queue, program, "countdown", CL_TRUE, 4, 0, &now, 0, NULL, NULL));
}

TEST_ONCE(the_ids_of_an_autorun_kernel_count_on) {
    cl_int ids[10];
    set_up("sim/services.cl");
    wait_for(start("take_ids", COUNT_OF(ids)));
    rig_read(&rig, out, sizeof ids, ids);
    for (size_t i = 0; i < COUNT_OF(ids); i++) CHECK_EQ(ids[i], 100 * (i / 4) + i);
}

TEST_ONCE(a_host_that_only_polls_an_event_is_told_and_may_still_act) {
    set_up("sim/waiting.cl");
    capture_begin(2);
    cl_event receiver = start("receive", 3);
    AWAIT(event_status(receiver) <= CL_COMPLETE || has_reported());
    start("send", 3);
    wait_for(receiver);
    const char *report = capture_end(2);
    CHECK_CONTAINS(report, "no progress: the host polls");
    CHECK_CONTAINS(report, "kernel receive waits to read channel items");
    CHECK_CONTAINS(report, "This is a deadlock unless the host acts.");
    CHECK(!has_findings());
}

/* It never sleeps, like a thread that has work to do and is kept from it. */
static void *open_after_work(void *gate) {
    cl_ulong began, now;
    CHECK_CL(clGetHostTimer(rig.device, &began));
    do CHECK_CL(clGetHostTimer(rig.device, &now));
    while (now - began < 50000000);
    CHECK_CL(clSetUserEventStatus(gate, CL_COMPLETE));
    return NULL;
}

TEST_ONCE(a_short_deadlock_limit_waits_for_a_launch_that_is_on_its_way) {
    setenv("FABRICL_DEADLOCK_LIMIT", "0.005", 1);
    set_up("sim/waiting.cl");
    wait_for(start("send", 0));
    cl_event gate = clCreateUserEvent(rig.context, NULL), receiver = start("receive", 3);
    CHECK_CL(clEnqueueTask(rig.queue, bound_kernel(program, "send", out, 3), 1, &gate, NULL));
    pthread_t opener;
    CHECK_EQ(pthread_create(&opener, NULL, open_after_work, gate), 0);
    wait_for(receiver);
    CHECK_EQ(pthread_join(opener, NULL), 0);
    CHECK(!has_findings());
}

TEST_ONCE(a_deadlock_limit_ends_the_polling_of_an_event) {
    set_deadlock_limit();
    set_up("sim/waiting.cl");
    cl_event receiver = start("receive", 3);
    AWAIT(event_status(receiver) < 0);
    CHECK_CONTAINS(read_file("findings", NULL), "deadlock: the host polls");
}

static void check_blocked_pipe(const char *limit, const char *seconds, const char *options) {
    cl_int item;
    setenv(limit, seconds, 1);
    set_up_with("sim/services.cl", options);
    cl_event reporter = start("report", 5);
    CHECK_CL(READ_PIPE(rig.queue, program, "reports", CL_TRUE, &item, sizeof item, 0, NULL, NULL));
    wait_for(reporter);
    CHECK(READ_PIPE(rig.queue, program, "reports", CL_TRUE, &item, sizeof item, 0, NULL, NULL) < 0);
    const char *findings = read_file("findings", NULL);
    CHECK_CONTAINS(findings, "the host waits to read host pipe reports (fill 0, depth 1) 1 item written and 1 read");
    CHECK_CONTAINS(findings, "ause: the writer of reports, kernel report, has ended");
    CHECK_CONTAINS(findings, limit);
    wait_for(start("report", 6));
    CHECK_CL(READ_PIPE(rig_queue(&rig, 0), program, "reports", CL_TRUE, &item, sizeof item, 0, NULL, NULL));
    CHECK_EQ(item, 6);
}

TEST_ONCE(a_deadlock_limit_frees_a_host_blocked_on_a_pipe) {
    check_blocked_pipe("FABRICL_DEADLOCK_LIMIT", "0.2", "-DCARRIER=");
}

/* This limit holds for the launches that must succeed as well. */
TEST_ONCE(a_time_limit_frees_a_host_blocked_on_a_pipe_in_registers) {
    check_blocked_pipe("FABRICL_TIME_LIMIT", "0.8", "-DCARRIER=,in_registers");
}

TEST_ONCE(a_hosts_only_thread_blocked_on_a_pipe_is_a_deadlock) {
    pid_t application = fork();
    CHECK(application >= 0);
    if (application == 0) {
        cl_int item;
        set_up("sim/services.cl");
        exit(READ_PIPE(rig.queue, program, "reports", CL_TRUE, &item, sizeof item, 0, NULL, NULL));
    }
    AWAIT(has_findings() && strchr(read_file("findings", NULL), '\n'));
    CHECK_EQ(kill(application, SIGKILL), 0);
    CHECK_CONTAINS(read_file("findings", NULL), "Cause: the writer of reports, kernel report, has not been started");
}

static void *report_once_told(void *unused) {
    AWAIT(has_reported());
    wait_for(start("report", 9));
    return unused;
}

TEST_ONCE(a_thread_blocked_on_a_pipe_is_no_finding_while_another_may_feed_it) {
    cl_int item;
    set_up("sim/services.cl");
    capture_begin(2);
    pthread_t feeder;
    CHECK_EQ(pthread_create(&feeder, NULL, report_once_told, NULL), 0);
    CHECK_CL(READ_PIPE(rig.queue, program, "reports", CL_TRUE, &item, sizeof item, 0, NULL, NULL));
    const char *report = capture_end(2);
    CHECK_CONTAINS(report, "no progress: the host waits");
    CHECK_CONTAINS(report, "Possible cause: the writer of reports, kernel report, has not been started");
    CHECK_EQ(item, 9);
    CHECK(!has_findings());
}

TEST_ONCE(a_store_that_never_happens_hides_no_deadlock) {
    set_deadlock_limit();
    set_up("sim/waiting.cl");
    CHECK_CONTAINS(report_on(start("never_stores", 4)), "deadlock: the host waits");
}

TEST_ONCE(an_autorun_kernel_that_may_write_a_buffer_is_never_suspended) {
    set_up("sim/memory.cl");
    wait_for(start("order", 0));
    AWAIT(first_int(&rig, out) == 99);
}

TEST_ONCE(a_report_finds_the_one_of_several_parallel_replicas_that_differs) {
    set_deadlock_limit();
    set_up("sim/memory.cl");
    start("scatter", 10);
    const char *report = report_on(start("gather", 10));
    CHECK_CONTAINS(report, "pass(5,0,0) has read 10 items from inputs[5] and written 9 to outputs[5]");
    CHECK_CONTAINS(report, "each of 7 replicas of autorun kernel pass, among (0,0,0) to (7,0,0),");
}

TEST_ONCE(a_running_launch_hides_no_other_that_is_stuck) {
    set_up("sim/waiting.cl");
    capture_begin(2);
    start("spin", 1);
    cl_event receiver = start("receive", 1);
    AWAIT(event_status(receiver) <= CL_COMPLETE || has_reported());
    CHECK_CONTAINS(capture_end(2), "cause: the writer of items, kernel send, has not been started");
    CHECK(!has_findings());
}

TEST_ONCE(a_poller_that_changes_global_memory_is_not_blamed) {
    set_up("sim/waiting.cl");
    capture_begin(2);
    cl_event worker = start("in_global", INT32_MAX);
    for (int i = 0; i < 400 && event_status(worker) > CL_COMPLETE; i++) usleep(10000);
    CHECK(!*capture_end(2));
}

TEST_ONCE(a_wait_that_another_board_may_end_is_no_deadlock) {
    cl_device_id devices[2];
    setenv("FABRICL_SIM_BOARDS", "2", 1);
    pid_t application = fork();
    CHECK(application >= 0);
    if (application == 0) {
        set_up("sim/waiting.cl");
        CHECK_CL(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL));
        CHECK(clCreateContext(NULL, 1, &devices[1], NULL, NULL, NULL));
        capture_begin(2);
        wait_for(start("receive", 1));
    }
    AWAIT(access(".captured-2", F_OK) == 0 && *read_file(".captured-2", NULL));
    CHECK_EQ(kill(application, SIGKILL), 0);
    CHECK_CONTAINS(read_file(".captured-2", NULL), "no progress");
}

static void CL_CALLBACK note_end(cl_event event, cl_int status, void *ended) {
    (void)event;
    *(_Atomic cl_int *)ended = status;
}

TEST_ONCE(a_deadlock_limit_ends_a_wait_through_a_callback) {
    static _Atomic cl_int ended;
    set_deadlock_limit();
    set_up("sim/waiting.cl");
    CHECK_CL(clSetEventCallback(start("receive", 1), CL_COMPLETE, note_end, (void *)&ended));
    AWAIT(ended < 0);
    CHECK_CONTAINS(read_file("findings", NULL), "kernel receive waits to read channel items");
}
