/* Where buffers live: locations, banks, eviction, large buffers and several boards. */
#include "memory.h"

#include <pthread.h>

enum { WORDS = MIB / sizeof(cl_uint) };

static cl_ulong location_of(cl_mem buffer) { return buffer_info(buffer, CL_MEM_ALLOC_BUFFER_LOCATION_INTEL); }

static struct rig small_rig(void) {
    use_board(SMALL_BOARD);
    return rig_open();
}

TEST_ONCE(a_full_memory_refuses_and_never_spills) {
    struct rig rig = small_rig();
    cl_mem whole = buffer_with(&rig, AT(HBM), 0, 2 * MIB, NULL);
    CHECK_EQ(location_of(whole), HBM);
    CHECK_ERR(buffer_refusal(&rig, AT(HBM), 0, 1, NULL), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    CHECK_CONTAINS(last_message(), "memory HBM");
    CHECK_EQ(location_of(buffer_with(&rig, AT(DDR), 0, 3 * MIB, NULL)), DDR);

    /* Neither a plain argument nor a migration takes it elsewhere. */
    add_to(&rig, memory_kernel(&rig, "add"), whole, 1, 1);
    CHECK_CL(clEnqueueMigrateMemObjects(rig.queue, 1, &whole, CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS));
    CHECK_CL(clFinish(rig.queue));
    CHECK_ERR(buffer_refusal(&rig, AT(HBM), 0, 1, NULL), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    CHECK_CL(clReleaseMemObject(whole));
    buffer_with(&rig, AT(HBM), 0, 2 * MIB, NULL);
}

TEST_ONCE(locations_are_ids_where_memories_have_them) {
    use_board("[[memory]]\nname = \"DDR\"\nsize = \"4 MiB\"\nid = 7\n[[memory]]\nname = \"HBM\"\nsize = \"1 MiB\"\nid = 3\n");
    struct rig rig = rig_open();
    CHECK_EQ(location_of(rig_buffer(&rig, 4, NULL)), 7);
    CHECK_EQ(location_of(buffer_with(&rig, AT(3), 0, MIB, NULL)), 3);
    CHECK_ERR(buffer_refusal(&rig, AT(1), 0, 4, NULL), CL_INVALID_PROPERTY);
}

TEST_ONCE(a_buffer_follows_the_location_of_its_argument) {
    struct rig rig = small_rig();
    cl_kernel in_hbm = located_kernel(&rig, "add_in_hbm"), in_ddr = located_kernel(&rig, "add_in_ddr");
    cl_mem buffers[] = {rig_buffer(&rig, MIB, ramp(WORDS, 0)),
                        buffer_with(&rig, AT(DDR), CL_MEM_COPY_HOST_PTR, MIB, ramp(WORDS, 0)),
                        buffer_with(&rig, NULL, CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR, MIB, ramp(WORDS, 0))};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        add_to(&rig, in_hbm, buffers[i], WORDS, 1);
        CHECK_CL(clFinish(rig.queue));
        CHECK_EQ(location_of(buffers[i]), HBM);
        add_to(&rig, in_ddr, buffers[i], WORDS, 2);
        CHECK_BUFFER(&rig, buffers[i], WORDS, 3);
        CHECK_EQ(location_of(buffers[i]), DDR);
    }
    CHECK_CL(clReleaseMemObject(buffer_with(&rig, AT(HBM), 0, 2 * MIB, NULL)));

    cl_kernel cross = located_kernel(&rig, "cross"), clash = located_kernel(&rig, "clash");
    for (cl_uint index = 0; index < 2; index++) {
        SET_ARG(cross, index, buffers[0]);
        SET_ARG(clash, index, buffers[0]);
    }
    for (int round = 0; round < 3; round++) rig_launch(&rig, cross, 1, 0);
    CHECK_BUFFER(&rig, buffers[0], 1, 6);
    CHECK(outcome_of(&rig, clash) < 0);
    CHECK_CONTAINS(last_message(), "two arguments that write different memories");
}

TEST_ONCE(a_bank_says_where_a_buffer_starts) {
    struct rig rig = small_rig();
    cl_ulong first = kernel_address(&rig, buffer_with(&rig, NULL, CL_CHANNEL_1_INTELFPGA, KIB, NULL));
    CHECK_EQ(kernel_address(&rig, buffer_with(&rig, NULL, CL_CHANNEL_3_INTELFPGA, KIB, NULL)) - first, 2 * MIB);
    CHECK_EQ(kernel_address(&rig, buffer_with(&rig, (cl_mem_properties[]){CL_MEM_CHANNEL_INTEL, 4, 0}, 0, KIB, NULL)) - first, 3 * MIB);
    CHECK(!*last_message());
    CHECK_EQ(kernel_address(&rig, buffer_with(&rig, NULL, CL_CHANNEL_6_INTELFPGA, KIB, NULL)) - first, MIB);
    CHECK_CONTAINS(last_message(), "there is no bank 6: memory DDR");
}

TEST_ONCE(the_least_recently_used_buffer_moves_out) {
    struct rig rig = small_rig();
    cl_mem buffers[5];
    cl_ulong addresses[5];
    for (int i = 0; i < 5; i++) buffers[i] = rig_buffer(&rig, MIB, NULL);
    for (int i = 0; i < 4; i++) addresses[i] = kernel_address(&rig, buffers[i]);
    kernel_address(&rig, buffers[0]);
    CHECK_EQ(kernel_address(&rig, buffers[4]), addresses[1]);
    rig_read(&rig, buffers[1], sizeof addresses[4], &addresses[4]);
    CHECK_EQ(addresses[4], addresses[1]);
    CHECK_EQ(kernel_address(&rig, buffers[2]), addresses[2]);
    CHECK_EQ(kernel_address(&rig, buffers[1]), addresses[3]);
}

TEST_ONCE(located_buffers_and_usm_push_others_out_and_stay) {
    struct rig rig = small_rig();
    cl_kernel add = memory_kernel(&rig, "add");
    cl_mem loose = rig_buffer(&rig, 3 * MIB, ramp(3 * WORDS, 0));
    CHECK(EXT(clDeviceMemAllocINTEL)(rig.context, rig.device, NULL, MIB, 0, NULL));
    cl_mem located = buffer_with(&rig, AT(DDR), 0, 2 * MIB, NULL);
    CHECK_BUFFER(&rig, loose, 3 * WORDS, 0);
    SET_ARG(add, 0, loose);
    SET_ARG(add, 1, (cl_uint){1});
    CHECK_ERR(outcome_of(&rig, add), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    CHECK_CL(clReleaseMemObject(located));
    add_to(&rig, add, loose, 3 * WORDS, 1);
    CHECK_BUFFER(&rig, loose, 3 * WORDS, 1);
}

static void fill_the_board_with_one_launch(void) {
    struct rig rig = small_rig();
    cl_kernel sum = memory_kernel(&rig, "sum");
    cl_mem middle = buffer_with(&rig, NULL, CL_CHANNEL_2_INTELFPGA | CL_MEM_COPY_HOST_PTR, MIB, ramp(WORDS, 0));
    cl_mem large = rig_buffer(&rig, 3 * MIB, NULL);
    cl_uint found[4];
    SET_ARG(sum, 0, large);
    SET_ARG(sum, 1, middle);
    SET_ARG(sum, 2, middle);
    rig_launch(&rig, sum, WORDS, 0);
    rig_read(&rig, large, sizeof found, found);
    CHECK_EQ(found[3], 6);
}

TEST_ONCE(a_launch_repacks_its_own_buffers_to_fit) { fill_the_board_with_one_launch(); }

TEST_ONCE(a_launch_repacks_without_the_red_zones_of_the_checks) {
    setenv("FABRICL_CHECK", "bounds", 1);
    fill_the_board_with_one_launch();
}

enum { CHURNED = 3, CHURNED_WORDS = 3 * WORDS / 2, ROUNDS = 8 };

struct churner {
    struct rig rig;
    cl_kernel add;
};

/* Two of these buffers fit on the board at once, and each thread has three. */
static void *churn(void *argument) {
    struct churner *churner = argument;
    cl_mem buffers[CHURNED];
    for (cl_uint i = 0; i < CHURNED; i++) buffers[i] = rig_buffer(&churner->rig, 4 * CHURNED_WORDS, ramp(CHURNED_WORDS, 100 * i));
    for (int step = 0; step < ROUNDS * CHURNED; step++) add_to(&churner->rig, churner->add, buffers[step % CHURNED], CHURNED_WORDS, 1);
    for (cl_uint i = 0; i < CHURNED; i++) CHECK_BUFFER(&churner->rig, buffers[i], CHURNED_WORDS, 100 * i + ROUNDS);
    return NULL;
}

TEST_ONCE(buffers_together_exceed_the_board_on_several_threads) {
    struct rig rig = small_rig();
    struct churner churners[3];
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) {
        churners[i] = (struct churner){rig, memory_kernel(&rig, "add")};
        churners[i].rig.queue = rig_queue(&rig, 0);
    }
    for (int i = 0; i < 3; i++) CHECK_EQ(pthread_create(&threads[i], NULL, churn, &churners[i]), 0);
    for (int i = 0; i < 3; i++) CHECK_EQ(pthread_join(threads[i], NULL), 0);
}

static size_t resident_mebibytes(void) {
    size_t size, resident;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fscanf(file, "%zu %zu", &size, &resident) == 2);
    fclose(file);
    return resident / 256;
}

