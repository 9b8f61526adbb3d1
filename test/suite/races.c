/* Races between commands. Those inside a launch are in test/kernels/checks/race/. */
#include "image_objects.h"
#include "memory.h"
#include "sim.h"

#include <semaphore.h>

enum { ITEMS = 64, BYTES = ITEMS * sizeof(cl_int) };

static struct rig rig;
static cl_command_queue other;
static cl_program program;
static cl_int host[ITEMS];

static void open_checked(void) {
    setenv("FABRICL_CHECK", "race", 1);
    setenv("FABRICL_FINDINGS_JSON", "findings", 1);
    write_text("findings", "");
    rig = rig_open();
    other = rig_queue(&rig, 0);
    program = rig_build_file(&rig, "checks/commands.cl", NULL);
}

/* The findings since the last call, once both queues are empty. */
static char *findings(void) {
    CHECK_CL(clFinish(rig.queue));
    CHECK_CL(clFinish(other));
    char *found = read_file("findings", NULL);
    write_text("findings", "");
    return found;
}

static void check_none(const char *when) {
    const char *found = findings();
    if (*found) FAIL("%s: %s", when, found);
}

/* There must be one finding, with both texts. */
static void check_race(const char *one, const char *another) {
    const char *found = findings();
    CHECK_CONTAINS(found, one);
    CHECK_CONTAINS(found, another);
    CHECK_EQ(strchr(found, '\n')[1], '\0');
}

/* A buffer that is on the board. */
static cl_mem zeros(void) {
    cl_mem buffer = rig_buffer(&rig, BYTES, NULL);
    CHECK_CL(clEnqueueWriteBuffer(rig.queue, buffer, CL_TRUE, 0, BYTES, (cl_int[ITEMS]){0}, NO_EVENTS));
    return buffer;
}

static cl_event start(cl_command_queue queue, const char *name, cl_mem buffer, size_t items) {
    cl_kernel kernel = kernel_of(program, name);
    cl_event event;
    if (buffer) SET_ARG(kernel, 0, buffer);
    CHECK_CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, &event));
    return event;
}

static cl_event add(cl_command_queue queue, cl_mem buffer) { return start(queue, "add", buffer, ITEMS); }

static void read_after(cl_command_queue queue, cl_mem buffer, cl_event event) {
    CHECK_CL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, host, !!event, event ? &event : NULL, NULL));
}

static void CL_CALLBACK post(cl_event event, cl_int status, void *semaphore) {
    (void)event, (void)status;
    sem_post(semaphore);
}

static void CL_CALLBACK open_gate(cl_event event, cl_int status, void *gate) {
    (void)event;
    clSetUserEventStatus(gate, status);
}

static void CL_CALLBACK post_at_release(cl_mem buffer, void *semaphore) {
    (void)buffer;
    sem_post(semaphore);
}

/* Each way has the other queue read what a launch in the first has written. */
TEST_ONCE(whatever_orders_two_commands_is_no_race) {
    open_checked();
    cl_mem buffer = zeros(), unrelated = zeros();
    cl_event event, gate = user_event(&rig);
    sem_t done;
    sem_init(&done, 0, 0);
#define ORDERED_BY(way, ...) (event = add(rig.queue, buffer), __VA_ARGS__, read_after(other, buffer, NULL), check_none(way))
    ORDERED_BY("a wait list", read_after(other, buffer, event));
    ORDERED_BY("clWaitForEvents", wait_for(event));
    ORDERED_BY("clFinish", clFinish(rig.queue));
    ORDERED_BY("clFinish after the event has gone", clReleaseEvent(event), usleep(20000), clFinish(rig.queue));
    ORDERED_BY("a blocking call behind it", read_after(rig.queue, unrelated, NULL));
    ORDERED_BY("a barrier", clEnqueueBarrierWithWaitList(other, 1, &event, NULL));
    ORDERED_BY("a marker", clEnqueueMarker(rig.queue, &event), clEnqueueWaitForEvents(other, 1, &event));
    ORDERED_BY("a callback", clSetEventCallback(event, CL_COMPLETE, post, &done), sem_wait(&done));
    ORDERED_BY("a user event", clEnqueueWaitForEvents(other, 1, &gate), clSetEventCallback(event, CL_COMPLETE, open_gate, gate));
    ORDERED_BY("a destructor", add(rig.queue, unrelated), clSetMemObjectDestructorCallback(unrelated, post_at_release, &done),
               clReleaseMemObject(unrelated), sem_wait(&done));
    event = add(rig.queue, buffer);
    AWAIT(event_status(event) == CL_COMPLETE);
    read_after(other, buffer, NULL);
    check_none("a query");
    CHECK_EQ(host[ITEMS - 1], 11);

    /* That the launch has long ended orders nothing. */
    add(rig.queue, buffer);
    usleep(20000);
    read_after(other, buffer, NULL);
    check_race("the host's \\\"read buffer\\\" in queue 2 read", "work-item (0,0,0) of kernel add in queue 1 wrote data at");
}

