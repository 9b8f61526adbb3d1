/* Buffers: transfers, sub-buffers, maps, host pointers, refusals and lifetimes. */
#include "memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { WORDS = 1024, BYTES = WORDS * sizeof(cl_uint) };

TEST(transfers_of_any_size_and_alignment_match_a_model) {
    enum { SIZE = 600 * KIB + 13 };
    struct rig rig = rig_open();
    static unsigned char model[2][SIZE], noise[SIZE + 64], found[SIZE + 64];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof noise; i++) noise[i] = (unsigned char)next_random(&seed);
    cl_mem buffers[2] = {rig_buffer(&rig, SIZE, model[0]), rig_buffer(&rig, SIZE, model[1])};
    for (int step = 0; step < 200; step++) {
        size_t size = 1 + next_random(&seed) % (step % 8 ? 300 : SIZE), skew = next_random(&seed) % 64;
        size_t to = next_random(&seed) % (SIZE - size + 1), from = next_random(&seed) % (SIZE - size + 1);
        size_t one = next_random(&seed) % 2, pattern = (size_t)1 << next_random(&seed) % 8;
        switch (next_random(&seed) % 4) {
        case 0:
            CHECK_CL(clEnqueueWriteBuffer(rig.queue, buffers[one], CL_FALSE, to, size, noise + skew, NO_EVENTS));
            memcpy(model[one] + to, noise + skew, size);
            break;
        case 1:
            CHECK_CL(clEnqueueCopyBuffer(rig.queue, buffers[!one], buffers[one], from, to, size, NO_EVENTS));
            memcpy(model[one] + to, model[!one] + from, size);
            break;
        case 2:
            to -= to % pattern, size -= size % pattern;
            CHECK_CL(clEnqueueFillBuffer(rig.queue, buffers[one], noise + skew, pattern, to, size, NO_EVENTS));
            for (size_t i = 0; i < size; i += pattern) memcpy(model[one] + to + i, noise + skew, pattern);
            break;
        default:
            CHECK_CL(clEnqueueReadBuffer(rig.queue, buffers[one], CL_TRUE, from, size, found + skew, NO_EVENTS));
            CHECK(!memcmp(found + skew, model[one] + from, size));
        }
    }
    for (int one = 0; one < 2; one++) {
        rig_read(&rig, buffers[one], SIZE, found);
        CHECK(!memcmp(found, model[one], SIZE));
    }
}

TEST(rectangles_touch_only_their_rows) {
    struct rig rig = rig_open();
    unsigned char source[3][4][5], model[4][8][16] = {0}, found[4][8][16], packed[2][3][4];
    for (size_t i = 0; i < sizeof source; i++) ((unsigned char *)source)[i] = (unsigned char)(i + 1);
    cl_mem buffer = rig_buffer(&rig, sizeof model, model);
    const size_t region[] = {4, 3, 2}, inner[] = {1, 1, 1}, left[] = {2, 3, 1}, right[] = {6, 3, 1}, zero[3] = {0};
    CHECK_CL(clEnqueueWriteBufferRect(rig.queue, buffer, CL_FALSE, left, inner, region, 16, 128, 5, 20, source, NO_EVENTS));
    /* The rows of the two sides interleave, and do not overlap. */
    CHECK_CL(clEnqueueCopyBufferRect(rig.queue, buffer, buffer, left, right, region, 16, 128, 16, 128, NO_EVENTS));
    CHECK_CL(clEnqueueReadBufferRect(rig.queue, buffer, CL_TRUE, right, zero, region, 16, 128, 0, 0, packed, NO_EVENTS));
    for (int z = 0; z < 2; z++)
        for (int y = 0; y < 3; y++)
            for (int x = 0; x < 4; x++) {
                model[1 + z][3 + y][2 + x] = model[1 + z][3 + y][6 + x] = source[1 + z][1 + y][1 + x];
                CHECK_EQ(packed[z][y][x], source[1 + z][1 + y][1 + x]);
            }
    rig_read(&rig, buffer, sizeof found, found);
    CHECK(!memcmp(found, model, sizeof model));
    CHECK_ERR(clEnqueueCopyBufferRect(rig.queue, buffer, buffer, left, (size_t[]){5, 4, 1}, region, 16, 128, 16, 128, NO_EVENTS),
              CL_MEM_COPY_OVERLAP);
}

