/* SPIR-V in the shapes that Intel's SYCL compiler gives it. The modules are assembled here, so that
 * the tests need no SYCL compiler. */
#include "harness.h"

enum {
    OpExtension = 10, OpExtInstImport = 11, OpExtInst = 12, OpMemoryModel = 14, OpEntryPoint = 15, OpCapability = 17,
    OpTypeVoid = 19, OpTypeInt = 21, OpTypeVector = 23, OpTypeStruct = 30, OpTypePointer = 32, OpTypeFunction = 33,
    OpTypePipe = 38, OpConstant = 43, OpConstantComposite = 44, OpSpecConstant = 50, OpFunction = 54,
    OpFunctionParameter = 55, OpFunctionEnd = 56, OpFunctionCall = 57, OpVariable = 59, OpLoad = 61, OpStore = 62,
    OpInBoundsPtrAccessChain = 70, OpDecorate = 71, OpUConvert = 113, OpPtrCastToGeneric = 121, OpIMul = 132,
    OpMemoryBarrier = 225, OpLabel = 248, OpReturn = 253, OpReturnValue = 254,
    OpReadPipeBlocking = 5946, OpWritePipeBlocking = 5947,
};
enum { SpecId = 1, BuiltIn = 11, Constant = 22, Linkage = 41, BufferLocation = 5921, HostAccess = 6147 };
enum { CrossWorkgroup = 5, Function = 7, Generic = 8 };
enum { Export, Import };

/* The ids that have a name. Others come from new_id. */
enum {
    STD = 1, DEBUG_INFO, VOID, INT, LONG, LONG3, STORAGE, INT_G, LONG_G, LONG3_G, STORAGE_G, INT_F, INT_ANY, STORAGE_ANY, READ_END,
    WRITE_END, ZERO, FOUR, FACTOR, SHAPE, IDS, LIMIT, REQUESTS, INSIDE, REPLIES, OPEN_READ, OPEN_WRITE, SCALE_TYPE,
    TASK_TYPE, OPEN_READ_TYPE, OPEN_WRITE_TYPE, GET_ID_TYPE, GET_ID, SCALE, FIRST, SECOND, OUT, NAMED_IDS,
};

static uint32_t words[1024] = {0x07230203, 0x00010200, 0, 200, 0};
static size_t length = 5, started;

static uint32_t new_id(void) {
    static uint32_t next = NAMED_IDS;
    return next++;
}

/* Adds to the last instruction. */
static void append(const void *data, size_t size) {
    memcpy(&words[length], data, size);
    length += (size + 3) / 4;
    words[started] = (uint32_t)(length - started) << 16 | (words[started] & 0xffff);
}
#define MORE(...) append((uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))
#define TEXT(text) append(text, strlen(text) + 1)
#define OP(...) (started = length, MORE(__VA_ARGS__))
/* An instruction with a result, which is its value. */
#define VALUE(opcode, type, ...) value_of(opcode, type, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))

static uint32_t value_of(uint32_t opcode, uint32_t type, const uint32_t *operands, size_t size) {
    uint32_t id = new_id();
    OP(opcode, type, id);
    append(operands, size);
    return id;
}

static void name(uint32_t id, const char *text, uint32_t linkage) { OP(OpDecorate, id, Linkage), TEXT(text), MORE(linkage); }

static void declare(void) {
    const uint32_t capabilities[] = {4, 5, 6, 11, 17, 38, 5920, 5945, 6146};
    for (size_t i = 0; i < COUNT_OF(capabilities); i++) OP(OpCapability, capabilities[i]);
    OP(OpExtension), TEXT("SPV_INTEL_blocking_pipes");
    OP(OpExtension), TEXT("SPV_INTEL_fpga_buffer_location");
    OP(OpExtension), TEXT("SPV_INTEL_global_variable_decorations");
    OP(OpExtension), TEXT("SPV_KHR_non_semantic_info");
    OP(OpExtInstImport, DEBUG_INFO), TEXT("NonSemantic.Shader.DebugInfo.200");
    OP(OpExtInstImport, STD), TEXT("OpenCL.std");
    OP(OpMemoryModel, 2, 2);
    OP(OpEntryPoint, 6, SCALE), TEXT("scale");
    OP(OpEntryPoint, 6, FIRST), TEXT("first");
    OP(OpEntryPoint, 6, SECOND), TEXT("second");

    name(IDS, "__spirv_BuiltInGlobalInvocationId", Import), OP(OpDecorate, IDS, BuiltIn, 28);
    name(LIMIT, "limit", Export), OP(OpDecorate, LIMIT, HostAccess, 1), TEXT("_Z5limit");
    name(REQUESTS, "requests", Export), OP(OpDecorate, REQUESTS, HostAccess, 2), TEXT("Requests");
    name(REPLIES, "replies", Export), OP(OpDecorate, REPLIES, HostAccess, 2), TEXT("Replies");
    name(INSIDE, "inside", Export);
    name(OPEN_READ, "_Z38__spirv_CreatePipeFromPipeStorage_readPU3AS419ConstantPipeStorage", Import);
    name(OPEN_WRITE, "_Z39__spirv_CreatePipeFromPipeStorage_writePU3AS419ConstantPipeStorage", Import);
    for (uint32_t pipe = REQUESTS; pipe <= REPLIES; pipe++) OP(OpDecorate, pipe, Constant);
    OP(OpDecorate, FACTOR, SpecId, 7);
    OP(OpDecorate, OUT, BufferLocation, 1);

    OP(OpTypeVoid, VOID), OP(OpTypeInt, INT, 32, 0), OP(OpTypeInt, LONG, 64, 0), OP(OpTypeVector, LONG3, LONG, 3);
    OP(OpTypeStruct, STORAGE, INT, INT, INT);
    for (uint32_t type = INT; type <= STORAGE; type++) OP(OpTypePointer, type - INT + INT_G, CrossWorkgroup, type);
    OP(OpTypePointer, INT_F, Function, INT), OP(OpTypePointer, INT_ANY, Generic, INT);
    OP(OpTypePointer, STORAGE_ANY, Generic, STORAGE);
    OP(OpTypePipe, READ_END, 0), OP(OpTypePipe, WRITE_END, 1);
    OP(OpTypeFunction, SCALE_TYPE, VOID, INT_G), OP(OpTypeFunction, TASK_TYPE, VOID), OP(OpTypeFunction, GET_ID_TYPE, LONG);
    OP(OpTypeFunction, OPEN_READ_TYPE, READ_END, STORAGE_ANY), OP(OpTypeFunction, OPEN_WRITE_TYPE, WRITE_END, STORAGE_ANY);
    OP(OpConstant, INT, ZERO, 0), OP(OpConstant, INT, FOUR, 4), OP(OpSpecConstant, INT, FACTOR, 2);
    OP(OpExtInst, VOID, new_id(), DEBUG_INFO, 0);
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

/* out[id] = min(id * FACTOR, limit), where `out` is in memory 1. */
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

static cl_program build_module(const struct rig *rig) {
    declare();
    define_get_id();
    define_scale();
    define_stage(FIRST, REQUESTS, INSIDE);
    define_stage(SECOND, INSIDE, REPLIES);
    cl_int error, factor = 3;
    cl_program program = clCreateProgramWithIL(rig->context, words, 4 * length, &error);
    CHECK_CL(error);
    CHECK_CL(clSetProgramSpecializationConstant(program, 7, sizeof factor, &factor));
    if (clBuildProgram(program, 0, NULL, "", NULL, NULL) != CL_SUCCESS) FAIL("%s", build_log(program, rig->device));
    return program;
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