TEST_ONCE(huge_buffers_cost_only_what_is_touched) {
    struct rig rig = rig_open();
    cl_kernel poke = memory_kernel(&rig, "poke");
    size_t before = resident_mebibytes();
    const size_t sizes[] = {3 * GIB, 4 * GIB + MIB, device_number(&rig, CL_DEVICE_MAX_MEM_ALLOC_SIZE)};
    CHECK_EQ(sizes[2], 16 * GIB);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        cl_mem buffer = rig_buffer(&rig, sizes[i], NULL), end = part_of(buffer, sizes[i] - KIB, KIB);
        cl_ulong last = sizes[i] / 4 - 1;
        cl_uint found[2];
        CHECK_CL(clEnqueueFillBuffer(rig.queue, buffer, &(cl_uint){6}, 4, sizes[i] - KIB, KIB, NO_EVENTS));
        SET_ARG(poke, 0, buffer);
        SET_ARG(poke, 1, last);
        SET_ARG(poke, 2, (cl_uint){7});
        rig_launch(&rig, poke, 1, 0);
        CHECK_CL(clEnqueueReadBuffer(rig.queue, end, CL_TRUE, KIB - 8, 8, found, NO_EVENTS));
        CHECK_RAMP(found, 2, 6);
        cl_uint *mapped = map(&rig, buffer, CL_MAP_READ, sizes[i] - 8, 8);
        CHECK_RAMP(mapped, 2, 6);
        CHECK(resident_mebibytes() < before + 32);
        unmap(&rig, buffer, mapped);
        CHECK_CL(clFinish(rig.queue));
        CHECK_CL(clReleaseMemObject(end));
        CHECK_CL(clReleaseMemObject(buffer));
    }
}

