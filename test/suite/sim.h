/* What the tests of the simulated board share. */
#ifndef FABRICL_TEST_SIM_H
#define FABRICL_TEST_SIM_H

#include "harness.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

/* Runs shell commands after `fabricl env`. */
static inline struct outcome in_sdk(const char *commands) {
    return RUN("/bin/sh", "-ec", "eval \"$(\"$0\" env)\"; eval \"$1\"", built_file("fabricl"), commands);
}

/* Starts a kernel as a single task, on a queue of its own, so that it runs beside the others. */
static inline cl_event start_task(const struct rig *rig, cl_kernel kernel) {
    cl_command_queue queue = rig_queue(rig, 0);
    cl_event event;
    CHECK_CL(clEnqueueTask(queue, kernel, 0, NULL, &event));
    CHECK_CL(clFlush(queue));
    CHECK_CL(clReleaseCommandQueue(queue));
    return event;
}

/* A kernel whose arguments are a buffer and a number, as nearly all in these tests are. */
static inline cl_kernel bound_kernel(cl_program program, const char *name, cl_mem buffer, cl_long number) {
    cl_kernel kernel = kernel_of(program, name);
    SET_ARG(kernel, 0, buffer);
    SET_ARG(kernel, 1, number);
    return kernel;
}

/* All tests of RTL share one cache, with those of the crate, since a build takes seconds. */
static inline void share_rtl_cache(void) { setenv("FABRICL_CACHE_DIR", built_file("../tmp"), 1); }

static inline void wait_for(cl_event event) { CHECK_CL(clWaitForEvents(1, &event)); }

/* Waits for a launch that must fail, and returns what the context was told. */
static inline const char *failure_of(cl_event event) {
    CHECK_ERR(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    CHECK(event_status(event) < 0);
    return last_message();
}

static inline cl_int first_int(const struct rig *rig, cl_mem buffer) {
    cl_int value;
    rig_read(rig, buffer, sizeof value, &value);
    return value;
}

/* Reads a short file in /proc, whose size says nothing. It is "" if the process has gone. */
static inline char *read_proc(const char *path) {
    char *text = calloc(4096, 1);
    FILE *file = fopen(path, "r");
    if (file) {
        text[fread(text, 1, 4095, file)] = '\0';
        fclose(file);
    }
    return text;
}

/* The board process that `parent` has started, or 0. */
static inline pid_t board_of(pid_t parent) {
    glob_t lists;
    pid_t found = 0;
    if (glob(text_of("/proc/%d/task/*/children", parent), 0, NULL, &lists)) return 0;
    for (size_t i = 0; i < lists.gl_pathc; i++)
        for (char *next = read_proc(lists.gl_pathv[i]); *next; next++) {
            pid_t child = (pid_t)strtol(next, &next, 10);
            if (!strcmp(read_proc(text_of("/proc/%d/comm", child)), "fabricl-board\n")) found = child;
        }
    globfree(&lists);
    return found;
}

/* The processor time that the board has used, in clock ticks. */
static inline long board_ticks(void) {
    long user, system;
    const char *fields = strrchr(read_proc(text_of("/proc/%d/stat", board_of(getpid()))), ')');
    CHECK_EQ(sscanf(fields, ") %*c %*d %*d %*d %*d %*d %*u %*u %*u %*u %*u %ld %ld", &user, &system), 2);
    return user + system;
}

/* Whether each thread of a process has this state in /proc: 'S' for asleep, or 'T' for stopped. */
static inline bool all_threads_are(pid_t process, char state) {
    glob_t threads;
    bool all = true;
    CHECK_EQ(glob(text_of("/proc/%d/task/*/stat", process), 0, NULL, &threads), 0);
    for (size_t i = 0; i < threads.gl_pathc; i++) all &= strstr(read_proc(threads.gl_pathv[i]), text_of(") %c ", state)) != NULL;
    globfree(&threads);
    return all;
}

/* Returns when the board has stopped using the processor, and is not just waiting for it. Kernels
 * that never rested would use every tick that they got. */
static inline void await_rest(void) {
    for (long before = -1, now; (now = board_ticks()) != before || !all_threads_are(board_of(getpid()), 'S'); before = now)
        usleep(150000);
}

/* Whether anything has been written to standard error since capture_begin. */
static inline bool has_reported(void) {
    struct stat captured;
    return fstat(2, &captured) == 0 && captured.st_size > 0;
}

/* Sleeps in steps until `condition` holds. The harness's time limit ends a wait in vain. */
#define AWAIT(condition) \
    while (!(condition)) usleep(2000)

#endif
