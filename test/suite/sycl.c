/* SPIR-V in the shapes that Intel's SYCL compiler gives it. The modules are assembled here, so that
 * the tests need no SYCL compiler. */
#include "spirv.h"

/* The ids that have a name. Others come from new_id. */
enum {
    STD = 1, DEBUG_INFO, OLD_DEBUG_INFO,
    VOID, INT, LONG, LONG3, STORAGE, INT_G, LONG_G, LONG3_G, STORAGE_G, INT_F, INT_ANY, STORAGE_ANY, READ_END,
    WRITE_END, ZERO, FOUR, FACTOR, SHAPE, IDS, LIMIT, REQUESTS, INSIDE, REPLIES, OPEN_READ, OPEN_WRITE, SCALE_TYPE,
    TASK_TYPE, OPEN_READ_TYPE, OPEN_WRITE_TYPE, GET_ID_TYPE, GET_ID, SCALE, FIRST, SECOND, OUT,
};

/* The buffer location of the argument of `scale`. */
static uint32_t location = 1;

static void declare(void) {
    const uint32_t capabilities[] = {4, 5, 6, 11, 17, 38, 5920, 5945, 6146};
    for (size_t i = 0; i < COUNT_OF(capabilities); i++) OP(OpCapability, capabilities[i]);
    OP(OpExtension), TEXT("SPV_INTEL_blocking_pipes");
    OP(OpExtension), TEXT("SPV_INTEL_fpga_buffer_location");
    OP(OpExtension), TEXT("SPV_INTEL_global_variable_decorations");
    OP(OpExtension), TEXT("SPV_KHR_non_semantic_info");
    OP(OpExtInstImport, DEBUG_INFO), TEXT("NonSemantic.Shader.DebugInfo.200");
    OP(OpExtInstImport, OLD_DEBUG_INFO), TEXT("OpenCL.DebugInfo.100");
    OP(OpExtInstImport, STD), TEXT("OpenCL.std");
    OP(OpMemoryModel, 2, 2);
    OP(OpEntryPoint, 6, SCALE), TEXT("scale");
    OP(OpEntryPoint, 6, FIRST), TEXT("first");
    OP(OpEntryPoint, 6, SECOND), TEXT("second");

    linkage(IDS, "__spirv_BuiltInGlobalInvocationId", Import), OP(OpDecorate, IDS, BuiltIn, 28);
    linkage(LIMIT, "limit", Export), OP(OpDecorate, LIMIT, HostAccess, 1), TEXT("_Z5limit");
    linkage(REQUESTS, "requests", Export), OP(OpDecorate, REQUESTS, HostAccess, 2), TEXT("Requests");
    linkage(REPLIES, "replies", Export), OP(OpDecorate, REPLIES, HostAccess, 2), TEXT("Replies");
    linkage(INSIDE, "inside", Export);
    linkage(OPEN_READ, "_Z38__spirv_CreatePipeFromPipeStorage_readPU3AS419ConstantPipeStorage", Import);
    linkage(OPEN_WRITE, "_Z39__spirv_CreatePipeFromPipeStorage_writePU3AS419ConstantPipeStorage", Import);
    for (uint32_t pipe = REQUESTS; pipe <= REPLIES; pipe++) OP(OpDecorate, pipe, Constant);
    OP(OpDecorate, FACTOR, SpecId, 7);
    OP(OpDecorate, OUT, BufferLocation, location);

    OP(OpTypeVoid, VOID), OP(OpTypeInt, INT, 32, 0), OP(OpTypeInt, LONG, 64, 0), OP(OpTypeVector, LONG3, LONG, 3);
    OP(OpTypeStruct, STORAGE, INT, INT, INT);
    for (uint32_t type = INT; type <= STORAGE; type++) OP(OpTypePointer, type - INT + INT_G, CrossWorkgroup, type);
    OP(OpTypePointer, INT_F, Function, INT), OP(OpTypePointer, INT_ANY, Generic, INT);
    OP(OpTypePointer, STORAGE_ANY, Generic, STORAGE);
    OP(OpTypePipe, READ_END, 0), OP(OpTypePipe, WRITE_END, 1);
    OP(OpTypeFunction, SCALE_TYPE, VOID, INT_G), OP(OpTypeFunction, TASK_TYPE, VOID), OP(OpTypeFunction, GET_ID_TYPE, LONG);
    OP(OpTypeFunction, OPEN_READ_TYPE, READ_END, STORAGE_ANY), OP(OpTypeFunction, OPEN_WRITE_TYPE, WRITE_END, STORAGE_ANY);
    OP(OpConstant, INT, ZERO, 0), OP(OpConstant, INT, FOUR, 4), OP(OpSpecConstant, INT, FACTOR, 2);
    OP(OpExtInst, VOID, new_id(), DEBUG_INFO, 0), OP(OpExtInst, VOID, new_id(), OLD_DEBUG_INFO, 1);
    OP(OpConstantComposite, STORAGE, SHAPE, FOUR, FOUR, FOUR);
    OP(OpVariable, LONG3_G, IDS, CrossWorkgroup), OP(OpVariable, INT_G, LIMIT, CrossWorkgroup, ZERO);
    for (uint32_t pipe = REQUESTS; pipe <= REPLIES; pipe++) OP(OpVariable, STORAGE_G, pipe, CrossWorkgroup, SHAPE);
    OP(OpFunction, READ_END, OPEN_READ, 0, OPEN_READ_TYPE), OP(OpFunctionParameter, STORAGE_ANY, new_id()), OP(OpFunctionEnd);
    OP(OpFunction, WRITE_END, OPEN_WRITE, 0, OPEN_WRITE_TYPE), OP(OpFunctionParameter, STORAGE_ANY, new_id()), OP(OpFunctionEnd);
}

