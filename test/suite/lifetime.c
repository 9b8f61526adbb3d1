/* Releasing, forking and exiting, at awkward moments. */
#include "harness.h"

#include <dirent.h>
#include <malloc.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

static const char SOURCE[] =
    "kernel void count(global int *n) { *n += 1; }\n"
    "kernel void forever(global volatile int *n) { while (*n >= 0) {} }\n";

enum { LARGE = 4 << 20 };

/* A launch and a large transfer, enqueued behind a user event. */
struct work {
    struct rig rig;
    cl_program program;
    cl_kernel kernel;
    cl_mem buffer;
    cl_event gate, done;
};

static int result[LARGE / sizeof(int)];

static struct work start_work(const char *kernel) {
    struct work work = {.rig = rig_open()};
    work.program = rig_build(&work.rig, SOURCE, NULL);
    work.kernel = kernel_of(work.program, kernel);
    result[0] = 41;
    work.buffer = rig_buffer(&work.rig, LARGE, result);
    work.gate = clCreateUserEvent(work.rig.context, NULL);
    SET_ARG(work.kernel, 0, work.buffer);
    CHECK_CL(clEnqueueTask(work.rig.queue, work.kernel, 1, &work.gate, NULL));
    CHECK_CL(clEnqueueReadBuffer(work.rig.queue, work.buffer, CL_FALSE, 0, LARGE, result, 0, NULL, &work.done));
    return work;
}

enum { OBJECTS = 7 };

static void release_one(const struct work *work, int which) {
    switch (which) {
    case 0: CHECK_CL(clReleaseContext(work->rig.context)); break;
    case 1: CHECK_CL(clReleaseCommandQueue(work->rig.queue)); break;
    case 2: CHECK_CL(clReleaseProgram(work->program)); break;
    case 3: CHECK_CL(clReleaseKernel(work->kernel)); break;
    case 4: CHECK_CL(clReleaseMemObject(work->buffer)); break;
    case 5: CHECK_CL(clReleaseEvent(work->gate)); break;
    default: CHECK_CL(clReleaseEvent(work->done)); break;
    }
}

static uint64_t seed = 1;

static void *release_all(void *work) {
    int first = next_random(&seed) % OBJECTS, step = 1 + next_random(&seed) % (OBJECTS - 1);
    for (int i = 0; i < OBJECTS; i++) {
        release_one(work, (first + i * step) % OBJECTS);
    }
    return NULL;
}

static void CL_CALLBACK release_in_callback(cl_event event, cl_int status, void *work) {
    (void)event, (void)status;
    release_all(work);
}

static sem_t gone;

static void CL_CALLBACK note_gone(cl_context context, void *user) {
    (void)context, (void)user;
    sem_post(&gone);
}

/* Sets up, and releases everything with the work in flight: from this thread, another, or a callback. */
static void cycle(int round) {
    struct work work = start_work("count");
    sem_init(&gone, 0, 0);
    CHECK_CL(clSetContextDestructorCallback(work.rig.context, note_gone, NULL));
    CHECK_CL(clSetUserEventStatus(work.gate, CL_COMPLETE));
    pthread_t thread;
    if (round % 3 == 0) {
        release_all(&work);
    } else if (round % 3 == 1) {
        pthread_create(&thread, NULL, release_all, &work);
        pthread_join(thread, NULL);
    } else {
        CHECK_CL(clSetEventCallback(work.done, CL_COMPLETE, release_in_callback, &work));
    }
    sem_wait(&gone);
    CHECK_EQ(result[0], 42);
}

static int entries_in(const char *path) {
    DIR *folder = opendir(path);
    int count = 0;
    for (struct dirent *entry; (entry = readdir(folder));) {
        count += entry->d_name[0] != '.';
    }
    closedir(folder);
    return count;
}

/* The last release may happen on a thread of the driver's, which then needs a moment to end. */
static void settle(const char *path, int expected) {
    for (int tries = 0; entries_in(path) > expected; tries++) {
        if (tries == 5000) {
            FAIL("%s has %d entries, not %d", path, entries_in(path), expected);
        }
        usleep(1000);
    }
}

TEST(objects_are_released_in_any_order_with_work_in_flight) {
    for (int round = 0; round < 6; round++) {
        cycle(round);
    }
}

TEST_ONCE(setting_up_and_releasing_leaks_no_thread_descriptor_or_memory) {
    cycle(0);
    settle("/proc/self/task", 1);
    int descriptors = entries_in("/proc/self/fd");
    size_t used = 0;
    for (int round = 0; round < 24; round++) {
        cycle(round);
        settle("/proc/self/task", 1);
        used = round == 5 ? mallinfo2().uordblks : used;
    }
    settle("/proc/self/fd", descriptors);
    CHECK(mallinfo2().uordblks < used + 32768);
}

static struct work inherited;

static void use_inherited_objects(void) {
    cl_int status;
    CHECK_ERR(clFinish(inherited.rig.queue), CL_INVALID_COMMAND_QUEUE);
    CHECK_ERR(clWaitForEvents(1, &inherited.done), CL_INVALID_EVENT);
    CHECK_ERR(clReleaseMemObject(inherited.buffer), CL_INVALID_MEM_OBJECT);
    CHECK_ERR(clReleaseContext(inherited.rig.context), CL_INVALID_CONTEXT);
    CHECK(!clCreateContext(NULL, 1, &inherited.rig.device, keep_message, NULL, &status));
    CHECK_ERR(status, CL_DEVICE_NOT_AVAILABLE);
    CHECK_CONTAINS(last_message(), "fork");
    exit(0);
}

