/* Making, building and querying programs. */
#include "images.h"

#include <glob.h>

static const char ANSWER[] = "kernel void answer(global int *out) { *out = 42; }";
static const char VALUE[] = "kernel void value(global int *out) { *out = VALUE; }";

static cl_int build_number(cl_program program, cl_device_id device, cl_program_build_info name) {
    cl_int value;
    CHECK_CL(clGetProgramBuildInfo(program, device, name, sizeof value, &value, NULL));
    return value;
}

static void CL_CALLBACK count_call(cl_program program, void *calls) {
    CHECK(program != NULL);
    ++*(int *)calls;
}

TEST_ONCE(program_source_is_joined_and_given_back) {
    struct rig rig = rig_open();
    const char *parts[] = {"kernel void answer(IGNORED", "global int *out) ", "{ *out = 42; }"};
    size_t lengths[] = {19, 0, 15}, size;
    cl_int error;
    cl_program program = clCreateProgramWithSource(rig.context, 3, parts, lengths, &error);
    CHECK_CL(error);
    char text[128];
    CHECK_CL(clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof text, text, &size));
    CHECK(strcmp(text, ANSWER) == 0);
    CHECK_EQ(size, sizeof ANSWER);
    CHECK_EQ(build_number(program, rig.device, CL_PROGRAM_BUILD_STATUS), CL_BUILD_NONE);
    CHECK_ERR(clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, sizeof size, &size, NULL), CL_INVALID_PROGRAM_EXECUTABLE);
    CHECK(!clCreateKernel(program, "answer", &error) && error == CL_INVALID_PROGRAM_EXECUTABLE);

    int calls = 0;
    CHECK_ERR(clBuildProgram(program, 0, NULL, NULL, NULL, &calls), CL_INVALID_VALUE);
    CHECK_CL(clBuildProgram(program, 0, NULL, NULL, count_call, &calls));
    CHECK_EQ(calls, 1);
    CHECK_EQ(build_number(program, rig.device, CL_PROGRAM_BINARY_TYPE), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    CHECK_EQ(run_for_int(&rig, program, "answer"), 42);
    CHECK(!clCreateProgramWithSource(rig.context, 0, parts, NULL, &error) && error == CL_INVALID_VALUE);
}

