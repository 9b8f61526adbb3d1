/* Shared virtual memory, and the check for host writes to it. */
#include "memory.h"

#include <sched.h>
#include <stdatomic.h>

enum { WORDS = 1024, BYTES = WORDS * sizeof(cl_uint) };

static void map_svm(const struct rig *rig, void *pointer, size_t size) {
    CHECK_CL(clEnqueueSVMMap(rig->queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, pointer, size, NO_EVENTS));
}

static void unmap_svm(const struct rig *rig, void *pointer) { CHECK_CL(clEnqueueSVMUnmap(rig->queue, pointer, NO_EVENTS)); }

/* Uses coarse-grained SVM in every legitimate way. */
static void use_coarse_svm(const struct rig *rig) {
    cl_kernel add = memory_kernel(rig, "add"), walk = memory_kernel(rig, "walk");
    cl_uint *words = clSVMAlloc(rig->context, 0, 2 * BYTES, 0), found[WORDS];
    struct node *nodes = clSVMAlloc(rig->context, CL_MEM_READ_WRITE, 2 * sizeof *nodes, 4096);
    struct node *far = clSVMAlloc(rig->context, 0, sizeof *far, 0);
    CHECK(words && far && nodes && (uintptr_t)nodes % 4096 == 0);

    map_svm(rig, words + WORDS, BYTES);
    memcpy(words + WORDS, ramp(WORDS, 0), BYTES);
    unmap_svm(rig, words + WORDS);
    CHECK_CL(clSetKernelArgSVMPointer(add, 0, words + WORDS));
    launch_add(rig, add, WORDS, 2);
    CHECK_CL(clEnqueueSVMMemcpy(rig->queue, CL_FALSE, words, words + WORDS, BYTES, NO_EVENTS));
    CHECK_CL(clEnqueueSVMMemFill(rig->queue, words + WORDS, &(cl_uint){9}, 4, BYTES, NO_EVENTS));
    CHECK_CL(clEnqueueSVMMigrateMem(rig->queue, 1, (const void *[]){words + 1}, NULL, 0, NO_EVENTS));
    CHECK_CL(clEnqueueSVMMemcpy(rig->queue, CL_TRUE, found, words, BYTES, NO_EVENTS));
    CHECK_RAMP(found, WORDS, 2);

    CHECK_CL(clEnqueueSVMMemcpy(rig->queue, CL_TRUE, far, &(struct node){NULL, 100}, sizeof *far, NO_EVENTS));
    map_svm(rig, nodes, 2 * sizeof *nodes);
    nodes[1] = (struct node){&nodes[0], 1};
    nodes[0] = (struct node){far, 10};
    unmap_svm(rig, nodes);
    CHECK_CL(clSetKernelArgSVMPointer(walk, 0, &nodes[1]));
    CHECK_CL(clSetKernelArgSVMPointer(walk, 1, words));
    CHECK_CL(clSetKernelExecInfo(walk, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof far, &far));
    rig_launch(rig, walk, 1, 0);
    map_svm(rig, words, 2 * BYTES);
    CHECK_EQ(words[0], 111);
    CHECK_EQ(words[2 * WORDS - 1], 9);
    unmap_svm(rig, words);
    CHECK_CL(clEnqueueSVMFree(rig->queue, 3, (void *[]){words, nodes, far}, NULL, NULL, NO_EVENTS));
    CHECK_CL(clFinish(rig->queue));
}

TEST(coarse_svm_shares_addresses_with_the_host) {
    struct rig rig = rig_open();
    if (!device_number(&rig, CL_DEVICE_SVM_CAPABILITIES)) SKIP("the board has no SVM");
    use_coarse_svm(&rig);
}

