/* A device global, USM in two memories, and a kernel that uses all three.
 *
 *   cc demo.c $(pkg-config --cflags --libs fabricl) -o demo && ./demo */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <CL/cl_ext_intelfpga.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 1 << 16, DDR = 0, HBM = 1 };

static const char *source =
    "global int gain = 1;\n"
    "global atomic_int clipped;\n"
    "kernel void amplify(global const int *in __attribute__((buffer_location(\"DDR\"))),\n"
    "                    global int *out __attribute__((buffer_location(\"HBM\")))) {\n"
    "    size_t i = get_global_id(0);\n"
    "    out[i] = min(in[i] * gain, 1000);\n"
    "    if (in[i] * gain > 1000) atomic_fetch_add(&clipped, 1);\n"
    "}\n";

#define CHECK(call) check(call, #call)
#define EXTENSION(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))

static cl_platform_id platform;

static void check(cl_int code, const char *call) {
    if (code == CL_SUCCESS) return;
    fprintf(stderr, "%s failed with %d\n", call, code);
    exit(1);
}

/* The driver explains every error here. */
static void CL_CALLBACK explain(const char *message, const void *info, size_t size, void *user) {
    (void)info, (void)size, (void)user;
    fprintf(stderr, "%s\n", message);
}

static void find_platform(void) {
    cl_platform_id platforms[16];
    cl_uint count;
    CHECK(clGetPlatformIDs(16, platforms, &count));
    for (cl_uint i = 0; i < count && i < 16 && !platform; i++) {
        char name[256];
        CHECK(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
        if (strstr(name, "fabricl")) platform = platforms[i];
    }
    check(platform ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR, "the search for fabricl's platform");
}

static int *allocate_in(cl_context context, cl_device_id device, cl_uint location) {
    cl_int error;
    cl_mem_properties_intel properties[] = {CL_MEM_ALLOC_BUFFER_LOCATION_INTEL, location, 0};
    int *pointer = EXTENSION(clDeviceMemAllocINTEL)(context, device, properties, COUNT * sizeof(int), 0, &error);
    CHECK(error);
    return pointer;
}

int main(void) {
    cl_int error;
    cl_device_id device;
    char name[256];
    find_platform();
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    printf("device:  %s\n", name);

    cl_context context = clCreateContext(NULL, 1, &device, explain, NULL, &error);
    CHECK(error);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &error);
    CHECK(error);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
    CHECK(error);
    CHECK(clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "amplify", &error);
    CHECK(error);

    static int input[COUNT], output[COUNT];
    int *in = allocate_in(context, device, DDR), *out = allocate_in(context, device, HBM);
    int gain = 3, clipped;
    for (int i = 0; i < COUNT; i++) input[i] = i % 400;
    printf("memory:  %d samples in DDR, results in HBM\n", COUNT);

    size_t items = COUNT;
    CHECK(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_FALSE, in, input, sizeof input, 0, NULL, NULL));
    CHECK(EXTENSION(clEnqueueWriteGlobalVariableINTEL)(queue, program, "gain", CL_FALSE, sizeof gain, 0, &gain, 0,
                                                       NULL, NULL));
    CHECK(EXTENSION(clSetKernelArgMemPointerINTEL)(kernel, 0, in));
    CHECK(EXTENSION(clSetKernelArgMemPointerINTEL)(kernel, 1, out));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    CHECK(EXTENSION(clEnqueueMemcpyINTEL)(queue, CL_FALSE, output, out, sizeof output, 0, NULL, NULL));
    CHECK(EXTENSION(clEnqueueReadGlobalVariableINTEL)(queue, program, "clipped", CL_TRUE, sizeof clipped, 0, &clipped,
                                                      0, NULL, NULL));
    printf("globals: wrote gain = %d, read clipped = %d\n", gain, clipped);

    int wrong = 0;
    for (int i = 0; i < COUNT; i++) {
        int amplified = input[i] * gain;
        wrong += output[i] != (amplified > 1000 ? 1000 : amplified);
        clipped -= amplified > 1000;
    }
    if (wrong || clipped) printf("result:  WRONG in %d samples, and by %d in the count\n", wrong, clipped);
    else printf("result:  all %d samples and the count are right\n", COUNT);

    CHECK(EXTENSION(clMemBlockingFreeINTEL)(context, in));
    CHECK(EXTENSION(clMemBlockingFreeINTEL)(context, out));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
    CHECK(clReleaseCommandQueue(queue));
    CHECK(clReleaseContext(context));
    return wrong || clipped;
}