TEST_ONCE(program_source_may_be_files_with_byte_order_marks) {
    struct rig rig = rig_open();
    const char *files[] = {"\xef\xbb\xbf#define VALUE 3\r\n", text_of("\xef\xbb\xbf%s\r\n", VALUE)};
    cl_program program = clCreateProgramWithSource(rig.context, 2, files, NULL, NULL);
    CHECK_CL(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    CHECK_EQ(run_for_int(&rig, program, "value"), 3);
}

TEST_ONCE(program_build_failures_are_explained) {
    struct rig rig = rig_open();
    cl_program program = from_source(&rig, VALUE);
    CHECK_ERR(clBuildProgram(program, 0, NULL, "-no-such-thing", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
    CHECK_CONTAINS(last_message(), "-no-such-thing");
    CHECK_ERR(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    CHECK_CONTAINS(last_message(), "VALUE");
    CHECK_CONTAINS(build_log(program, rig.device), "undeclared identifier 'VALUE'");
    CHECK_EQ(build_number(program, rig.device, CL_PROGRAM_BUILD_STATUS), CL_BUILD_ERROR);

    CHECK_CL(clBuildProgram(program, 0, NULL, "-DVALUE=1", NULL, NULL));
    cl_kernel kernel = kernel_of(program, "value");
    CHECK_ERR(clBuildProgram(program, 0, NULL, "-DVALUE=2", NULL, NULL), CL_INVALID_OPERATION);
    CHECK_EQ(run_for_int(&rig, program, "value"), 1);
    CHECK_CL(clReleaseKernel(kernel));
    CHECK_CL(clBuildProgram(program, 0, NULL, "-DVALUE=2", NULL, NULL));
    CHECK_EQ(run_for_int(&rig, program, "value"), 2);
    char options[16];
    CHECK_CL(clGetProgramBuildInfo(program, rig.device, CL_PROGRAM_BUILD_OPTIONS, sizeof options, options, NULL));
    CHECK(strcmp(options, "-DVALUE=2") == 0);
}

TEST_ONCE(program_parts_are_compiled_and_linked) {
    struct rig rig = rig_open();
    cl_program header = from_source(&rig, "int twice(int);");
    cl_program caller = from_source(&rig, "#include \"lib/twice.h\"\nkernel void k(global int *out) { *out = twice(21); }");
    cl_program callee = from_source(&rig, "int twice(int x) { return 2 * x; }");
    const char *name = "lib/twice.h";
    cl_int error;
    CHECK(!clLinkProgram(rig.context, 0, NULL, NULL, 1, &caller, NULL, NULL, &error) && error == CL_INVALID_OPERATION);
    CHECK_ERR(clCompileProgram(caller, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL), CL_COMPILE_PROGRAM_FAILURE);
    CHECK_CL(clCompileProgram(caller, 0, NULL, NULL, 1, &header, &name, NULL, NULL));
    CHECK_CL(clCompileProgram(callee, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    CHECK_EQ(build_number(caller, rig.device, CL_PROGRAM_BINARY_TYPE), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);

    cl_program failed = clLinkProgram(rig.context, 0, NULL, NULL, 1, &caller, NULL, NULL, &error);
    CHECK_ERR(error, CL_LINK_PROGRAM_FAILURE);
    CHECK_CONTAINS(build_log(failed, rig.device), "twice");

    /* A library makes the round trip through its binary. */
    cl_program library = clLinkProgram(rig.context, 0, NULL, "-create-library", 1, &callee, NULL, NULL, &error);
    CHECK_CL(error);
    struct image saved;
    saved.bytes = program_image(library, &saved.size);
    CHECK_CL(image_try(&rig, saved, &library));
    CHECK_EQ(build_number(library, rig.device, CL_PROGRAM_BINARY_TYPE), CL_PROGRAM_BINARY_TYPE_LIBRARY);
    int calls = 0;
    cl_program linked = clLinkProgram(rig.context, 0, NULL, NULL, 2, (cl_program[]){caller, library}, count_call, &calls, &error);
    CHECK_CL(error);
    CHECK_EQ(calls, 1);
    CHECK_EQ(run_for_int(&rig, linked, "k"), 42);

    saved.bytes[saved.size / 2] ^= 1;
    CHECK_ERR(image_try(&rig, saved, &library), CL_INVALID_BINARY);
}

TEST_ONCE(program_from_an_object_binary_can_be_built) {
    struct rig rig = rig_open();
    cl_program program = from_source(&rig, ANSWER);
    CHECK_CL(clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    struct image object;
    object.bytes = program_image(program, &object.size);
    CHECK_CL(image_try(&rig, object, &program));
    CHECK_CL(clBuildProgram(program, 0, NULL, "-DUNUSED", NULL, NULL));
    CHECK_EQ(run_for_int(&rig, program, "answer"), 42);
}

TEST(program_from_an_image_needs_no_build) {
    struct rig rig = rig_open();
    struct image images[] = {image_of(&rig, ANSWER, NULL), foreign_image_of(&rig, ANSWER, NULL)};
    for (size_t i = 0; i < COUNT_OF(images); i++) {
        cl_program program;
        CHECK_CL(image_try(&rig, images[i], &program));
        CHECK_EQ(run_for_int(&rig, program, "answer"), 42);
        CHECK_CL(clBuildProgram(program, 0, NULL, "anything at all", NULL, NULL));
        CHECK_EQ(run_for_int(&rig, program, "answer"), 42);
        size_t size;
        unsigned char *back = program_image(program, &size);
        CHECK(size == images[i].size && memcmp(back, images[i].bytes, size) == 0);
    }
}

TEST_ONCE(program_image_that_is_cut_or_damaged_never_runs_wrong) {
    struct rig rig = rig_open();
    struct image image = image_of(&rig, ANSWER, NULL);
    cl_program program;
    for (size_t size = 1; size < image.size; size += size < 100 || size + 100 > image.size ? 1 : 61)
        CHECK_ERR(image_try(&rig, (struct image){image.bytes, size}, &program), CL_INVALID_BINARY);
    CHECK_ERR(image_try(&rig, (struct image){image.bytes, 0}, &program), CL_INVALID_VALUE);

    /* Damage to padding is harmless. Any other must be refused. */
    size_t refused = 0, tried = 0;
    for (size_t at = 0; at < image.size; at += at < 64 || at + 600 > image.size ? 1 : 13, tried++) {
        image.bytes[at] ^= 0x21;
        cl_int error = image_try(&rig, image, &program);
        image.bytes[at] ^= 0x21;
        if (error == CL_SUCCESS) {
            CHECK_EQ(run_for_int(&rig, program, "answer"), 42);
            CHECK_CL(clReleaseProgram(program));
        } else {
            CHECK_ERR(error, CL_INVALID_BINARY);
            refused++;
        }
    }
    CHECK(refused > tried / 3);
}

TEST_ONCE(program_image_refusals_name_both_sides) {
    struct rig rig = rig_open();
    cl_program program;
    CHECK_ERR(image_try(&rig, (struct image){(unsigned char *)ANSWER, sizeof ANSWER}, &program), CL_INVALID_BINARY);
    CHECK_CONTAINS(last_message(), "ELF");

    struct image image = foreign_image_of(&rig, ANSWER, NULL);
    image_patch(image, " HBM 2 ", " QDR 2 ", false);
    CHECK_ERR(image_try(&rig, image, &program), CL_INVALID_BINARY);
    CHECK_CONTAINS(last_message(), "QDR");
    CHECK_CONTAINS(last_message(), "HBM");

    image = foreign_image_of(&rig, ANSWER, NULL);
    image_patch(image, ".acl.fpga.bin", ".acl.not.done", true);
    CHECK_ERR(image_try(&rig, image, &program), CL_INVALID_BINARY);
    CHECK_CONTAINS(last_message(), "no bitstream");
}

TEST_ONCE(program_il_is_checked_when_it_is_given) {
    struct rig rig = rig_open();
    cl_int error;
    CHECK(!clCreateProgramWithIL(rig.context, ANSWER, sizeof ANSWER, &error) && error == CL_INVALID_VALUE);
    CHECK(!clCreateProgramWithIL(rig.context, NULL, 0, &error) && error == CL_INVALID_VALUE);
    CHECK_ERR(clSetProgramSpecializationConstant(from_source(&rig, ANSWER), 1, 4, &error), CL_INVALID_PROGRAM);
}

TEST_ONCE(program_il_takes_specialisation_constants) {
    static const uint32_t module[] = {
        0x07230203, 0x00010000, 0, 9, 0,
        0x00020011, 4, 0x00020011, 6, /* OpCapability Addresses, Kernel */
        0x0003000e, 2, 2,             /* OpMemoryModel Physical64 OpenCL */
        0x0004000f, 6, 6, 'k',        /* OpEntryPoint Kernel %6 "k" */
        0x00040047, 5, 1, 101,        /* OpDecorate %5 SpecId 101 */
        0x00020013, 1,                /* %1 = OpTypeVoid */
        0x00040015, 2, 32, 0,         /* %2 = OpTypeInt 32 0 */
        0x00040020, 3, 5, 2,          /* %3 = OpTypePointer CrossWorkgroup %2 */
        0x00040021, 4, 1, 3,          /* %4 = OpTypeFunction %1 %3 */
        0x00040032, 2, 5, 7,          /* %5 = OpSpecConstant %2 7 */
        0x00050036, 1, 6, 0, 4,       /* %6 = OpFunction %1 None %4 */
        0x00030037, 3, 7,             /* %7 = OpFunctionParameter %3 */
        0x000200f8, 8,                /* %8 = OpLabel */
        0x0003003e, 7, 5,             /* OpStore %7 %5 */
        0x000100fd, 0x00010038,       /* OpReturn, OpFunctionEnd */
    };
    struct rig rig = rig_open();
    cl_int error, value = 99;
    cl_program program = clCreateProgramWithIL(rig.context, module, sizeof module, &error);
    CHECK_CL(error);
    CHECK_CL(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    CHECK_EQ(run_for_int(&rig, program, "k"), 7);
    CHECK_ERR(clSetProgramSpecializationConstant(program, 100, 4, &value), CL_INVALID_SPEC_ID);
    CHECK_ERR(clSetProgramSpecializationConstant(program, 101, 2, &value), CL_INVALID_VALUE);
    CHECK_CL(clSetProgramSpecializationConstant(program, 101, 4, &value));
    CHECK_CL(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    CHECK_EQ(run_for_int(&rig, program, "k"), 99);
    size_t size;
    CHECK_CL(clGetProgramInfo(program, CL_PROGRAM_IL, 0, NULL, &size));
    CHECK_EQ(size, sizeof module);
}

TEST_ONCE(program_is_built_for_chosen_boards) {
    setenv("FABRICL_SIM_BOARDS", "2", 1);
    cl_device_id devices[2];
    CHECK_CL(clGetDeviceIDs(test_platform(), CL_DEVICE_TYPE_ALL, 2, devices, NULL));
    cl_context context = clCreateContext(NULL, 2, devices, keep_message, NULL, NULL);
    struct rig rigs[2];
    for (int i = 0; i < 2; i++) rigs[i] = (struct rig){NULL, devices[i], context, clCreateCommandQueue(context, devices[i], 0, NULL)};

    cl_program program = from_source(&rigs[0], VALUE);
    CHECK_CL(clBuildProgram(program, 1, &devices[1], "-DVALUE=2", NULL, NULL));
    size_t sizes[2];
    CHECK_CL(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL));
    CHECK(sizes[0] == 0 && sizes[1] > 0);
    cl_kernel kernel = kernel_of(program, "value");
    CHECK_ERR(clEnqueueTask(rigs[0].queue, kernel, 0, NULL, NULL), CL_INVALID_PROGRAM_EXECUTABLE);
    CHECK_CL(clReleaseKernel(kernel));
    CHECK_CL(clBuildProgram(program, 1, &devices[0], "-DVALUE=1", NULL, NULL));
    CHECK_EQ(run_for_int(&rigs[0], program, "value"), 1);
    CHECK_EQ(run_for_int(&rigs[1], program, "value"), 2);
}

TEST(program_of_built_in_kernels_uses_the_loaded_design) {
    struct rig rig = rig_open();
    cl_int error;
    CHECK(!clCreateProgramWithBuiltInKernels(rig.context, 1, &rig.device, "answer", &error) && error == CL_INVALID_VALUE);
    CHECK_EQ(run_for_int(&rig, rig_build(&rig, ANSWER, NULL), "answer"), 42);
    cl_program built_in = clCreateProgramWithBuiltInKernels(rig.context, 1, &rig.device, "answer", &error);
    CHECK_CL(error);
    CHECK_EQ(run_for_int(&rig, built_in, "answer"), 42);
    CHECK_EQ(run_for_int(&rig, rig_build(&rig, VALUE, "-DVALUE=1"), "value"), 1);
    CHECK_EQ(run_for_int(&rig, built_in, "answer"), 42);
    size_t sizes[3];
    CHECK_CL(clGetKernelWorkGroupInfo(kernel_of(built_in, "answer"), NULL, CL_KERNEL_GLOBAL_WORK_SIZE, sizeof sizes, sizes, NULL));
    CHECK_EQ(sizes[0], UINT32_MAX);
}

/* ---- Intel's compiler modes ---- */

static struct rig rig_in_mode(cl_context_properties mode) {
    struct rig rig = {.platform = test_platform()};
    cl_context_properties properties[] = {CL_CONTEXT_COMPILER_MODE_INTELFPGA, mode, CL_CONTEXT_PROGRAM_EXE_LIBRARY_ROOT_INTELFPGA,
                                          (cl_context_properties) "my library", 0};
    cl_int error;
    CHECK_CL(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_ALL, 1, &rig.device, NULL));
    rig.context = clCreateContext(properties, 1, &rig.device, keep_message, NULL, &error);
    CHECK_CL(error);
    rig.queue = rig_queue(&rig, 0);
    return rig;
}

static char *loaded_kernels(const struct rig *rig) {
    static char names[256];
    CHECK_CL(clGetDeviceInfo(rig->device, CL_DEVICE_BUILT_IN_KERNELS, sizeof names, names, NULL));
    return names;
}

TEST_ONCE(mode_1_fills_the_library_that_mode_2_reads) {
    struct rig using = rig_in_mode(2), creating = rig_in_mode(1);
    cl_program program = from_source(&using, VALUE);
    CHECK_ERR(clBuildProgram(program, 0, NULL, "-DVALUE=1", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    CHECK_CONTAINS(build_log(program, using.device), "kernels.aocx");

    cl_kernel kernel = kernel_of(rig_build(&creating, VALUE, "-DVALUE=1"), "value");
    CHECK_CL(clSetKernelArg(kernel, 0, sizeof(cl_mem), NULL));
    CHECK_ERR(clEnqueueTask(creating.queue, kernel, 0, NULL, NULL), CL_INVALID_OPERATION);
    CHECK(strcmp(loaded_kernels(&creating), "") == 0);
    glob_t files;
    CHECK_EQ(glob("my library/[0-9a-f][0-9a-f]/[0-9a-f][0-9a-f]/*/*", 0, NULL, &files), 0);
    CHECK_EQ(files.gl_pathc, 3);
    CHECK_CONTAINS(read_file(files.gl_pathv[0], NULL), "kernels.cl -o kernels.aocx");
    CHECK(strcmp(read_file(files.gl_pathv[2], NULL), VALUE) == 0);

    CHECK_CL(clBuildProgram(program, 0, NULL, "-DVALUE=1", NULL, NULL));
    CHECK_EQ(run_for_int(&using, program, "value"), 1);
    CHECK_ERR(clBuildProgram(program, 0, NULL, "-DVALUE=2", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
}

TEST(mode_3_uses_what_is_on_the_board) {
    struct rig rig = rig_open();
    struct image other = image_of(&rig, VALUE, "-DVALUE=1"), image = image_of(&rig, ANSWER, NULL);
    CHECK_CL(clReleaseProgram(rig_load(&rig, image.bytes, image.size)));
    rig_close(&rig);

    rig = rig_in_mode(3);
    CHECK_EQ(run_for_int(&rig, rig_load(&rig, "x", 1), "answer"), 42);
    CHECK_EQ(run_for_int(&rig, rig_load(&rig, other.bytes, other.size), "answer"), 42);
    CHECK_ERR(clBuildProgram(from_source(&rig, ANSWER), 0, NULL, NULL, NULL, NULL), CL_COMPILER_NOT_AVAILABLE);
}

TEST_ONCE(first_image_is_loaded_at_once) {
    struct rig rig = rig_open();
    struct image first = image_of(&rig, ANSWER, NULL), second = image_of(&rig, VALUE, "-DVALUE=1");
    rig_load(&rig, first.bytes, first.size);
    CHECK(strcmp(loaded_kernels(&rig), "answer") == 0);
    rig_load(&rig, second.bytes, second.size);
    CHECK(strcmp(loaded_kernels(&rig), "answer") == 0);

    cl_int error;
    const unsigned char *bytes = second.bytes;
    EXT(clCreateProgramWithBinaryAndProgramDeviceIntelFPGA)(rig.context, 1, &rig.device, &second.size, &bytes, NULL, &error);
    CHECK_CL(error);
    CHECK(strcmp(loaded_kernels(&rig), "value") == 0);
}

TEST_ONCE(first_image_can_wait_for_its_launch) {
    setenv("AOCL_EAGERLY_LOAD_FIRST_BINARY", "0", 1);
    struct rig rig = rig_open();
    struct image image = image_of(&rig, ANSWER, NULL);
    cl_program program = rig_load(&rig, image.bytes, image.size);
    CHECK(strcmp(loaded_kernels(&rig), "") == 0);
    CHECK_EQ(run_for_int(&rig, program, "answer"), 42);
}