TEST(sub_buffers_alias_their_parent) {
    struct rig rig = rig_open();
    cl_kernel add = memory_kernel(&rig, "add");
    cl_mem parent = rig_buffer(&rig, 2 * BYTES, ramp(2 * WORDS, 0));
    cl_mem low = part_of(parent, 0, BYTES), high = part_of(parent, BYTES, BYTES);
    add_to(&rig, add, low, WORDS, 5);
    add_to(&rig, add, parent, 2 * WORDS, 10);
    add_to(&rig, add, high, WORDS, 5);
    CHECK_BUFFER(&rig, parent, 2 * WORDS, 15);
    CHECK_EQ(kernel_address(&rig, high) - kernel_address(&rig, parent), BYTES);
    CHECK_EQ(buffer_info(high, CL_MEM_ASSOCIATED_MEMOBJECT), parent);
    CHECK_EQ(buffer_info(high, CL_MEM_OFFSET), BYTES);
    CHECK_ERR(clEnqueueCopyBuffer(rig.queue, parent, high, BYTES - 4, 0, 8, NO_EVENTS), CL_MEM_COPY_OVERLAP);

    CHECK_CL(clEnqueueWriteBuffer(rig.queue, parent, CL_TRUE, BYTES, BYTES, ramp(WORDS, 7), NO_EVENTS));
    CHECK_CL(clReleaseMemObject(parent));
    CHECK_BUFFER(&rig, high, WORDS, 7);
}

