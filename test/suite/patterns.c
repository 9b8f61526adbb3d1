/* Patterns that the compiler treats in a way of their own. The results must not show it. */
#include "harness.h"

enum { WORDS = 4096 };

static struct rig rig;
static cl_int out[WORDS];

/* Runs kernel `k` on `out`, and returns the build log. */
static const char *run(const char *source, const size_t global[2], const size_t local[2]) {
    cl_program program = rig_build(&rig, source, "-report");
    cl_kernel kernel = kernel_of(program, "k");
    cl_mem buffer = rig_buffer(&rig, sizeof out, out);
    SET_ARG(kernel, 0, buffer);
    CHECK_EQ(clEnqueueNDRangeKernel(rig.queue, kernel, 2, NULL, global, local, 0, NULL, NULL), CL_SUCCESS);
    rig_read(&rig, buffer, sizeof out, out);
    return build_log(program, rig.device);
}

TEST_ONCE(a_narrow_tile_narrows_the_vectors_but_not_the_groups) {
    const char *source = kernel_source("patterns/narrow_tile.cl");
    const size_t widths[] = {4, 9, 36};
    rig = rig_open();
    for (size_t w = 0; w < COUNT_OF(widths); w++) {
        memset(out, 0, sizeof out);
        CHECK_CONTAINS(run(source, (size_t[]){72, 4}, (size_t[]){widths[w], 4}), "vectorised across 4 work-items");
        for (size_t i = 0; i < 4 * 72; i++) CHECK_EQ(out[i], (cl_int)(i % 72 / widths[w] * widths[w] + i / 72));
    }
}

TEST_ONCE(each_lane_adds_to_its_own_bin_whatever_the_type_of_the_index) {
    const struct {
        const char *type;
        cl_uint mask;
    } indices[] = {{"uint1_t", 1}, {"uchar", 255}, {"uint9_t", 511}, {"ushort", 511}, {"uint", 511}, {"ulong", 511}};
    rig = rig_open();
    for (size_t t = 0; t < COUNT_OF(indices); t++) {
        cl_int expected[512] = {0};
        for (cl_uint i = 0; i < 512; i++) out[i] = i * i * 37 % 512, expected[out[i] & indices[t].mask] += i * i;
        const char *source = text_of("#define INDEX %s\n%s", indices[t].type, kernel_source("patterns/histogram.cl"));
        CHECK_CONTAINS(run(source, (size_t[]){256, 1}, (size_t[]){256, 1}), "'k': vectorised across");
        for (int bin = 0; bin < 512; bin++) CHECK_EQ(out[bin], expected[bin]);
    }
}

TEST_ONCE(a_filter_in_transposed_form_gives_each_sample) {
    enum { TAPS = 12, INPUT = 16, OUTPUT = WORDS / 2 };
    const char *source = kernel_source("patterns/transposed_filter.cl");
    const int lengths[] = {1, 63, 64, 1001};
    rig = rig_open();
    for (size_t n = 0; n < COUNT_OF(lengths); n++) {
        for (int i = 0; i < WORDS; i++) out[i] = i < OUTPUT ? i * i % 97 : -1;
        out[0] = lengths[n];
        run(source, (size_t[]){1, 1}, (size_t[]){1, 1});
        for (int i = 0; i < lengths[n]; i++) {
            int sum = 0;
            for (int tap = 0; tap < TAPS && tap <= i; tap++) sum += (tap + 3) * out[INPUT + i - tap];
            CHECK_EQ(out[OUTPUT + i], sum);
        }
        CHECK_EQ(out[OUTPUT + lengths[n]], -1);
    }
}

TEST_ONCE(an_increment_need_not_be_one) {
    const cl_int increments[] = {1, 2, -1, 4};
    rig = rig_open();
    cl_program program = rig_build(&rig, kernel_source("patterns/increments.cl"), "-report");
    CHECK_CONTAINS(build_log(program, rig.device), "'k': vectorised across");
    cl_kernel kernel = kernel_of(program, "k");
    for (size_t n = 0; n < COUNT_OF(increments); n++) {
        cl_int expected[WORDS] = {0}, start = increments[n] < 0 ? 1000 : 3;
        cl_mem buffer = rig_buffer(&rig, sizeof expected, expected);
        SET_ARG(kernel, 0, buffer);
        SET_ARG(kernel, 1, increments[n]);
        SET_ARG(kernel, 2, start);
        CHECK_CL(clEnqueueNDRangeKernel(rig.queue, kernel, 1, NULL, (size_t[]){200}, NULL, 0, NULL, NULL));
        rig_read(&rig, buffer, sizeof out, out);
        for (int i = 0; i < 1000; i++) expected[start + i * increments[n]] = i;
        for (int i = 0; i < WORDS; i++) CHECK_EQ(out[i], expected[i]);
    }
}