/* A function that asks not to be inlined, as all do in unoptimised SYCL. */
static void define_get_id(void) {
    enum { DontInline = 2 };
    OP(OpFunction, LONG, GET_ID, DontInline, GET_ID_TYPE), OP(OpLabel, new_id());
    uint32_t id = VALUE(OpLoad, LONG, VALUE(OpInBoundsPtrAccessChain, LONG_G, IDS, ZERO, ZERO));
    OP(OpReturnValue, id), OP(OpFunctionEnd);
}

/* out[id] = min(id * FACTOR, limit). */
static void define_scale(void) {
    enum { UnsignedMin = 159 };
    OP(OpFunction, VOID, SCALE, 0, SCALE_TYPE), OP(OpFunctionParameter, INT_G, OUT), OP(OpLabel, new_id());
    uint32_t id = VALUE(OpFunctionCall, LONG, GET_ID);
    uint32_t scaled = VALUE(OpIMul, INT, VALUE(OpUConvert, INT, id), FACTOR);
    uint32_t limit = VALUE(OpLoad, INT, LIMIT), place = VALUE(OpInBoundsPtrAccessChain, INT_G, OUT, id);
    uint32_t result = VALUE(OpExtInst, INT, STD, UnsignedMin, scaled, limit);
    /* Unoptimised SYCL computes the scope and order of a fence at run time. */
    OP(OpMemoryBarrier, limit, limit);
    OP(OpStore, place, result), OP(OpReturn), OP(OpFunctionEnd);
}

/* Reads an item from one pipe, and writes four times that to another. */
static void define_stage(uint32_t kernel, uint32_t from, uint32_t to) {
    OP(OpFunction, VOID, kernel, 0, TASK_TYPE), OP(OpLabel, new_id());
    uint32_t item = VALUE(OpPtrCastToGeneric, INT_ANY, VALUE(OpVariable, INT_F, Function));
    uint32_t source = VALUE(OpFunctionCall, READ_END, OPEN_READ, VALUE(OpPtrCastToGeneric, STORAGE_ANY, from));
    uint32_t sink = VALUE(OpFunctionCall, WRITE_END, OPEN_WRITE, VALUE(OpPtrCastToGeneric, STORAGE_ANY, to));
    OP(OpReadPipeBlocking, source, item, FOUR, FOUR);
    uint32_t product = VALUE(OpIMul, INT, VALUE(OpLoad, INT, item), FOUR);
    OP(OpStore, item, product), OP(OpWritePipeBlocking, sink, item, FOUR, FOUR), OP(OpReturn), OP(OpFunctionEnd);
}

static void assemble(void) {
    declare();
    define_get_id();
    define_scale();
    define_stage(FIRST, REQUESTS, INSIDE);
    define_stage(SECOND, INSIDE, REPLIES);
}

static cl_program build_module(const struct rig *rig) {
    assemble();
    cl_int factor = 3;
    cl_program program = assembled(rig);
    CHECK_CL(clSetProgramSpecializationConstant(program, 7, sizeof factor, &factor));
    return built(rig, program);
}