TEST(maps_show_and_keep_changes) {
    struct rig rig = rig_open();
    cl_kernel add = memory_kernel(&rig, "add");
    cl_mem buffer = rig_buffer(&rig, BYTES, NULL);
    cl_uint *words = map(&rig, buffer, CL_MAP_WRITE_INVALIDATE_REGION, 0, BYTES);
    memcpy(words, ramp(WORDS, 0), BYTES);
    unmap(&rig, buffer, words);
    add_to(&rig, add, buffer, WORDS, 1);

    cl_uint *low = map(&rig, buffer, CL_MAP_READ | CL_MAP_WRITE, 0, BYTES / 2);
    cl_uint *high = map(&rig, buffer, CL_MAP_WRITE, BYTES / 2, BYTES / 2);
    CHECK_EQ(buffer_info(buffer, CL_MEM_MAP_COUNT), 2);
    CHECK_RAMP(high, WORDS / 2, 1 + WORDS / 2);
    for (int i = 0; i < WORDS / 2; i++) low[i]++, high[i]++;
    CHECK_ERR(clEnqueueUnmapMemObject(rig.queue, buffer, low + 1, NO_EVENTS), CL_INVALID_VALUE);
    CHECK_ERR(clEnqueueUnmapMemObject(rig.queue, buffer, low, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
    unmap(&rig, buffer, low);
    unmap(&rig, buffer, high);
    CHECK_EQ(buffer_info(buffer, CL_MEM_MAP_COUNT), 0);
    add_to(&rig, add, buffer, WORDS, 1);
    CHECK_BUFFER(&rig, buffer, WORDS, 3);
}

TEST(host_pointers_work_at_any_alignment) {
    struct rig rig = rig_open();
    cl_kernel add = memory_kernel(&rig, "add");
    for (size_t skew = 0; skew < 70; skew += 23) {
        char *host = (char *)malloc(BYTES + skew) + skew;
        memcpy(host, ramp(WORDS, 0), BYTES);
        cl_mem buffer = buffer_with(&rig, NULL, CL_MEM_USE_HOST_PTR, BYTES, host);
        add_to(&rig, add, buffer, WORDS, 1);
        CHECK_EQ(map(&rig, buffer, CL_MAP_READ | CL_MAP_WRITE, 0, BYTES), host);
        CHECK(!memcmp(host, ramp(WORDS, 1), BYTES));
        memcpy(host, ramp(WORDS, 50), BYTES);
        unmap(&rig, buffer, host);
        add_to(&rig, add, buffer, WORDS, 1);
        CHECK_EQ(map(&rig, part_of(buffer, KIB, KIB), CL_MAP_READ, 8, 8), host + KIB + 8);
        rig_read(&rig, buffer, BYTES, host);
        CHECK(!memcmp(host, ramp(WORDS, 51), BYTES));
    }
}

TEST(one_kernel_feeds_the_next_with_no_trip_through_the_host) {
    struct rig rig = rig_open();
    cl_kernel add = memory_kernel(&rig, "add"), sum = memory_kernel(&rig, "sum");
    cl_uint *host = ramp(WORDS, 0), found[WORDS];
    cl_mem middle = buffer_with(&rig, NULL, CL_MEM_USE_HOST_PTR, BYTES, host), out = rig_buffer(&rig, BYTES, NULL);
    add_to(&rig, add, middle, WORDS, 3);
    SET_ARG(sum, 0, out);
    SET_ARG(sum, 1, middle);
    SET_ARG(sum, 2, middle);
    rig_launch(&rig, sum, WORDS, 0);
    rig_read(&rig, out, BYTES, found);
    CHECK_EQ(found[WORDS - 1], 2 * (WORDS + 2));
    CHECK_RAMP(host, WORDS, 0);
}

TEST_ONCE(host_visible_buffers_map_with_no_copy) {
    struct rig rig = rig_open();
    cl_uint *svm = clSVMAlloc(rig.context, 0, 2 * BYTES, 0);
    cl_uint *usm = EXT(clHostMemAllocINTEL)(rig.context, NULL, BYTES, 0, NULL);
    cl_mem buffers[] = {buffer_with(&rig, NULL, CL_MEM_ALLOC_HOST_PTR, BYTES, NULL),
                        buffer_with(&rig, NULL, CL_MEM_USE_HOST_PTR, BYTES, svm + WORDS),
                        buffer_with(&rig, NULL, CL_MEM_USE_HOST_PTR, BYTES, usm)};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        cl_ulong address = kernel_address(&rig, buffers[i]);
        CHECK_EQ(map(&rig, buffers[i], CL_MAP_READ, 0, BYTES), address);
        CHECK_EQ(buffer_info(buffers[i], CL_MEM_USES_SVM_POINTER), i == 1);
    }
    CHECK_EQ(*(cl_ulong *)usm, usm);
    CHECK_ERR(buffer_refusal(&rig, NULL, CL_MEM_USE_HOST_PTR, BYTES + 1, svm + WORDS), CL_INVALID_BUFFER_SIZE);
}

TEST(buffers_in_host_memory_work_on_every_board) {
    struct rig rig = rig_open();
    cl_mem buffer = buffer_with(&rig, NULL, CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR, BYTES, ramp(WORDS, 0));
    add_to(&rig, memory_kernel(&rig, "add"), buffer, WORDS, 9);
    cl_uint *words = map(&rig, buffer, CL_MAP_READ, 0, BYTES);
    CHECK_RAMP(words, WORDS, 9);
    CHECK_EQ(buffer_info(buffer, CL_MEM_HOST_PTR), NULL);
}

TEST(a_device_address_is_stable_and_can_be_followed) {
    struct rig rig = rig_open();
    const cl_mem_properties addressed[] = {CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE, 0};
    cl_mem tail = buffer_with(&rig, addressed, CL_MEM_COPY_HOST_PTR, sizeof(struct node), &(struct node){NULL, 30});
    cl_mem head = buffer_with(&rig, addressed, 0, 2 * KIB, NULL), total = rig_buffer(&rig, sizeof(cl_ulong), NULL);
    cl_ulong next = buffer_info(tail, CL_MEM_DEVICE_ADDRESS_EXT), first = buffer_info(head, CL_MEM_DEVICE_ADDRESS_EXT), sum;
    CHECK_EQ(kernel_address(&rig, head), first);
    CHECK_EQ(buffer_info(part_of(head, KIB, KIB), CL_MEM_DEVICE_ADDRESS_EXT), first + KIB);
    CHECK_CL(clEnqueueWriteBuffer(rig.queue, head, CL_TRUE, 64, sizeof(struct node), &(struct node){(void *)next, 12}, NO_EVENTS));
    CHECK_CL(clEnqueueMigrateMemObjects(rig.queue, 1, &tail, CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS));

    cl_kernel walk = memory_kernel(&rig, "walk");
    CHECK_CL(EXT(clSetKernelArgDevicePointerEXT)(walk, 0, first + 64));
    CHECK_CL(clSetKernelExecInfo(walk, CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, sizeof next, &next));
    SET_ARG(walk, 1, total);
    rig_launch(&rig, walk, 1, 0);
    rig_read(&rig, total, sizeof sum, &sum);
    CHECK_EQ(sum, 42);
    CHECK_EQ(((struct node *)map(&rig, tail, CL_MAP_READ, 0, sizeof(struct node)))->value, 31);
    CHECK_ERR(clGetMemObjectInfo(total, CL_MEM_DEVICE_ADDRESS_EXT, sizeof sum, &sum, NULL), CL_INVALID_OPERATION);
}

TEST_ONCE(bad_buffers_are_refused) {
    struct rig rig = rig_open();
    char host[16];
    CHECK_ERR(buffer_refusal(&rig, NULL, 0, 0, NULL), CL_INVALID_BUFFER_SIZE);
    CHECK_ERR(buffer_refusal(&rig, NULL, 0, SIZE_MAX, NULL), CL_INVALID_BUFFER_SIZE);
    CHECK_ERR(buffer_refusal(&rig, NULL, 0, device_number(&rig, CL_DEVICE_MAX_MEM_ALLOC_SIZE) + 1, NULL), CL_INVALID_BUFFER_SIZE);
    CHECK_ERR(buffer_refusal(&rig, NULL, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 16, NULL), CL_INVALID_VALUE);
    CHECK_ERR(buffer_refusal(&rig, NULL, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 16, host), CL_INVALID_VALUE);
    CHECK_ERR(buffer_refusal(&rig, NULL, 1 << 30, 16, NULL), CL_INVALID_VALUE);
    CHECK_ERR(buffer_refusal(&rig, NULL, CL_MEM_USE_HOST_PTR, 16, NULL), CL_INVALID_HOST_PTR);
    CHECK_ERR(buffer_refusal(&rig, NULL, 0, 16, host), CL_INVALID_HOST_PTR);
    CHECK_ERR(buffer_refusal(&rig, AT(2), 0, 16, NULL), CL_INVALID_PROPERTY);
    CHECK_CONTAINS(last_message(), "no buffer location 2: it has 0 (DDR), 1 (HBM)");
    CHECK_ERR(buffer_refusal(&rig, AT(1ull << 32), 0, 16, NULL), CL_INVALID_PROPERTY);

    const cl_mem_properties unknown[] = {0x7777, 1, 0}, twice[] = {CL_MEM_CHANNEL_INTEL, 1, CL_MEM_CHANNEL_INTEL, 1, 0};
    cl_int error;
    CHECK_ERR(buffer_refusal(&rig, unknown, 0, 16, NULL), CL_INVALID_PROPERTY);
    CHECK_ERR(buffer_refusal(&rig, twice, 0, 16, NULL), CL_INVALID_PROPERTY);
    EXT(clCreateBufferWithPropertiesINTEL)(rig.context, unknown, 0, 16, NULL, &error);
    CHECK_ERR(error, CL_INVALID_VALUE);
    EXT(clCreateBufferWithPropertiesINTEL)(rig.context, AT(2), 0, 16, NULL, &error);
    CHECK_ERR(error, CL_INVALID_PROPERTY);

    cl_mem parent = buffer_with(&rig, NULL, CL_MEM_READ_ONLY, BYTES, NULL);
    const struct { cl_mem parent; cl_mem_flags flags; cl_buffer_region region; cl_int code; } parts[] = {
        {parent, 0, {4, 4}, CL_MISALIGNED_SUB_BUFFER_OFFSET}, {parent, 0, {KIB, 0}, CL_INVALID_BUFFER_SIZE},
        {parent, 0, {KIB, BYTES}, CL_INVALID_VALUE},          {parent, 0, {KIB, -(size_t)KIB}, CL_INVALID_VALUE},
        {parent, CL_MEM_READ_WRITE, {0, 4}, CL_INVALID_VALUE}, {part_of(parent, 0, KIB), 0, {0, 4}, CL_INVALID_MEM_OBJECT},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        CHECK(!clCreateSubBuffer(parts[i].parent, parts[i].flags, CL_BUFFER_CREATE_TYPE_REGION, &parts[i].region, &error));
        CHECK_ERR(error, parts[i].code);
    }
}

TEST_ONCE(bad_transfers_are_refused_and_change_nothing) {
    struct rig rig = rig_open(), other = rig_open();
    cl_mem buffer = rig_buffer(&rig, BYTES, ramp(WORDS, 0)), spare = rig_buffer(&rig, BYTES, NULL);
    static char host[BYTES];
    cl_int error;
    const size_t ranges[][2] = {{BYTES - 4, 8}, {SIZE_MAX - 3, 8}, {8, SIZE_MAX - 3}, {SIZE_MAX, SIZE_MAX}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        size_t offset = ranges[i][0], size = ranges[i][1];
        CHECK_ERR(clEnqueueWriteBuffer(rig.queue, buffer, CL_TRUE, offset, size, host, NO_EVENTS), CL_INVALID_VALUE);
        CHECK_ERR(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, offset, size, host, NO_EVENTS), CL_INVALID_VALUE);
        CHECK_ERR(clEnqueueCopyBuffer(rig.queue, spare, buffer, 0, offset, size, NO_EVENTS), CL_INVALID_VALUE);
        CHECK_ERR(clEnqueueFillBuffer(rig.queue, buffer, host, 1, offset, size, NO_EVENTS), CL_INVALID_VALUE);
        CHECK(!clEnqueueMapBuffer(rig.queue, buffer, CL_TRUE, CL_MAP_WRITE, offset, size, NO_EVENTS, &error));
        CHECK_ERR(error, CL_INVALID_VALUE);
    }
    const size_t zero[3] = {0}, far[] = {0, 0, (size_t)1 << 60}, region[] = {4, 4, 1};
    CHECK_ERR(clEnqueueWriteBufferRect(rig.queue, buffer, CL_TRUE, far, zero, region, 0, 0, 0, 0, host, NO_EVENTS), CL_INVALID_VALUE);
    CHECK_ERR(clEnqueueWriteBufferRect(rig.queue, buffer, CL_TRUE, zero, far, region, 0, 0, 0, 0, host, NO_EVENTS), CL_INVALID_VALUE);
    CHECK_ERR(clEnqueueWriteBufferRect(rig.queue, buffer, CL_TRUE, zero, zero, region, 3, 0, 0, 0, host, NO_EVENTS), CL_INVALID_VALUE);
    CHECK_ERR(clEnqueueFillBuffer(rig.queue, buffer, host, 3, 0, 12, NO_EVENTS), CL_INVALID_VALUE);
    CHECK_ERR(clEnqueueFillBuffer(rig.queue, buffer, host, 8, 4, 8, NO_EVENTS), CL_INVALID_VALUE);
    CHECK_ERR(clEnqueueWriteBuffer(rig.queue, buffer, CL_TRUE, 0, 4, NULL, NO_EVENTS), CL_INVALID_VALUE);
    CHECK_ERR(clEnqueueWriteBuffer(other.queue, buffer, CL_TRUE, 0, 4, host, NO_EVENTS), CL_INVALID_CONTEXT);
    CHECK_ERR(clEnqueueWriteBuffer(rig.queue, (cl_mem)rig.queue, CL_TRUE, 0, 4, host, NO_EVENTS), CL_INVALID_MEM_OBJECT);
    CHECK_BUFFER(&rig, buffer, WORDS, 0);

    cl_mem read_only = buffer_with(&rig, NULL, CL_MEM_HOST_READ_ONLY, BYTES, NULL);
    CHECK_ERR(clEnqueueWriteBuffer(rig.queue, part_of(read_only, 0, 4), CL_TRUE, 0, 4, host, NO_EVENTS), CL_INVALID_OPERATION);
    CHECK(!clEnqueueMapBuffer(rig.queue, read_only, CL_TRUE, CL_MAP_WRITE, 0, 4, NO_EVENTS, &error));
    CHECK_ERR(error, CL_INVALID_OPERATION);
}

