/* cl_khr_command_buffer, and its mutable dispatch. */
#include "commands.h"

enum { WORDS = 64, BYTES = WORDS * sizeof(cl_uint), MANY = 200 };

static struct rig rig;
static cl_program program;
static cl_mem data;

static void set_up(void) {
    rig = rig_open();
    program = rig_build_file(&rig, "commands/replay.cl", NULL);
    data = rig_buffer(&rig, BYTES, ramp(WORDS, 0));
}

static cl_kernel kernel_for(const char *name, cl_mem buffer, cl_uint number) {
    cl_kernel kernel = kernel_of(program, name);
    SET_ARG(kernel, 0, buffer);
    SET_ARG(kernel, 1, number);
    return kernel;
}

static cl_mutable_command_khr record_kernel(cl_command_buffer_khr commands, cl_kernel kernel, size_t items) {
    cl_mutable_command_khr handle;
    CHECK_CL(EXT(clCommandNDRangeKernelKHR)(commands, NULL, NULL, kernel, 1, NULL, &items, NULL, 0, NULL, NULL, &handle));
    return handle;
}

/* Records a launch of one work-item behind the sync point `after`, unless that is 0. */
static cl_sync_point_khr record(cl_command_buffer_khr commands, const char *name, cl_mem buffer, cl_uint number, cl_sync_point_khr after) {
    cl_kernel kernel = kernel_for(name, buffer, number);
    cl_sync_point_khr point;
    CHECK_CL(EXT(clCommandNDRangeKernelKHR)(commands, NULL, NULL, kernel, 1, NULL, &(size_t){1}, NULL, !!after, after ? &after : NULL, &point, NULL));
    CHECK_CL(clReleaseKernel(kernel));
    return point;
}

static void run_once(cl_command_buffer_khr commands) {
    finalize(commands);
    wait_for(replay(commands, NULL));
}

static cl_uint state_of(cl_command_buffer_khr commands) {
    cl_command_buffer_state_khr state;
    CHECK_CL(EXT(clGetCommandBufferInfoKHR)(commands, CL_COMMAND_BUFFER_STATE_KHR, sizeof state, &state, NULL));
    return state;
}

TEST(the_device_reports_the_revisions_that_our_header_declares) {
    rig = rig_open();
    cl_name_version list[100] = {0};
    CHECK_CL(clGetDeviceInfo(rig.device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof list, list, NULL));
    cl_version base = 0, dispatch = 0;
    for (size_t i = 0; i < COUNT_OF(list); i++) {
        if (!strcmp(list[i].name, "cl_khr_command_buffer")) base = list[i].version;
        if (!strcmp(list[i].name, "cl_khr_command_buffer_mutable_dispatch")) dispatch = list[i].version;
    }
    CHECK_EQ(base, CL_MAKE_VERSION(0, 9, 8));
    CHECK_EQ(dispatch, CL_MAKE_VERSION(0, 9, 5));
    CHECK_EQ(CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR, 0);
    CHECK_EQ(device_number(&rig, CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR), 5);
    CHECK_EQ(device_number(&rig, CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR), 31);
    CHECK_EQ(device_number(&rig, CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR), OUT_OF_ORDER | CL_QUEUE_PROFILING_ENABLE);
}

TEST(a_replay_copies_fills_launches_and_prints_in_order) {
    set_up();
    cl_mem other = rig_buffer(&rig, BYTES, NULL);
    cl_command_buffer_khr commands = new_commands(rig.queue, 0);
    const size_t from[3] = {4, 1, 0}, to[3] = {0}, region[3] = {4, 2, 1};
    CHECK_CL(EXT(clCommandFillBufferKHR)(commands, NULL, NULL, other, &(cl_uint){9}, 4, 0, BYTES, NO_POINTS));
    record(commands, "say", other, 1, 0);
    record_kernel(commands, kernel_for("add", data, 100), WORDS);
    CHECK_CL(EXT(clCommandCopyBufferRectKHR)(commands, NULL, NULL, data, other, from, to, region, 32, 0, 8, 0, NO_POINTS));
    record(commands, "twice", other, 0, 0);
    record(commands, "say", other, 2, 0);
    CHECK_CL(EXT(clCommandCopyBufferKHR)(commands, NULL, NULL, data, other, 20, 12, 4, NO_POINTS));
    capture_begin(1);
    run_once(commands);
    wait_for(replay(commands, NULL));
    CHECK(!strcmp(capture_end(1), "1:9 2:218 1:9 2:418 "));
    cl_uint found[5];
    rig_read(&rig, other, sizeof found, found);
    CHECK(!memcmp(found, (cl_uint[]){418, 9, 217, 205, 9}, sizeof found));
}