TEST_ONCE(a_sycl_device_global_has_its_decorated_name_and_access) {
    struct rig rig = rig_open();
    cl_program program = build_module(&rig);
    cl_int limit = 100, found[64];
    CHECK_CL(EXT(clEnqueueWriteGlobalVariableINTEL)(rig.queue, program, "_Z5limit", CL_TRUE, 4, 0, &limit, 0, NULL, NULL));
    CHECK(EXT(clEnqueueReadGlobalVariableINTEL)(rig.queue, program, "_Z5limit", CL_TRUE, 4, 0, found, 0, NULL, NULL));

    cl_kernel kernel = kernel_of(program, "scale");
    cl_mem out = rig_buffer(&rig, sizeof found, NULL);
    SET_ARG(kernel, 0, out);
    rig_launch(&rig, kernel, COUNT_OF(found), 0);
    rig_read(&rig, out, sizeof found, found);
    for (int i = 0; i < 64; i++) CHECK_EQ(found[i], 3 * i < limit ? 3 * i : limit);
}

TEST_ONCE(sycl_decorations_reach_the_autodiscovery_string) {
    struct rig rig = rig_open();
    size_t size;
    unsigned char *image = program_image(build_module(&rig), &size);
    write_bytes("sycl.aocx", image, size);
    const char *design = RUN(built_file("fabricl"), "inspect", "--json", "sycl.aocx").output;
    CHECK_CONTAINS(design, "\"_Z5limit\"");
    CHECK_CONTAINS(design, "\"Requests\"");
    CHECK_CONTAINS(design, "\"location\": \"HBM\"");
}