static atomic_int destroyed;

static void CL_CALLBACK note_destruction(cl_mem buffer, void *digit) {
    (void)buffer;
    destroyed = 10 * destroyed + (int)(intptr_t)digit;
}

static void *release_elsewhere(void *buffer) {
    CHECK_CL(clReleaseMemObject(buffer));
    return NULL;
}

static void CL_CALLBACK release_in_callback(cl_mem gone, void *buffer) {
    (void)gone;
    release_elsewhere(buffer);
}

TEST(released_buffers_last_until_their_commands_end) {
    struct rig rig = rig_open();
    cl_kernel add = memory_kernel(&rig, "add");
    cl_uint found[WORDS];
    cl_mem first = rig_buffer(&rig, BYTES, ramp(WORDS, 0)), second = rig_buffer(&rig, BYTES, NULL);
    cl_mem part = part_of(first, 0, BYTES);
    CHECK_CL(clSetMemObjectDestructorCallback(first, release_in_callback, second));
    CHECK_CL(clSetMemObjectDestructorCallback(first, note_destruction, (void *)2));
    CHECK_CL(clSetMemObjectDestructorCallback(first, note_destruction, (void *)1));
    CHECK_CL(clSetMemObjectDestructorCallback(second, note_destruction, (void *)3));
    cl_event gate = user_event(&rig), done;
    CHECK_CL(clEnqueueBarrierWithWaitList(rig.queue, 1, &gate, NULL));
    add_to(&rig, add, part, WORDS, 4);
    CHECK_CL(clEnqueueCopyBuffer(rig.queue, first, second, 0, 0, BYTES, NO_EVENTS));
    CHECK_CL(clEnqueueReadBuffer(rig.queue, second, CL_FALSE, 0, BYTES, found, 0, NULL, &done));

    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, release_elsewhere, first), 0);
    CHECK_EQ(pthread_join(thread, NULL), 0);
    CHECK_CL(clReleaseMemObject(part));
    CHECK_CL(clReleaseContext(rig.context));
    CHECK_EQ(destroyed, 0);
    CHECK_CL(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK_CL(clWaitForEvents(1, &done));
    CHECK_RAMP(found, WORDS, 4);
    /* The kernel still has the sub-buffer as its argument, which must not keep it. */
    while (destroyed != 123) usleep(1000);
}