/* The board makes such a buffer's pages real before the launch: inside the call, or else on a worker. */
TEST_ONCE(the_first_launch_over_a_large_buffer_keeps_what_was_in_it) {
    struct rig rig = rig_open();
    for (size_t size = 8 * MIB; size <= 20 * MIB; size += 12 * MIB) {
        cl_mem buffer = rig_buffer(&rig, size, NULL);
        cl_uint found[16];
        CHECK_CL(clEnqueueWriteBuffer(rig.queue, buffer, CL_TRUE, 3 * MIB, sizeof found, ramp(16, 1), NO_EVENTS));
        add_to(&rig, memory_kernel(&rig, "add"), buffer, WORDS * 4, 2);
        CHECK_CL(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 3 * MIB, sizeof found, found, NO_EVENTS));
        CHECK_RAMP(found, 16, 3);
    }
}

TEST_ONCE(eviction_moves_only_what_was_written) {
    struct rig rig = rig_open();
    size_t before = resident_mebibytes();
    cl_mem buffers[3];
    for (cl_uint i = 0; i < 3; i++) {
        buffers[i] = rig_buffer(&rig, 12 * GIB, NULL);
        CHECK_CL(clEnqueueWriteBuffer(rig.queue, buffers[i], CL_TRUE, 0, 64, ramp(16, i), NO_EVENTS));
    }
    for (cl_uint i = 0; i < 3; i++) CHECK_BUFFER(&rig, buffers[i], 16, i);
    CHECK(resident_mebibytes() < before + 32);
}

TEST_ONCE(a_buffer_has_no_standing_host_copy) {
    enum { SIZE = 48 * MIB };
    struct rig rig = rig_open();
    size_t before = resident_mebibytes();
    cl_mem buffer = rig_buffer(&rig, SIZE, NULL);
    CHECK_CL(clEnqueueFillBuffer(rig.queue, buffer, "x", 1, 0, SIZE, NO_EVENTS));
    char *bytes = map(&rig, buffer, CL_MAP_WRITE, 0, SIZE);
    CHECK_EQ(bytes[SIZE - 1], 'x');
    unmap(&rig, buffer, bytes);
    CHECK_CL(clFinish(rig.queue));
    CHECK(resident_mebibytes() < before + 48 + 16);
    CHECK_CL(clReleaseMemObject(buffer));
    CHECK(resident_mebibytes() < before + 16);
}

