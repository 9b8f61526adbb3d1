#include "bench.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BATCHES = 9, TIME_LIMIT_SECONDS = 90 };

cl_platform_id platform;
cl_device_id device;
cl_context context;
cl_command_queue queue;

void give_up(const char *what, int line, int code) {
    fprintf(stderr, "line %d: %s failed (%d)\n", line, what, code);
    _exit(1);
}

void require_success(cl_int code, const char *call, int line) {
    if (code != CL_SUCCESS) give_up(call, line, code);
}

void *extension(const char *name) {
    void *address = clGetExtensionFunctionAddressForPlatform(platform, name);
    if (!address) _exit(0);
    return address;
}

void open_device(void) {
    cl_int error;
    CL(clGetPlatformIDs(1, &platform, NULL));
    CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    CL(error);
    queue = new_queue();
}

cl_command_queue new_queue(void) {
    cl_int error;
    cl_command_queue made = clCreateCommandQueue(context, device, 0, &error);
    CL(error);
    return made;
}

cl_mem new_buffer(size_t size) {
    cl_int error;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &error);
    CL(error);
    return buffer;
}

cl_kernel new_kernel(cl_program program, const char *name) {
    cl_int error;
    cl_kernel kernel = clCreateKernel(program, name, &error);
    CL(error);
    return kernel;
}

cl_program build_source(const char *source, const char *options) {
    cl_int error;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
    CL(error);
    CL(clBuildProgram(program, 1, &device, options, NULL, NULL));
    return program;
}

cl_program build_file(const char *name, const char *options) {
    static unsigned char content[1 << 22];
    const char *images = getenv("BENCH_IMAGES");
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.%s", images ? images : BENCH_DIR, name, images ? "aocx" : "cl");
    FILE *file = fopen(path, "rb");
    REQUIRE(file);
    size_t size = fread(content, 1, sizeof content - 1, file);
    REQUIRE(feof(file));
    fclose(file);
    content[size] = 0;
    if (!images) return build_source((char *)content, options);

    cl_int error;
    const unsigned char *image = content;
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &size, &image, NULL, &error);
    CL(error);
    CL(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    return program;
}

void launch(cl_command_queue on, cl_kernel kernel) {
    const size_t one = 1;
    CL(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
}

void write_word(cl_command_queue on, cl_mem buffer, cl_uint word) {
    CL(clEnqueueWriteBuffer(on, buffer, CL_TRUE, 0, sizeof word, &word, 0, NULL, NULL));
}

cl_uint read_word(cl_command_queue on, cl_mem buffer) {
    cl_uint word;
    CL(clEnqueueReadBuffer(on, buffer, CL_TRUE, 0, sizeof word, &word, 0, NULL, NULL));
    return word;
}

double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

double time_each(void (*step)(void), size_t batch) {
    double times[1 + BATCHES];
    for (size_t round = 0; round < COUNT_OF(times); round++) {
        double start = now();
        for (size_t i = 0; i < batch; i++) step();
        times[round] = (now() - start) / batch;
    }
    return median(times + 1, BATCHES);
}

void report(const char *name, double value, const char *unit) {
    printf("%s\t%.4g\t%s\n", name, value, unit);
    fflush(stdout);
}

void pin_to_one_core(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
}

int fork_helper(void) {
    pid_t parent = getpid(), child = fork();
    REQUIRE(child >= 0);
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)) _exit(0);
    return child;
}

int in_process(void (*run)(void)) {
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        alarm(TIME_LIMIT_SECONDS);
        run();
        _exit(0);
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    return status;
}

int measure_all(const struct measurement *list, size_t count, int argc, char **argv) {
    int failed = 0;
    for (size_t i = 0; i < count; i++) {
        if (argc > 1 && !strstr(list[i].topic, argv[1])) continue;
        if (in_process(list[i].run) != 0) {
            fprintf(stderr, "%s gave no result\n", list[i].topic);
            failed = 1;
        }
    }
    return failed;
}