static struct rig late_rig;

static void CL_CALLBACK wait_in_destructor(cl_mem buffer, void *unused) {
    CHECK_CL(clFinish(late_rig.queue));
    note_destruction(buffer, unused);
}

TEST_ONCE(a_destructor_may_wait_for_the_command_that_let_its_buffer_go) {
    late_rig = rig_open();
    cl_kernel add = memory_kernel(&late_rig, "add");
    for (int launches = 0; launches < 2; launches++) {
        cl_mem buffer = rig_buffer(&late_rig, BYTES, NULL);
        cl_event gate = user_event(&late_rig);
        destroyed = 0;
        CHECK_CL(clSetMemObjectDestructorCallback(buffer, wait_in_destructor, (void *)1));
        CHECK_CL(clEnqueueFillBuffer(late_rig.queue, buffer, "x", 1, 0, BYTES, 1, &gate, NULL));
        if (launches) add_to(&late_rig, add, buffer, WORDS, 1);
        CHECK_CL(clReleaseMemObject(buffer));
        CHECK_CL(clSetUserEventStatus(gate, CL_COMPLETE));
        CHECK_CL(clFinish(late_rig.queue));
        while (!destroyed) usleep(1000);
    }
}

static cl_mem late_buffer;

static void release_at_exit(void) {
    CHECK_BUFFER(&late_rig, late_buffer, WORDS, 1);
    rig_close(&late_rig);
    CHECK_CL(clReleaseMemObject(late_buffer));
}

static void exit_with_work_in_flight(void) {
    atexit(release_at_exit);
    late_rig = rig_open();
    late_buffer = rig_buffer(&late_rig, BYTES, ramp(WORDS, 0));
    add_to(&late_rig, memory_kernel(&late_rig, "add"), late_buffer, WORDS, 1);
    exit(0);
}

TEST_ONCE(buffers_can_be_used_and_released_at_exit) { CHECK_EQ(run_forked(exit_with_work_in_flight).status, 0); }
