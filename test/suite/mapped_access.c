/* The check that kernels keep away from what the host has mapped. */
#include "sim.h"

enum { HALF = 1024, WHOLE = 2 * HALF };

static struct rig rig;
static cl_program program;
static cl_kernel copy;

static void open_checked(const char *checks) {
    setenv("FABRICL_CHECK", checks, 1);
    rig = rig_open();
    program = rig_build_file(&rig, "checks/mapped.cl", NULL);
    copy = kernel_of(program, "copy");
    capture_begin(2);
}

static cl_mem zeros(cl_mem_flags flags) {
    return clCreateBuffer(rig.context, flags | CL_MEM_COPY_HOST_PTR, WHOLE, (char[WHOLE]){0}, NULL);
}

static cl_mem half_of(cl_mem buffer, size_t origin) {
    return clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, HALF}, NULL);
}

static void *map(cl_mem buffer, cl_bool blocks, cl_map_flags flags) {
    cl_int error;
    void *pointer = clEnqueueMapBuffer(rig.queue, buffer, blocks, flags, 0, HALF, 0, NULL, NULL, &error);
    CHECK_CL(error);
    return pointer;
}

static void unmap(cl_mem buffer, void *pointer) { CHECK_CL(clEnqueueUnmapMemObject(rig.queue, buffer, pointer, 0, NULL, NULL)); }

static void launch(cl_kernel kernel, cl_mem in, cl_mem out, cl_int count) {
    SET_ARG(kernel, 0, in);
    SET_ARG(kernel, 1, out);
    SET_ARG(kernel, 2, count);
    rig_launch(&rig, kernel, 1, 1);
}

/* Holds up the queue until the event that it returns is complete. */
static cl_event close_gate(void) {
    cl_event gate = clCreateUserEvent(rig.context, NULL);
    CHECK_CL(clEnqueueBarrierWithWaitList(rig.queue, 1, &gate, NULL));
    return gate;
}

static char *findings(void) {
    CHECK_CL(clFinish(rig.queue));
    return capture_end(2);
}

TEST_ONCE(a_kernel_may_not_read_what_is_mapped_for_writing) {
    open_checked("mapped-access");
    cl_mem in = zeros(0), out = zeros(0);
    void *pointer = map(in, CL_TRUE, CL_MAP_WRITE);
    /* The unmap has been enqueued by the time that the kernel runs, but comes too late. */
    cl_event gate = close_gate();
    launch(copy, in, out, 1);
    unmap(in, pointer);
    CHECK_CL(clSetUserEventStatus(gate, CL_COMPLETE));
    char *text = findings();
    CHECK_CONTAINS(text, "kernel copy used a buffer that the host has mapped at <source>:3");
    CHECK_CONTAINS(text, "read in, whose buffer is still mapped for writing\n  check: mapped-access");
}

TEST_ONCE(an_unmap_may_end_either_of_two_mappings_at_one_pointer) {
    open_checked("mapped-access");
    cl_mem in = zeros(0);
    map(in, CL_TRUE, CL_MAP_READ);
    unmap(in, map(in, CL_TRUE, CL_MAP_WRITE));
    launch(copy, in, zeros(0), 1);
    CHECK(!strstr(findings(), "mapped"));
}

TEST_ONCE(a_kernel_may_not_write_the_parent_of_what_is_mapped_for_reading) {
    open_checked("no-leak");
    cl_mem out = zeros(0);
    map(half_of(out, 0), CL_TRUE, CL_MAP_READ);
    launch(copy, zeros(0), out, 1);
    char *text = findings();
    CHECK_CONTAINS(text, "wrote out, whose buffer is still mapped for reading");
    CHECK(!strstr(text, "access-mode"));
}

TEST_ONCE(mappings_that_kernels_keep_clear_of_are_no_finding) {
    open_checked("no-leak");
    cl_mem in = zeros(0), out = zeros(0), shared = zeros(CL_MEM_ALLOC_HOST_PTR);

    /* Both only read. */
    void *pointer = map(in, CL_TRUE, CL_MAP_READ);
    launch(copy, in, out, 1);
    unmap(in, pointer);

    /* The kernel is given the buffer and does not touch it, or is given another part. */
    pointer = map(out, CL_TRUE, CL_MAP_WRITE);
    launch(copy, in, out, 0);
    launch(copy, in, half_of(out, HALF), 1);

    /* An unmap before the launch and a map after it, none of which has run when all are enqueued. */
    cl_event gate = close_gate();
    unmap(out, pointer);
    launch(copy, in, out, 1);
    unmap(out, map(out, CL_FALSE, CL_MAP_WRITE));
    CHECK_CL(clSetUserEventStatus(gate, CL_COMPLETE));

    /* As on a SoC. */
    map(shared, CL_TRUE, CL_MAP_WRITE);
    launch(copy, shared, out, 1);
    char *text = findings();
    if (*text) FAIL("%s", text);
}

TEST_ONCE(a_mapping_may_last_until_the_launch_before_has_ended) {
    open_checked("mapped-access");
    cl_mem flag = zeros(CL_MEM_ALLOC_HOST_PTR), out = zeros(0);
    cl_kernel waits = kernel_of(program, "wait_for_flag");
    volatile cl_int *raised = map(flag, CL_TRUE, CL_MAP_WRITE);
    launch(copy, out, out, 0);
    void *pointer = map(out, CL_TRUE, CL_MAP_READ);
    launch(waits, flag, out, 0);
    launch(waits, flag, out, 1);
    CHECK_CL(clFlush(rig.queue));

    cl_command_queue other = rig_queue(&rig, 0);
    CHECK_CL(clEnqueueUnmapMemObject(other, out, pointer, 0, NULL, NULL));
    CHECK_CL(clFinish(other));
    *raised = 1;
    char *text = findings();
    if (*text) FAIL("%s", text);
    CHECK_EQ(first_int(&rig, out), 1);
}