/* Each launch moves more than the channel holds, so it ends only while its partner runs. */
TEST(kernels_that_no_sync_point_orders_run_at_once) {
    set_up();
    cl_command_queue unordered = rig_queue(&rig, OUT_OF_ORDER);
    cl_command_buffer_khr chained = new_commands(unordered, 0), loose = new_commands(unordered, 0);
    cl_command_buffer_khr producers = new_commands(rig.queue, 0), consumers = new_commands(rig_queue(&rig, 0), 0);
    cl_mem spare = rig_buffer(&rig, BYTES, ramp(WORDS, 0));
    for (cl_sync_point_khr i = 0, produced = 0, consumed = 0; i < 3; i++) {
        consumed = record(chained, "consume", data, 100, record(chained, "add", data, 1, consumed));
        produced = record(chained, "produce", NULL, 100, produced);
        record(loose, "consume", data, 100, 0);
        record(loose, "produce", NULL, 100, 0);
        record(producers, "add", spare, 1, record(producers, "produce", NULL, 100, 0));
        record(consumers, "add", data, 1, record(consumers, "consume", data, 100, 0));
    }
    run_once(chained);
    run_once(loose);
    finalize(consumers);
    cl_event consumed = replay(consumers, NULL);
    run_once(producers);
    wait_for(consumed);
    CHECK_EQ(first_int(&rig, data), 9 * 4950 + 6);
}

TEST_ONCE(a_launch_that_waits_on_memory_holds_up_no_other_queue) {
    set_up();
    cl_command_buffer_khr commands = new_commands(rig.queue, 0);
    record(commands, "await", data, 5, 0);
    record(commands, "add", data, 1, 0);
    finalize(commands);
    cl_event event = replay(commands, NULL);
    wait_for(start_task(&rig, kernel_for("add", data, 5)));
    wait_for(event);
    CHECK_EQ(first_int(&rig, data), 6);
}

TEST(replays_overlap_each_other_and_plain_launches) {
    set_up();
    cl_command_queue unordered = rig_queue(&rig, OUT_OF_ORDER);
    cl_command_buffer_khr commands = new_commands(rig.queue, CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR);
    for (int i = 0; i < 2 * MANY; i++) record(commands, "add", data, 1, 0);
    finalize(commands);
    cl_kernel add = kernel_for("add", data, 1000);
    for (int i = 0; i < 4; i++) {
        CHECK_CL(EXT(clEnqueueCommandBufferKHR)(i % 2, i % 2 ? &unordered : NULL, commands, NO_EVENTS));
        CHECK_CL(clEnqueueTask(i < 2 ? unordered : rig.queue, add, NO_EVENTS));
    }
    CHECK_CL(clFinish(unordered));
    CHECK_EQ(first_int(&rig, data), 4000 + 8 * MANY);
}

TEST(neighbouring_launches_of_a_kernel_keep_their_arguments_and_ranges) {
    set_up();
    cl_command_buffer_khr commands = new_commands(rig.queue, 0);
    cl_uint expected[WORDS], found[WORDS];
    memcpy(expected, ramp(WORDS, 0), BYTES);
    for (cl_uint i = 0; i < MANY; i++) {
        size_t items = i / 10 % 3 ? 1 + i / 10 : WORDS;
        bool doubles = i % 17 == 0;
        record_kernel(commands, kernel_for(doubles ? "twice" : "add", data, i), items);
        for (size_t at = 0; at < items; at++) expected[at] += doubles ? expected[at] : i;
    }
    run_once(commands);
    rig_read(&rig, data, BYTES, found);
    CHECK(memcmp(expected, found, BYTES) == 0);
}