TEST_ONCE(each_command_that_touches_memory_can_race) {
    open_checked();
    cl_mem buffer = zeros(), second = zeros();
    const size_t origin[3] = {0}, beside[3] = {8}, region[3] = {8, 4, 1};
#define RACES(name, ...) (start(rig.queue, "sum", buffer, 1), __VA_ARGS__, check_race(name, "of kernel sum in queue 1 read data"))
    RACES("write buffer", clEnqueueWriteBufferRect(other, buffer, CL_FALSE, origin, origin, region, 16, 0, 0, 0, host, NO_EVENTS));
    RACES("fill buffer", clEnqueueFillBuffer(other, buffer, host, 4, 4, 4, NO_EVENTS));
    RACES("copy buffer", clEnqueueCopyBuffer(other, second, buffer, 0, 0, BYTES, NO_EVENTS));
    RACES("kernel add in queue 2 wrote data", add(other, buffer));
    void *mapped = map(&rig, buffer, CL_MAP_WRITE, 0, BYTES);
    RACES("unmap", clEnqueueUnmapMemObject(other, buffer, mapped, NO_EVENTS));
    add(other, buffer);
    unmap(&rig, buffer, map(&rig, buffer, CL_MAP_READ, 0, BYTES));
    check_race("\\\"map\\\" in queue 1 read", "kernel add in queue 2");
    CHECK_CL(clEnqueueFillBuffer(rig.queue, second, host, 4, 0, BYTES, NO_EVENTS));
    read_after(other, second, NULL);
    check_race("fill buffer", "read buffer");

    cl_kernel sum = kernel_of(program, "sum");
    cl_int *pointer = EXT(clDeviceMemAllocINTEL)(rig.context, rig.device, NULL, BYTES, 0, NULL);
    CHECK_CL(EXT(clSetKernelArgMemPointerINTEL)(sum, 0, pointer));
    rig_launch(&rig, sum, 1, 0);
    CHECK_CL(EXT(clEnqueueMemcpyINTEL)(other, CL_TRUE, pointer, host, BYTES, NO_EVENTS));
    check_race("copy memory", "kernel sum");

    /* Only bytes count: neither the rows between, nor two reads. */
    start(rig.queue, "sum", buffer, 1);
    CHECK_CL(clEnqueueCopyBufferRect(other, second, buffer, origin, beside, region, 0, 0, 16, 0, NO_EVENTS));
    CHECK_CL(EXT(clEnqueueMemcpyINTEL)(other, CL_FALSE, host, pointer, BYTES, NO_EVENTS));
    rig_launch(&rig, sum, 1, 0);
    check_none("apart");
}