TEST_ONCE(groups_that_fetch_tasks_and_take_a_lock_stay_vectorised) {
    rig = rig_open();
    CHECK_CONTAINS(run(kernel_source("patterns/tasks.cl"), (size_t[]){5 * 70, 1}, (size_t[]){70, 1}), "'k': vectorised across");
    CHECK_EQ(out[2], 5);
    for (int i = 64; i < WORDS; i++) CHECK_EQ(out[i], i / 64 * (i % 64));
}

TEST_ONCE(a_wait_that_ends_only_if_work_items_take_turns_ends) {
    const char *const files[] = {"patterns/two_locks.cl", "patterns/alone_inside.cl"};
    rig = rig_open();
    for (size_t f = 0; f < COUNT_OF(files); f++) {
        memset(out, 0, sizeof out);
        run(kernel_source(files[f]), (size_t[]){4, 1}, (size_t[]){4, 1});
        for (int i = 0; i < 8; i++) CHECK_EQ(out[i], i / 4);
    }
}

TEST_ONCE(a_work_item_that_works_alone_has_its_own_values) {
    enum { ITEMS = 40, TURNS = 37 };
    rig = rig_open();
    for (int i = 0; i < ITEMS; i++) out[i] = i % 7;
    out[100] = TURNS;
    CHECK_CONTAINS(run(kernel_source("patterns/lone.cl"), (size_t[]){ITEMS, 1}, (size_t[]){ITEMS, 1}), "'k': vectorised across");
    for (int place = 0; place < ITEMS; place++) {
        int own[4] = {place, 1, 2, 3}, state = place % 7 + place;
        for (int i = 0; place < TURNS && i < state; i++) own[(i + state) % 4]++;
        CHECK_EQ(out[place], own[0] + 100 * own[1] + 10000 * own[2] + 1000000 * own[3]);
    }
}

/* Tests of the id `g` and the number `n` that mean the same in C and in OpenCL C. */
#define EXITS(X)                                        \
    X((int)g < n)                                       \
    X((int)g > n)                                       \
    X((unsigned)g <= (unsigned)n)                       \
    X((unsigned)g >= (unsigned)n)                       \
    X(g < (size_t)n)                                    \
    X(g >= (unsigned)n)                                 \
    X((long)(int)g < (long)n + 5)                       \
    X((size_t)(int)g < (size_t)n)                       \
    X((unsigned)g - 3 < (unsigned)n)                    \
    X((unsigned)g != 0 && (unsigned)g < (unsigned)n - 1) \
    X((int)g == n)
#define AS_TEXT(test) #test,
#define AS_RESULT(test) test,

TEST_ONCE(just_the_work_items_that_pass_an_early_exit_run_even_where_ids_wrap) {
    enum { GROUP = 64, ITEMS = 3 * GROUP };
    const char *const tests[] = {EXITS(AS_TEXT)};
    const size_t offsets[] = {0, 5, (1ul << 31) - 70, (1ul << 32) - 70};
    const cl_int numbers[] = {0, 1, 17, 64, 133, 1000, -1, -30, CL_INT_MAX - 30, CL_INT_MIN + 30};
    rig = rig_open();
    cl_mem buffer = rig_buffer(&rig, sizeof out, out);
    for (size_t t = 0; t < 2 * COUNT_OF(tests); t++) {
        const char *place = t % 2 ? "get_group_id(0) * get_local_size(0) + get_local_id(0)" : "g - get_global_offset(0)";
        const char *source = text_of("kernel void k(global int *out, int n) { size_t g = get_global_id(0); if (%s) out[%s] += 1; }",
                                     tests[t / 2], place);
        cl_kernel kernel = kernel_of(rig_build(&rig, source, NULL), "k");
        SET_ARG(kernel, 0, buffer);
        for (size_t c = 0; c < COUNT_OF(offsets) * COUNT_OF(numbers); c++) {
            const size_t offset = offsets[c % COUNT_OF(offsets)];
            const cl_int n = numbers[c / COUNT_OF(offsets)];
            SET_ARG(kernel, 1, n);
            CHECK_CL(clEnqueueFillBuffer(rig.queue, buffer, &(cl_int){0}, 4, 0, sizeof out, 0, NULL, NULL));
            CHECK_CL(clEnqueueNDRangeKernel(rig.queue, kernel, 1, &offset, (size_t[]){ITEMS}, (size_t[]){GROUP}, 0, NULL, NULL));
            rig_read(&rig, buffer, sizeof out, out);
            for (size_t g = offset; g < offset + 2 * ITEMS; g++) {
                const int passes[] = {EXITS(AS_RESULT)};
                CHECK_EQ(out[g - offset], g < offset + ITEMS && passes[t / 2]);
            }
        }
    }
}