TEST(a_forked_child_is_refused_and_leaves_its_parent_unharmed) {
    inherited = start_work("count");
    struct outcome child = run_forked(use_inherited_objects);
    if (child.status != 0) {
        FAIL("%s", child.output);
    }
    CHECK_CL(clSetUserEventStatus(inherited.gate, CL_COMPLETE));
    CHECK_CL(clFinish(inherited.rig.queue));
    CHECK_EQ(result[0], 42);
}

static void cycle_once(void) { cycle(0); }

TEST_ONCE(a_child_has_the_board_if_its_parent_had_no_context) {
    cycle(0);
    settle("/proc/self/task", 1);
    struct outcome child = run_forked(cycle_once);
    if (child.status != 0) {
        FAIL("%s", child.output);
    }
}

static void open_in_child(void) {
    cl_int status;
    setenv("CL_CONTEXT_ALLOW_MULTIPROCESSING_INTELFPGA", "1", 1);
    clCreateContext(NULL, 1, &inherited.rig.device, keep_message, NULL, &status);
    dprintf(1, "%d %s", status, last_message());
}

/* The variable leaves the decision to the board library, and the simulated board has one owner. */
TEST_ONCE(a_child_that_may_open_the_board_again_leaves_its_parent_unharmed) {
    inherited = start_work("count");
    struct outcome child = run_forked(open_in_child);
    CHECK_EQ(child.status, 0);
    CHECK(!strstr(child.output, "fork before the first context"));
    CHECK_CL(clSetUserEventStatus(inherited.gate, CL_COMPLETE));
    CHECK_CL(clFinish(inherited.rig.queue));
    CHECK_EQ(result[0], 42);
}

static void exit_mid_kernel(void) {
    struct work work = start_work("forever");
    CHECK_CL(clSetUserEventStatus(work.gate, CL_COMPLETE));
    usleep(50000);
    exit(3);
}

TEST(exit_does_not_wait_for_a_kernel) { CHECK_EQ(run_forked(exit_mid_kernel).status, 3); }

static void finish_and_release(void) {
    CHECK_CL(clSetUserEventStatus(inherited.gate, CL_COMPLETE));
    CHECK_CL(clFinish(inherited.rig.queue));
    release_all(&inherited);
    dprintf(1, "%d", result[0]);
}

static void release_at_exit(void) {
    atexit(finish_and_release);
    inherited = start_work("count");
    exit(0);
}

TEST_ONCE(an_exit_handler_can_still_work_and_release) {
    setenv("FABRICL_CHECK", "1", 1);
    struct outcome child = run_forked(release_at_exit);
    CHECK_EQ(child.status, 0);
    if (strcmp(child.output, "42") != 0) {
        FAIL("%s", child.output);
    }
}

TEST_ONCE(the_drivers_threads_take_none_of_the_applications_signals) {
    struct work work = start_work("count");
    CHECK_CL(clSetUserEventStatus(work.gate, CL_COMPLETE));
    CHECK_CL(clFinish(work.rig.queue));
    /* The signal would end the process if any thread had it unblocked. */
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGUSR1);
    usleep(20000);
    CHECK_EQ(sigwaitinfo(&set, NULL), SIGUSR1);
}

TEST(resetting_the_kernels_ends_a_launch_that_would_run_for_ever) {
    struct work work = start_work("forever");
    cl_kernel count = kernel_of(work.program, "count");
    SET_ARG(count, 0, work.buffer);
    /* This loads the design, so that the other launch starts at once. */
    cl_command_queue other = rig_queue(&work.rig, 0);
    CHECK_CL(clEnqueueTask(other, count, 0, NULL, NULL));
    CHECK_CL(clFinish(other));
    CHECK_CL(clSetUserEventStatus(work.gate, CL_COMPLETE));
    CHECK(event_status(work.done) > 0);
    CHECK_CL(EXT(clResetKernelsIntelFPGA)(work.rig.context, 0, NULL));
    CHECK_ERR(clWaitForEvents(1, &work.done), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    CHECK_CL(clEnqueueTask(work.rig.queue, count, 0, NULL, NULL));
    rig_read(&work.rig, work.buffer, 4, result);
    CHECK_EQ(result[0], 43);
}

TEST_ONCE(board_memory_never_takes_the_place_of_a_closed_stream) {
    int kept[3];
    for (int stream = 0; stream < 3; stream++) kept[stream] = fcntl(stream, F_DUPFD_CLOEXEC, 3);
    for (int stream = 0; stream < 3; stream++) close(stream);
    setenv("FABRICL_TRACE", "trace.json", 1);
    setenv("FABRICL_SIM_REGISTER_LOG", "registers.log", 1);
    struct rig rig = rig_open();
    rig_launch(&rig, kernel_of(rig_build(&rig, "kernel void k(void) {}", NULL), "k"), 1, 1);
    CHECK_CL(clFinish(rig.queue));
    int taken = 0;
    for (int stream = 0; stream < 3; stream++) {
        taken += fcntl(stream, F_GETFD) >= 0;
        dup2(kept[stream], stream);
    }
    CHECK_EQ(taken, 0);
}