TEST_ONCE(an_out_of_order_queue_orders_only_what_it_is_told_to) {
    open_checked();
    other = rig_queue(&rig, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem buffers[300];
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffers[i] = zeros();
    /* They are more than a clock has room for. */
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT_OF(buffers); i++) add(other, buffers[i]);
        CHECK_CL(clEnqueueBarrierWithWaitList(other, NO_EVENTS));
    }
    for (size_t i = 0; i < COUNT_OF(buffers); i++) read_after(other, buffers[i], NULL);
    check_none("barriers");
    add(other, buffers[0]);
    add(other, buffers[0]);
    check_race("kernel add has a data race", "no event, wait or channel orders");
}

TEST_ONCE(memory_that_is_used_again_has_no_past) {
    open_checked();
    cl_mem buffer = zeros();
    cl_command_queue forgotten = rig_queue(&rig, 0);
    add(forgotten, buffer);
    for (int round = 0; round < 20; round++) {
        CHECK_CL(clReleaseMemObject(buffer));
        usleep(2000);
        add(round % 2 ? forgotten : other, buffer = zeros());
    }
    CHECK_CL(clFinish(forgotten));
    check_none("new buffers");
}

TEST_ONCE(the_host_may_poll_a_counter_that_follows_a_fence) {
    open_checked();
    cl_mem buffer = zeros();
    start(rig.queue, "count_when_done", buffer, 1);
    do CHECK_CL(clEnqueueReadBuffer(other, buffer, CL_TRUE, 0, sizeof *host, host, NO_EVENTS));
    while (!host[0]);
    read_after(other, buffer, NULL);
    CHECK_EQ(host[1], 7);
    check_none("a counter behind a fence");

    start(rig.queue, "count", buffer, ITEMS);
    read_after(other, buffer, NULL);
    check_race("read buffer", "kernel count");
}

static void use_pipe(bool writes) {
    cl_int item = 0;
    CHECK_CL(writes ? EXT(clEnqueueWriteHostPipeINTEL)(other, program, "from_host", CL_TRUE, &item, 4, NO_EVENTS)
                    : EXT(clEnqueueReadHostPipeINTEL)(other, program, "to_host", CL_TRUE, &item, 4, NO_EVENTS));
}

TEST_ONCE(channels_and_host_pipes_order_a_running_kernel_with_the_host) {
    open_checked();
    cl_mem buffer = zeros();
    start(rig.queue, "produce", buffer, 1);
    read_after(other, buffer, start(other, "consume", NULL, 1));
    CHECK_EQ(host[0], 7);
    use_pipe(true);
    check_none("a token to a kernel that has ended");

    start(rig.queue, "serve", buffer, 1);
    for (cl_int round = 0; round < 3; round++) {
        CHECK_CL(clEnqueueWriteBuffer(other, buffer, CL_TRUE, 0, 4, &round, NO_EVENTS));
        use_pipe(true);
        use_pipe(false);
        read_after(other, buffer, NULL);
        CHECK_EQ(host[1], round + 1);
    }
    check_none("pipes in both directions");

    start(rig.queue, "produce", buffer, 1);
    read_after(other, buffer, NULL);
    wait_for(start(other, "consume", NULL, 1));
    use_pipe(true);
    check_race("kernel produce", "read buffer");
}

TEST_ONCE(commands_on_an_image_race_only_where_their_regions_meet) {
    open_checked();
    cl_mem image = plane(&rig, (cl_image_format){CL_R, CL_SIGNED_INT32}, 4, 4, host);
    const char *source = "kernel void column(write_only image2d_t image) { write_imagei(image, (int2)(1, get_global_id(0)), 1); }";
    program = rig_build(&rig, source, NULL);
    start(rig.queue, "column", image, 4);
    CHECK_CL(clEnqueueFillImage(other, image, host, XYZ(2, 0, 0), XYZ(2, 4, 1), NO_EVENTS));
    check_none("beside the column");
    start(rig.queue, "column", image, 4);
    CHECK_CL(clEnqueueReadImage(other, image, CL_TRUE, XYZ(0, 2, 0), XYZ(2, 1, 1), 0, 0, host, NO_EVENTS));
    check_race("wrote image", "read image");
}