TEST(a_running_kernel_and_the_host_signal_each_other) {
    enum { ROUNDS = 10 };
    struct rig rig = rig_open();
    if (!(device_number(&rig, CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_ATOMICS)) SKIP("the board has no SVM atomics");
    cl_kernel answer = memory_kernel(&rig, "answer");
    atomic_uint *word = clSVMAlloc(rig.context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, sizeof *word, 0);
    *word = 0;
    CHECK_CL(clSetKernelArgSVMPointer(answer, 0, word));
    SET_ARG(answer, 1, (cl_uint){ROUNDS});
    rig_launch(&rig, answer, 1, 0);
    CHECK_CL(clFlush(rig.queue));
    for (unsigned round = 0; round < ROUNDS; round++) {
        CHECK_EQ(atomic_fetch_add(word, 1), 2 * round);
        while (*word != 2 * round + 2) sched_yield();
    }
    CHECK_CL(clFinish(rig.queue));
}

TEST_ONCE(a_board_can_offer_coarse_svm_only) {
    use_board("svm = \"coarse\"\n[usm]\nhost = false\nshared = false\n");
    struct rig rig = rig_open();
    CHECK_EQ(device_number(&rig, CL_DEVICE_SVM_CAPABILITIES), CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    CHECK(!clSVMAlloc(rig.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0));
    use_coarse_svm(&rig);
}

TEST_ONCE(a_board_can_offer_no_svm) {
    use_board("svm = \"none\"\n");
    struct rig rig = rig_open();
    char bytes[2] = {0};
    CHECK_EQ(device_number(&rig, CL_DEVICE_SVM_CAPABILITIES), 0);
    CHECK(!clSVMAlloc(rig.context, 0, 4, 0));
    CHECK_CONTAINS(last_message(), "no device of the context offers any SVM");
    CHECK_ERR(clEnqueueSVMMemcpy(rig.queue, CL_TRUE, bytes, bytes + 1, 1, NO_EVENTS), CL_INVALID_OPERATION);
}

static void CL_CALLBACK free_them(cl_command_queue queue, cl_uint count, void *pointers[], void *user) {
    struct rig *rig = user;
    CHECK(queue == rig->queue && count == 1);
    clSVMFree(rig->context, pointers[0]);
}

TEST_ONCE(bad_svm_calls_are_refused) {
    struct rig rig = rig_open();
    CHECK(!clSVMAlloc(rig.context, 0, 0, 0) && !clSVMAlloc(rig.context, 0, SIZE_MAX, 0) && !clSVMAlloc(rig.context, 0, 4, 3));
    CHECK(!clSVMAlloc(rig.context, CL_MEM_SVM_ATOMICS, 4, 0) && !clSVMAlloc(rig.context, CL_MEM_USE_HOST_PTR, 4, 0));
    char *svm = clSVMAlloc(rig.context, 0, 64, 0);
    CHECK_ERR(clEnqueueSVMMap(rig.queue, CL_TRUE, CL_MAP_READ, svm + 1, 64, NO_EVENTS), CL_INVALID_VALUE);
    CHECK_ERR(clEnqueueSVMMemcpy(rig.queue, CL_TRUE, svm + 8, svm, 16, NO_EVENTS), CL_MEM_COPY_OVERLAP);
    CHECK_ERR(clEnqueueSVMFree(rig.queue, 1, (void *[]){svm + 1}, NULL, NULL, NO_EVENTS), CL_INVALID_VALUE);
    CHECK_ERR(EXT(clMemFreeINTEL)(rig.context, svm), CL_INVALID_VALUE);
    CHECK_CL(clEnqueueSVMFree(rig.queue, 1, (void *[]){svm}, free_them, &rig, NO_EVENTS));
    CHECK_CL(clFinish(rig.queue));
    CHECK_ERR(clEnqueueSVMUnmap(rig.queue, svm, NO_EVENTS), CL_INVALID_VALUE);
}

static struct rig checked_rig(void) {
    setenv("FABRICL_CHECK", "1", 1);
    setenv("FABRICL_FINDINGS", "findings", 1);
    write_text("findings", "");
    return rig_open();
}

TEST_ONCE(checking_reports_a_host_write_to_unmapped_svm) {
    struct rig rig = checked_rig();
    use_coarse_svm(&rig);
    CHECK(!*read_file("findings", NULL));

    cl_kernel add = memory_kernel(&rig, "add");
    char *svm = clSVMAlloc(rig.context, 0, BYTES, 0);
    map_svm(&rig, svm, 100);
    svm[99] ^= 1;
    svm[100] ^= 1;
    unmap_svm(&rig, svm);
    CHECK_CL(clSetKernelArgSVMPointer(add, 0, svm));
    launch_add(&rig, add, WORDS, 1);
    CHECK_CL(clFinish(rig.queue));
    CHECK_CONTAINS(read_file("findings", NULL), text_of("SVM that is not mapped: byte 100 of the allocation at %p", (void *)svm));
    svm[7] ^= 1;
    clSVMFree(rig.context, svm);
    CHECK_CONTAINS(read_file("findings", NULL), "byte 7 of");
}

TEST_ONCE(checking_knows_the_exact_bounds_of_every_allocation) {
    enum { COUNT = 256 };
    struct rig rig = checked_rig();
    cl_kernel poke = memory_kernel(&rig, "poke");
    void *pointers[2][3];
    for (int i = 0; i < 2; i++) {
        pointers[i][0] = clSVMAlloc(rig.context, 0, 4 * COUNT, 0);
        pointers[i][1] = EXT(clHostMemAllocINTEL)(rig.context, NULL, 4 * COUNT, 0, NULL);
        pointers[i][2] = EXT(clDeviceMemAllocINTEL)(rig.context, rig.device, NULL, 4 * COUNT, 0, NULL);
    }
    SET_ARG(poke, 2, (cl_uint){1});
    for (int kind = 0; kind < 3; kind++) {
        CHECK_CL(clSetKernelArgSVMPointer(poke, 0, pointers[0][kind]));
        SET_ARG(poke, 1, (cl_ulong){COUNT});
        CHECK(outcome_of(&rig, poke) < 0);
        SET_ARG(poke, 1, (cl_ulong){COUNT - 1});
        CHECK_CL(outcome_of(&rig, poke));
    }
    for (int kind = 1; kind < 3; kind++) {
        CHECK_CL(EXT(clSetKernelArgMemPointerINTEL)(poke, 0, pointers[0][kind]));
        CHECK_CL(EXT(clMemFreeINTEL)(rig.context, pointers[0][kind]));
        CHECK(EXT(clHostMemAllocINTEL)(rig.context, NULL, 4 * COUNT, 0, NULL) != pointers[0][kind]);
        CHECK(EXT(clDeviceMemAllocINTEL)(rig.context, rig.device, NULL, 4 * COUNT, 0, NULL) != pointers[0][kind]);
        CHECK(outcome_of(&rig, poke) < 0);
    }
    cl_uint fresh;
    rig_read(&rig, rig_buffer(&rig, sizeof fresh, NULL), sizeof fresh, &fresh);
    CHECK(fresh != 0);
}

TEST_ONCE(checking_reports_allocations_that_outlive_their_context) {
    struct rig rig = checked_rig();
    CHECK(clSVMAlloc(rig.context, 0, 123, 0));
    rig_close(&rig);
    CHECK_CONTAINS(read_file("findings", NULL), "the 123 bytes of SVM");
}