/* An optimiser says so of each such pointer, be it a kernel's or a helper's. */
TEST_ONCE(a_pointer_may_be_marked_as_never_used) {
    enum { NoReadWrite = 7, UNUSED = OUT + 1 };
    OP(OpCapability, 4), OP(OpCapability, 6), OP(OpMemoryModel, 2, 2), OP(OpEntryPoint, 6, FIRST), TEXT("first");
    OP(OpDecorate, UNUSED, FuncParamAttr, NoReadWrite);
    OP(OpTypeVoid, VOID), OP(OpTypeInt, INT, 32, 0), OP(OpTypePointer, INT_G, CrossWorkgroup, INT);
    OP(OpTypeFunction, TASK_TYPE, VOID, INT_G, INT_G), OP(OpConstant, INT, FOUR, 4);
    OP(OpFunction, VOID, FIRST, 0, TASK_TYPE), OP(OpFunctionParameter, INT_G, UNUSED), OP(OpFunctionParameter, INT_G, OUT);
    OP(OpLabel, new_id()), OP(OpStore, OUT, FOUR), OP(OpReturn), OP(OpFunctionEnd);
    struct rig rig = rig_open();
    cl_uint count;
    CHECK_CL(clGetKernelInfo(kernel_of(built(&rig, assembled(&rig)), "first"), CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    CHECK_EQ(count, 2);
}

TEST_ONCE(sycl_pipes_join_the_host_and_two_kernels) {
    struct rig rig = rig_open();
    cl_program program = build_module(&rig);
    rig_launch(&rig, kernel_of(program, "second"), 1, 1);
    struct rig other = rig;
    other.queue = rig_queue(&rig, 0);
    rig_launch(&other, kernel_of(program, "first"), 1, 1);

    cl_command_queue pipes = rig_queue(&rig, 0);
    cl_int item = 5;
    CHECK_CL(EXT(clEnqueueWriteHostPipeINTEL)(pipes, program, "Requests", CL_TRUE, &item, sizeof item, 0, NULL, NULL));
    CHECK_CL(EXT(clEnqueueReadHostPipeINTEL)(pipes, program, "Replies", CL_TRUE, &item, sizeof item, 0, NULL, NULL));
    CHECK_EQ(item, 80);
}

/* How many items the host can write before any kernel runs, up to 5000. The pipe declares 4. */
static int room_in_requests(void) {
    struct rig rig = rig_open();
    cl_program program = build_module(&rig);
    static cl_int item;
    for (; item < 5000; item++) {
        cl_event event;
        CHECK_CL(EXT(clEnqueueWriteHostPipeINTEL)(rig.queue, program, "Requests", CL_FALSE, &item, sizeof item, 0, NULL, &event));
        if (clWaitForEvents(1, &event) != CL_SUCCESS) break;
    }
    return item;
}

TEST_ONCE(a_sycl_host_pipe_holds_more_than_it_declares) { CHECK_EQ(room_in_requests(), 5000); }

TEST_ONCE(a_strict_sycl_host_pipe_holds_what_it_declares) {
    setenv("CL_CONFIG_CHANNEL_DEPTH_EMULATION_MODE", "strict", 1);
    CHECK_EQ(room_in_requests(), 4);
}

static void *allocate_at(const struct rig *rig, uint32_t where, cl_int *error) {
    const cl_mem_properties_intel properties[] = {CL_MEM_ALLOC_BUFFER_LOCATION_INTEL, where, 0};
    return EXT(clSharedMemAllocINTEL)(rig->context, rig->device, properties, 64, 0, error);
}

/* Runs `scale` over 16 items of USM, and returns the last. */
static cl_int last_scaled(const struct rig *rig, cl_int *out) {
    static cl_program program;
    if (!program) program = build_module(rig);
    cl_int last, limit = 100;
    CHECK_CL(EXT(clEnqueueWriteGlobalVariableINTEL)(rig->queue, program, "_Z5limit", CL_TRUE, 4, 0, &limit, 0, NULL, NULL));
    cl_kernel kernel = kernel_of(program, "scale");
    CHECK_CL(EXT(clSetKernelArgMemPointerINTEL)(kernel, 0, out));
    rig_launch(rig, kernel, 16, 0);
    CHECK_CL(EXT(clEnqueueMemcpyINTEL)(rig->queue, CL_TRUE, &last, out + 15, sizeof last, 0, NULL, NULL));
    return last;
}

TEST_ONCE(a_sycl_design_for_no_board_numbers_its_own_memories) {
    setenv("FABRICL_LENIENT", "1", 1);
    location = 77;
    struct rig rig = rig_open();
    CHECK_EQ(last_scaled(&rig, allocate_at(&rig, location, NULL)), 45);
}

TEST_ONCE(on_no_board_memory_without_a_location_suits_any_argument) {
    setenv("FABRICL_LENIENT", "1", 1);
    struct rig rig = rig_open();
    CHECK_EQ(last_scaled(&rig, EXT(clDeviceMemAllocINTEL)(rig.context, rig.device, NULL, 64, 0, NULL)), 45);
    CHECK_EQ(last_scaled(&rig, EXT(clHostMemAllocINTEL)(rig.context, NULL, 64, 0, NULL)), 45);
}

TEST_ONCE(on_no_board_two_locations_must_still_agree) {
    setenv("FABRICL_LENIENT", "1", 1);
    struct rig rig = rig_open();
    cl_kernel kernel = kernel_of(build_module(&rig), "scale");
    CHECK_CL(EXT(clSetKernelArgMemPointerINTEL)(kernel, 0, allocate_at(&rig, 0, NULL)));
    CHECK(clEnqueueTask(rig.queue, kernel, 0, NULL, NULL) != CL_SUCCESS);
    CHECK_CONTAINS(last_message(), "points into memory DDR, but the argument's buffer_location is HBM");
}

TEST_ONCE(a_described_board_has_only_its_own_locations) {
    setenv("FABRICL_LENIENT", "1", 1);
    use_board("name = 'small'\n[[memory]]\nname = 'DDR'\nsize = '1 MiB'\n");
    struct rig rig = rig_open();
    cl_int error;
    CHECK(!allocate_at(&rig, location, &error));
    CHECK_ERR(error, CL_INVALID_PROPERTY);
    assemble();
    CHECK_CONTAINS(refusal(&rig), "buffer_location(1), which names no memory");
}

TEST_ONCE(the_report_target_writes_into_the_project_for_the_targets_family) {
    assemble();
    write_bytes("in.spv", words, 4 * length);
    struct outcome aoc = RUN(built_file("fabricl"), "compile", "-o", "tmp/out.aocr", "in.spv", "-sycl", "-rtl", "-g",
                             "-hardware", "-output-report-folder=name.report.prj", "-target=CycloneV");
    CHECK_EQ(aoc.status, 0);
    CHECK_CONTAINS(aoc.output, "Estimates for Cyclone V");
    CHECK_CONTAINS(read_file("name.report.prj/reports/report.json", NULL), "\"name\": \"second\"");
    CHECK_CONTAINS(read_file("name.report.prj/reports/report.html", NULL), "\"name\":\"second\"");
}