TEST(replays_of_two_kernels_in_opposite_orders_never_run_one_twice_at_once) {
    set_up();
    cl_command_queue queues[] = {rig.queue, rig_queue(&rig, 0)};
    cl_mem other = rig_buffer(&rig, 4, &(cl_uint){0});
    cl_command_buffer_khr commands[2];
    for (int side = 0; side < 2; side++) {
        commands[side] = new_commands(queues[side], 0);
        for (int i = side; i < 2 * MANY + side; i++) record(commands[side], i % 2 ? "add" : "add_slowly", i % 2 ? data : other, 3, 0);
        finalize(commands[side]);
    }
    cl_event events[] = {replay(commands[0], NULL), replay(commands[1], NULL)};
    CHECK_CL(clWaitForEvents(2, events));
    CHECK_EQ(first_int(&rig, data), 6 * MANY);
    CHECK_EQ(first_int(&rig, other), 6 * MANY);
}

TEST_ONCE(a_replay_moves_its_buffers_between_memories_and_evicts_them) {
    use_board(SMALL_BOARD);
    set_up();
    cl_command_buffer_khr commands = new_commands(rig.queue, 0);
    for (int i = 0; i < 4; i++) {
        cl_kernel kernel = located_kernel(&rig, i % 2 ? "add_in_hbm" : "add_in_ddr");
        SET_ARG(kernel, 0, data);
        SET_ARG(kernel, 1, (cl_uint){1});
        record_kernel(commands, kernel, WORDS);
    }
    cl_mem large[4];
    for (int i = 0; i < 4; i++) large[i] = rig_buffer(&rig, 2 * MIB, ramp(MIB / 2, i));
    for (int i = 0; i < 8; i++) record(commands, "add", large[i % 4], 10, 0);
    run_once(commands);
    CHECK_BUFFER(&rig, data, WORDS, 4);
    for (int i = 0; i < 4; i++) CHECK_EQ(first_int(&rig, large[i]), 20 + i);
}

static cl_ulong time_of(cl_event event, cl_profiling_info name) {
    cl_ulong time;
    CHECK_CL(clGetEventProfilingInfo(event, name, sizeof time, &time, NULL));
    return time;
}