TEST(memory_survives_a_change_of_program) {
    struct rig rig = rig_open();
    cl_kernel add = memory_kernel(&rig, "add");
    cl_kernel other = kernel_of(rig_build(&rig, MEMORY_KERNELS, "-cl-std=CL3.0 -no-interleaving=default"), "add");
    cl_mem used = rig_buffer(&rig, 4 * KIB, ramp(KIB, 0)), idle = rig_buffer(&rig, 4 * KIB, ramp(KIB, 9));
    cl_uint *usm = EXT(clDeviceMemAllocINTEL)(rig.context, rig.device, NULL, 4 * KIB, 0, NULL), found[KIB];
    CHECK_CL(EXT(clEnqueueMemcpyINTEL)(rig.queue, CL_TRUE, usm, ramp(KIB, 5), sizeof found, NO_EVENTS));
    for (int round = 0; round < 4; round++) add_to(&rig, round % 2 ? add : other, used, KIB, 1);
    CHECK_BUFFER(&rig, used, KIB, 4);
    CHECK_BUFFER(&rig, idle, KIB, 9);
    CHECK_CL(EXT(clEnqueueMemcpyINTEL)(rig.queue, CL_TRUE, found, usm, sizeof found, NO_EVENTS));
    CHECK_RAMP(found, KIB, 5);
}

TEST_ONCE(a_buffer_follows_its_use_across_boards) {
    struct rig rigs[2];
    open_two_boards(rigs);
    cl_kernel add = memory_kernel(rigs, "add");
    cl_mem buffers[] = {rig_buffer(rigs, 3 * MIB, ramp(3 * WORDS, 0)),
                        buffer_with(rigs, AT(HBM), CL_MEM_COPY_HOST_PTR, 3 * MIB, ramp(3 * WORDS, 0)),
                        buffer_with(rigs, NULL, CL_MEM_USE_HOST_PTR, 3 * MIB, ramp(3 * WORDS, 0)),
                        buffer_with(rigs, NULL, CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR, 3 * MIB, ramp(3 * WORDS, 0))};
    SET_ARG(add, 1, (cl_uint){1});
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        cl_event last;
        SET_ARG(add, 0, buffers[i]);
        CHECK_CL(clEnqueueMigrateMemObjects(rigs[1].queue, 1, &buffers[i], 0, 0, NULL, &last));
        for (int step = 0; step < 4; step++)
            CHECK_CL(clEnqueueNDRangeKernel(rigs[step % 2].queue, add, 1, NULL, &(size_t){3 * WORDS}, NULL, 1, &(cl_event){last}, &last));
        CHECK_CL(clWaitForEvents(1, &last));
        CHECK_BUFFER(rigs, buffers[i], 3 * WORDS, 4);
    }
}

TEST_ONCE(boards_work_on_disjoint_sub_buffers_at_once) {
    struct rig rigs[2];
    open_two_boards(rigs);
    cl_program program = rig_build_file(rigs, "placement/meet.cl", "-cl-std=CL3.0");
    cl_kernel meet = kernel_of(program, "meet");
    cl_uint *arrived = clSVMAlloc(rigs->context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 4, 0);
    cl_mem whole = rig_buffer(rigs, 8 * KIB, ramp(2 * KIB, 0));
    cl_mem halves[] = {part_of(whole, 0, 4 * KIB), part_of(whole, 4 * KIB, 4 * KIB)};
    *arrived = 0;
    CHECK_CL(clSetKernelArgSVMPointer(meet, 1, arrived));
    for (cl_uint round = 1; round <= 2; round++) {
        SET_ARG(meet, 2, (cl_uint){2 * round});
        for (int board = 0; board < 2; board++) {
            SET_ARG(meet, 0, halves[(board + round) % 2]);
            rig_launch(&rigs[board], meet, 1, 0);
        }
        for (int board = 0; board < 2; board++) CHECK_CL(clFinish(rigs[board].queue));
        CHECK_BUFFER(rigs, whole, 2 * KIB, round);
    }
}

TEST_ONCE(each_board_has_a_location_of_its_own_to_fill) {
    struct rig rigs[2];
    use_board(SMALL_BOARD);
    open_two_boards(rigs);
    for (int board = 0; board < 2; board++) buffer_with(rigs, AT(HBM), 0, 2 * MIB, NULL);
    CHECK_ERR(buffer_refusal(rigs, AT(HBM), 0, 1, NULL), CL_MEM_OBJECT_ALLOCATION_FAILURE);
}