TEST_ONCE(one_event_stands_for_a_whole_replay) {
    set_up();
    cl_command_queue timed = rig_queue(&rig, CL_QUEUE_PROFILING_ENABLE);
    for (int with_fill = 0; with_fill < 2; with_fill++) {
        cl_command_buffer_khr commands = new_commands(timed, 0);
        CHECK_CL(clEnqueueWriteBuffer(rig.queue, data, CL_TRUE, 0, 4, &(cl_uint){0}, NO_EVENTS));
        record(commands, "add", data, 1, record(commands, "await", data, 7, record(commands, "add", data, 1, 0)));
        if (with_fill) CHECK_CL(EXT(clCommandFillBufferKHR)(commands, NULL, NULL, data, &(cl_uint){0}, 4, 4, 4, NO_POINTS));
        finalize(commands);
        cl_event gate = user_event(&rig), event = replay(commands, gate), middle;
        cl_command_type type;
        CHECK_CL(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
        CHECK_EQ(type, CL_COMMAND_COMMAND_BUFFER_KHR);
        CHECK_EQ(event_status(event), CL_QUEUED);
        CHECK_CL(clSetUserEventStatus(gate, CL_COMPLETE));
        AWAIT(first_int(&rig, data) == 1);
        CHECK_EQ(event_status(event), CL_RUNNING);
        CHECK_CL(clEnqueueWriteBuffer(rig_queue(&rig, CL_QUEUE_PROFILING_ENABLE), data, CL_TRUE, 0, 4, &(cl_uint){7}, 0, NULL, &middle));
        wait_for(event);
        CHECK(time_of(event, CL_PROFILING_COMMAND_QUEUED) < time_of(event, CL_PROFILING_COMMAND_SUBMIT));
        CHECK(time_of(event, CL_PROFILING_COMMAND_START) < time_of(middle, CL_PROFILING_COMMAND_START));
        CHECK(time_of(event, CL_PROFILING_COMMAND_END) > time_of(middle, CL_PROFILING_COMMAND_START));
    }
}

TEST_ONCE(a_failure_ends_a_replay_and_the_next_one_works) {
    set_up();
    for (int with_fill = 0; with_fill < 2; with_fill++) {
        cl_mem count = rig_buffer(&rig, 4, &(cl_uint){0});
        cl_command_buffer_khr commands = new_commands(rig.queue, CL_COMMAND_BUFFER_MUTABLE_KHR);
        record(commands, "add", count, 1, 0);
        cl_mutable_command_khr wild = record_kernel(commands, kernel_for("poke", data, -1), 1);
        if (with_fill) CHECK_CL(EXT(clCommandFillBufferKHR)(commands, NULL, NULL, data, &(cl_uint){0}, 4, 4, 4, NO_POINTS));
        for (int i = 0; i < MANY; i++) record(commands, "add", count, 10, 0);
        finalize(commands);
        cl_event gate = user_event(&rig), gated = replay(commands, gate);
        CHECK_CL(clSetUserEventStatus(gate, -1));
        failure_of(gated);
        CHECK_EQ(event_status(gated), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);

        cl_event crashed = replay(commands, NULL);
        CHECK_CONTAINS(failure_of(crashed), "kernel poke crashed");
        CHECK_EQ(event_status(crashed), CL_OUT_OF_RESOURCES);
        CHECK_EQ(first_int(&rig, count), 1);
        CHECK_CL(UPDATE(commands, .command = wild, NEW_ARG(1, (cl_uint){0})));
        wait_for(replay(commands, NULL));
        CHECK_EQ(first_int(&rig, count), 2 + 10 * MANY);
    }
}

TEST_ONCE(a_replay_that_went_to_the_board_early_runs_once_the_one_before_has_ended) {
    set_up();
    cl_command_queue queue = rig_queue(&rig, 0);
    cl_event events[2];
    for (cl_uint i = 0; i < 2; i++) {
        cl_command_buffer_khr commands = new_commands(queue, 0);
        record(commands, "await", data, i + 1, record(commands, "await", data, i + 1, 0));
        finalize(commands);
        events[i] = replay(commands, NULL);
    }
    for (cl_uint i = 0; i < 2; i++) {
        AWAIT(event_status(events[i]) == CL_RUNNING);
        CHECK_CL(clEnqueueWriteBuffer(rig.queue, data, CL_TRUE, 0, 4, &(cl_uint){i + 1}, NO_EVENTS));
    }
    wait_for(events[1]);
}

/* Its board lives on, so nothing but the runtime stops the second replay. */
TEST_ONCE(a_replay_that_went_to_the_board_early_stops_when_the_one_before_fails) {
    enum { LAUNCHES = 600 };
    set_up();
    cl_command_buffer_khr failing = new_commands(rig.queue, 0), following = new_commands(rig.queue, 0);
    cl_mem count = rig_buffer(&rig, 4, &(cl_uint){0});
    cl_kernel hoard = kernel_for("hoard", data, 1), add = kernel_for("add", count, 1);
    record(failing, "add", data, 0, 0);
    const size_t items = 1024;
    CHECK_CL(EXT(clCommandNDRangeKernelKHR)(failing, NULL, NULL, hoard, 1, NULL, &items, &items, NO_POINTS));
    record(failing, "add", data, 0, 0);
    for (int i = 0; i < LAUNCHES; i++) record_kernel(following, add, 1);
    finalize(failing);
    finalize(following);
    cl_event gate = user_event(&rig), first = replay(failing, gate), second = replay(following, NULL);
    CHECK_CL(clSetUserEventStatus(gate, CL_COMPLETE));
    failure_of(second);
    CHECK_CONTAINS(failure_of(first), "of private and local memory");
    CHECK(first_int(&rig, count) < LAUNCHES);
}

TEST(a_reset_ends_every_replay) {
    set_up();
    cl_command_buffer_khr commands = new_commands(rig_queue(&rig, 0), CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR);
    for (int i = 0; i < MANY; i++) record(commands, "consume", data, 1, 0);
    finalize(commands);
    cl_command_queue other = rig_queue(&rig, 0);
    cl_event first = replay(commands, NULL), second;
    AWAIT(event_status(first) == CL_RUNNING);
    CHECK_CL(EXT(clEnqueueCommandBufferKHR)(1, &other, commands, 0, NULL, &second));
    AWAIT(event_status(second) <= CL_SUBMITTED);
    CHECK_CL(EXT(clResetKernelsIntelFPGA)(rig.context, 0, NULL));
    failure_of(first);
    CHECK_CONTAINS(failure_of(second), "reset");
    CHECK_EQ(outcome_of(&rig, kernel_for("add", data, 1)), CL_COMPLETE);
}

static void CL_CALLBACK note_release(cl_mem buffer, void *released) {
    (void)buffer;
    *(_Atomic bool *)released = true;
}

TEST_ONCE(what_a_command_buffer_uses_lives_as_long_as_it_does) {
    set_up();
    static _Atomic bool released[2];
    cl_mem source = rig_buffer(&rig, BYTES, ramp(WORDS, 5)), replaced = rig_buffer(&rig, BYTES, NULL);
    CHECK_CL(clSetMemObjectDestructorCallback(source, note_release, &released[0]));
    CHECK_CL(clSetMemObjectDestructorCallback(replaced, note_release, &released[1]));
    cl_command_queue queue = rig_queue(&rig, 0);
    cl_command_buffer_khr commands = new_commands(queue, CL_COMMAND_BUFFER_MUTABLE_KHR);
    cl_kernel add = kernel_for("add", replaced, 1);
    CHECK_CL(EXT(clCommandCopyBufferKHR)(commands, NULL, NULL, source, data, 0, 0, BYTES, NO_POINTS));
    cl_mutable_command_khr launch = record_kernel(commands, add, WORDS);
    finalize(commands);
    CHECK_CL(clReleaseKernel(add) | clReleaseMemObject(source) | clReleaseMemObject(replaced) | clReleaseCommandQueue(queue));
    CHECK_ERR(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION);
    CHECK_CL(clReleaseProgram(program));
    CHECK_CL(UPDATE(commands, .command = launch, .global_work_size = &(size_t){0}));
    CHECK_CL(UPDATE(commands, .command = launch, .global_work_size = &(size_t){WORDS}));
    CHECK(!released[0] && !released[1]);
    CHECK_CL(UPDATE(commands, .command = launch, NEW_ARG(0, data)));
    CHECK(released[1]);
    cl_event gate = user_event(&rig), event = replay(commands, gate);
    CHECK_CL(EXT(clReleaseCommandBufferKHR)(commands));
    CHECK(!released[0]);
    CHECK_CL(clSetUserEventStatus(gate, CL_COMPLETE));
    wait_for(event);
    CHECK_BUFFER(&rig, data, WORDS, 6);
    AWAIT(released[0]);
}

TEST_ONCE(an_update_changes_all_that_it_names_or_nothing) {
    set_up();
    cl_command_buffer_khr commands = new_commands(rig.queue, CL_COMMAND_BUFFER_MUTABLE_KHR);
    cl_kernel shape = kernel_of(program, "shape"), add = kernel_for("add", data, 0);
    const cl_command_properties_khr only_arguments[] = {CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, 0};
    cl_mutable_command_khr first, second;
    size_t global = 8, local = 2, offset = 4, found;
    CHECK_CL(EXT(clCommandNDRangeKernelKHR)(commands, NULL, NULL, shape, 1, NULL, &global, &local, 0, NULL, NULL, &first));
    CHECK_CL(EXT(clCommandNDRangeKernelKHR)(commands, NULL, only_arguments, add, 1, NULL, &global, NULL, 0, NULL, NULL, &second));
    CHECK_ERR(UPDATE(commands, .command = first, NEW_ARG(0, data)), CL_INVALID_OPERATION);
    finalize(commands);
    CHECK_CL(UPDATE(commands, .command = first, NEW_ARG(0, data)));
    CHECK_EQ(state_of(commands), CL_COMMAND_BUFFER_STATE_FINALIZED_KHR);
    CHECK_ERR(EXT(clEnqueueCommandBufferKHR)(0, NULL, commands, NO_EVENTS), CL_INVALID_OPERATION);
    CHECK_CONTAINS(last_message(), "argument 1");
    global = 12, local = 4;
    CHECK_CL(UPDATE(commands, .command = first, .num_args = 1, .arg_list = &(cl_mutable_dispatch_arg_khr){1, 16, NULL},
                    .global_work_offset = &offset, .global_work_size = &global, .local_work_size = &local));
    CHECK_EQ(state_of(commands), CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR);

    cl_command_buffer_khr other = new_commands(rig.queue, 0);
    cl_mutable_command_khr foreign = record_kernel(other, add, 1);
    finalize(other);
    CHECK_ERR(UPDATE(other, .command = foreign), CL_INVALID_OPERATION);
    const struct {
        cl_int code;
        cl_mutable_dispatch_config_khr config;
    } mistakes[] = {
        {CL_INVALID_MUTABLE_COMMAND_KHR, {.command = NULL}},
        {CL_INVALID_MUTABLE_COMMAND_KHR, {.command = foreign}},
        {CL_INVALID_OPERATION, {.command = second, .global_work_size = &global}},
        {CL_INVALID_OPERATION, {.command = first, .work_dim = 2}},
        {CL_INVALID_WORK_GROUP_SIZE, {.command = first, .local_work_size = &(size_t){5}}},
        {CL_INVALID_VALUE, {.command = first, .num_args = 1}},
        {CL_INVALID_ARG_INDEX, {.command = second, NEW_ARG(2, data)}},
        {CL_INVALID_ARG_SIZE, {.command = second, NEW_ARG(1, (cl_short){1})}},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        const cl_mutable_dispatch_config_khr both[] = {{.command = second, NEW_ARG(1, (cl_uint){7})}, mistakes[i].config};
        CHECK_ERR(update(commands, 2, both), mistakes[i].code);
    }
    CHECK_CL(EXT(clGetMutableCommandInfoKHR)(first, CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR, sizeof found, &found, NULL));
    CHECK_EQ(found, 4);
    wait_for(replay(commands, NULL));
    cl_uint words[WORDS];
    rig_read(&rig, data, BYTES, words);
    for (cl_uint i = 0; i < WORDS; i++) CHECK_EQ(words[i], i >= 4 && i < 16 ? 1204 : i);
    CHECK_EQ(outcome_of(&rig, shape), CL_INVALID_KERNEL_ARGS);
}

/* USM goes through the calls and lists of SVM, also on a board that has no SVM. */
TEST(pointers_are_recorded_and_updated_and_a_freed_one_is_refused) {
    set_up();
    cl_uint *usm[2], found[2];
    for (int i = 0; i < 2; i++) CHECK(usm[i] = EXT(clDeviceMemAllocINTEL)(rig.context, rig.device, NULL, BYTES, 0, NULL));
    cl_kernel add = kernel_for("add", NULL, 3), follow = kernel_for("follow", rig_buffer(&rig, 8, &usm[1]), 10);
    CHECK_CL(EXT(clSetKernelArgMemPointerINTEL)(add, 0, usm[0]));
    cl_command_buffer_khr commands = new_commands(rig.queue, CL_COMMAND_BUFFER_MUTABLE_KHR);
    CHECK_CL(EXT(clCommandSVMMemFillKHR)(commands, NULL, NULL, usm[1], &(cl_uint){100}, 4, BYTES, NO_POINTS));
    const cl_mutable_dispatch_config_khr configs[] = {
        {.command = record_kernel(commands, add, 1), .num_svm_args = 1, .arg_svm_list = &(cl_mutable_dispatch_arg_khr){0, 0, usm[1] + 1}},
        {.command = record_kernel(commands, follow, 1), .num_exec_infos = 1,
         .exec_info_list = &(cl_mutable_dispatch_exec_info_khr){CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, sizeof(void *), &usm[1]}}};
    CHECK_CL(EXT(clCommandSVMMemcpyKHR)(commands, NULL, NULL, found, usm[1], sizeof found, NO_POINTS));
    finalize(commands);
    CHECK_CL(UPDATE(commands, .command = configs[0].command, .global_work_size = &(size_t){0}));
    CHECK_CL(EXT(clMemFreeINTEL)(rig.context, usm[0]));
    CHECK_CL(UPDATE(commands, .command = configs[0].command, .global_work_size = &(size_t){1}));
    CHECK_ERR(EXT(clEnqueueCommandBufferKHR)(0, NULL, commands, NO_EVENTS), CL_INVALID_OPERATION);
    CHECK_CONTAINS(last_message(), "has been freed");
    CHECK_CL(update(commands, 2, configs));
    cl_event event = replay(commands, NULL);
    CHECK_CL(EXT(clMemBlockingFreeINTEL)(rig.context, usm[1]));
    CHECK_EQ(event_status(event), CL_COMPLETE);
    CHECK(found[0] == 110 && found[1] == 103);
}

TEST_ONCE(wrong_calls_are_refused_and_record_nothing) {
    struct rig rigs[2];
    open_two_boards(rigs);
    rig = rigs[0];
    program = rig_build_file(&rig, "commands/replay.cl", NULL);
    data = rig_buffer(&rig, BYTES, ramp(WORDS, 0));
    cl_int error;
    CHECK(!EXT(clCreateCommandBufferKHR)(2, (cl_command_queue[]){rig.queue, rigs[1].queue}, NULL, &error));
    CHECK_ERR(error, CL_INVALID_VALUE);
    cl_command_buffer_khr commands = new_commands(rig.queue, 0);
    clCommandFillBufferKHR_fn fill = EXT(clCommandFillBufferKHR);
    cl_mutable_command_khr handle;
    const cl_uint one = 1;
    CHECK_ERR(fill((cl_command_buffer_khr)data, NULL, NULL, data, &one, 4, 0, 4, NO_POINTS), CL_INVALID_COMMAND_BUFFER_KHR);
    CHECK_ERR(fill(commands, rig.queue, NULL, data, &one, 4, 0, 4, NO_POINTS), CL_INVALID_COMMAND_QUEUE);
    CHECK_ERR(fill(commands, NULL, NULL, data, &one, 4, BYTES, 4, NO_POINTS), CL_INVALID_VALUE);
    CHECK_ERR(fill(commands, NULL, NULL, data, &one, 4, 0, 4, 0, NULL, NULL, &handle), CL_INVALID_VALUE);
    CHECK_ERR(fill(commands, NULL, NULL, data, &one, 4, 0, 4, 1, &one, NULL, NULL), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
    CHECK_ERR(fill(commands, NULL, NULL, data, &one, 4, 0, 4, 1, NULL, NULL, NULL), CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
    /* As Debian's header has the call, with no list of properties. */
    CHECK_ERR(fill(commands, NULL, (const cl_properties *)data, (cl_mem)&one, (void *)4, 0, 4, 0, NO_POINTS), CL_INVALID_VALUE);
    CHECK_CONTAINS(last_message(), "<CL/cl_ext_command_buffer.h>");
    CHECK_ERR(EXT(clCommandNDRangeKernelKHR)(commands, NULL, NULL, kernel_of(program, "add"), 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL, &handle),
              CL_INVALID_KERNEL_ARGS);
    CHECK_EQ(state_of(commands), CL_COMMAND_BUFFER_STATE_RECORDING_KHR);
    CHECK_ERR(EXT(clEnqueueCommandBufferKHR)(0, NULL, commands, NO_EVENTS), CL_INVALID_OPERATION);
    run_once(commands);
    CHECK_ERR(fill(commands, NULL, NULL, data, &one, 4, 0, 4, NO_POINTS), CL_INVALID_OPERATION);
    CHECK_ERR(EXT(clFinalizeCommandBufferKHR)(commands), CL_INVALID_OPERATION);
    CHECK_ERR(EXT(clEnqueueCommandBufferKHR)(1, &rigs[1].queue, commands, NO_EVENTS), CL_INVALID_DEVICE);
    CHECK_BUFFER(&rig, data, WORDS, 0);
}

/* ---- The checks, the trace and the seed ---- */

static const char *findings_of(cl_command_buffer_khr commands) {
    write_text("findings", "");
    finalize(commands);
    cl_event event = replay(commands, NULL);
    clWaitForEvents(1, &event);
    return read_file("findings", NULL);
}

TEST_ONCE(the_checks_see_each_command_of_a_replay) {
    setenv("FABRICL_CHECK", "all", 1);
    setenv("FABRICL_FINDINGS", "findings", 1);
    set_up();
    cl_command_queue unordered = rig_queue(&rig, OUT_OF_ORDER);
    const char *rivals[] = {"twice", "add", NULL};
    for (int is_ordered = 1; is_ordered >= 0; is_ordered--)
        for (size_t i = 0; i < COUNT_OF(rivals); i++) {
            cl_mem shared = rig_buffer(&rig, BYTES, ramp(WORDS, 0));
            cl_command_buffer_khr commands = new_commands(unordered, 0);
            cl_sync_point_khr point = record(commands, "add", shared, 1, 0);
            if (rivals[i]) record(commands, rivals[i], shared, 1, is_ordered ? point : 0);
            else CHECK_CL(EXT(clCommandFillBufferKHR)(commands, NULL, NULL, shared, &point, 4, 0, 4, is_ordered, is_ordered ? &point : NULL, NULL, NULL));
            const char *found = findings_of(commands);
            if (is_ordered ? *found : !strstr(found, "race")) FAIL("rival %zu, ordered %d: %s", i, is_ordered, found);
        }

    cl_command_buffer_khr beyond = new_commands(rig.queue, 0), unset = new_commands(rig.queue, 0);
    record(beyond, "poke", data, 1, record(beyond, "add", data, 1, 0));
    CHECK_CONTAINS(findings_of(beyond), "kernel poke made a bad access");
    record(unset, "decide", rig_buffer(&rig, BYTES, NULL), 0, record(unset, "add", data, 1, 0));
    CHECK_CONTAINS(findings_of(unset), "kernel decide used a value that was never set");
}

static void replay_and_leak(void) {
    set_up();
    cl_command_buffer_khr commands = new_commands(rig.queue, 0);
    for (int i = 0; i < 3; i++) record(commands, "twice", data, 0, 0);
    finalize(commands);
    CHECK_CL(EXT(clEnqueueCommandBufferKHR)(0, NULL, commands, NO_EVENTS));
    CHECK_CL(clFinish(rig.queue) | clReleaseMemObject(data) | clReleaseProgram(program));
    rig_close(&rig);
    exit(0);
}

TEST_ONCE(a_replay_is_logged_and_traced_and_a_leaked_command_buffer_reported) {
    setenv("FABRICL_CHECK", "leak", 1);
    setenv("FABRICL_LOG", "trace", 1);
    setenv("FABRICL_TRACE", "trace.json", 1);
    const char *output = run_forked(replay_and_leak).output;
    CHECK_CONTAINS(output, "objects leaked at exit: 1 cl_command_buffer_khr\n");
    CHECK_CONTAINS(output, "clEnqueueCommandBufferKHR");
    const char *trace = read_file("trace.json", NULL);
    CHECK_CONTAINS(trace, "\"name\":\"command buffer\"");
    int launches = 0;
    while ((trace = strstr(trace + 1, "\"name\":\"twice\""))) launches++;
    CHECK_EQ(launches, 3);
}

TEST_ONCE(a_seed_reorders_what_no_sync_point_orders) {
    setenv("FABRICL_SEED", "1", 1);
    set_up();
    cl_command_buffer_khr commands = new_commands(rig_queue(&rig, OUT_OF_ORDER), 0);
    for (cl_uint i = 0; i < 2; i++) CHECK_CL(EXT(clCommandFillBufferKHR)(commands, NULL, NULL, data, &i, 4, 0, 4, NO_POINTS));
    finalize(commands);
    int seen = 0;
    for (int round = 0; round < 24; round++) {
        wait_for(replay(commands, NULL));
        seen |= 1 << first_int(&rig, data);
    }
    CHECK_EQ(seen, 3);
}
