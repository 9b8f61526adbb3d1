/* Kernels at the edge of what a transform may assume. Each runs on every path through the compiler. */
#include "harness.h"

enum { WORDS = 2048, RESULTS = 64 };

static uint32_t place_in_group(uint32_t i) { return 100 + i % 16; }
static uint32_t two_neighbours(uint32_t i) { return 2001 + 4 * i; }
static uint32_t ones_so_far(uint32_t i) { return i < 48 ? i + 1 : 48; }
static uint32_t ten_steps_ago(uint32_t i) { return i < 10 ? 0 : 2 * (i - 10); }

static uint32_t bytes_from(uint32_t i) {
    uint64_t pair = (1024 + i / 4) | (uint64_t)(1025 + i / 4) << 32;
    return i % 3 ? (uint32_t)(pair >> i % 4 * 8) : 0;
}

static uint32_t low_bins(uint32_t i) {
    (void)i;
    uint32_t sum = (201 - 9) + (202 + 8) + 3 + 4 + 7 + 8 + 9;
    for (uint32_t n = 0; n < 200 * 3; n++) sum += n * n % 10000 < 64;
    return sum;
}

/* The kernel `k` of each file gets an array of words that hold their own indices. */
static const struct {
    const char *name;
    size_t global, local;
    uint32_t (*expected)(uint32_t index);
} cases[] = {
    {"claimed_slot", 64, 16, place_in_group},
    {"running_total", 64, 16, place_in_group},
    {"guarded_counter", 64, 16, place_in_group},
    {"guarded_read", 64, 16, place_in_group},
    {"barrier_between_branches", 64, 16, place_in_group},
    {"cancelling_strides", 64, 16, place_in_group},
    {"six_bytes", 64, 16, two_neighbours},
    {"fourth_element", 64, 16, two_neighbours},
    {"padded_member", 64, 16, two_neighbours},
    {"overlapping_loads", 64, 16, bytes_from},
    {"taps_of_three", 1, 1, ones_so_far},
    {"aligned_line", 1, 1, ten_steps_ago},
    {"large_frame", 1, 1, low_bins},
};

static void run_all(const char *options) {
    struct rig rig = rig_open();
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        uint32_t words[WORDS];
        for (uint32_t i = 0; i < WORDS; i++) words[i] = i;
        char *file = text_of("miscompiles/%s.cl", cases[c].name);
        cl_kernel kernel = kernel_of(rig_build_file(&rig, file, text_of("-cl-std=CL3.0 %s", options)), "k");
        cl_mem buffer = rig_buffer(&rig, sizeof words, words);
        SET_ARG(kernel, 0, buffer);
        rig_launch(&rig, kernel, cases[c].global, cases[c].local);
        rig_read(&rig, buffer, sizeof words, words);
        for (uint32_t i = 0; i < RESULTS; i++)
            if (words[i] != cases[c].expected(i))
                FAIL("%s: word %u is %u, not %u", file, i, words[i], cases[c].expected(i));
    }
}

TEST_ONCE(results_are_right_on_this_processor) { run_all(""); }

TEST_ONCE(results_are_right_on_the_oldest_processor) { run_all("-cpu=x86-64"); }

TEST_ONCE(results_are_right_on_the_general_path) { run_all("-no-vectorise"); }

TEST_ONCE(results_are_right_without_optimisation) { run_all("-cl-opt-disable"); }

TEST_ONCE(results_are_right_with_checks) {
    setenv("FABRICL_CHECK", "1", 1);
    run_all("");
}

TEST_ONCE(results_are_right_with_passes_left_out) {
    run_all("-disable-pass=simplify,unroll -disable-pass flatten");
    run_all("-disable-pass=lower-shifts,interleave,coalesce,unlock-atomics,finish");
}

TEST_ONCE(a_required_pass_cannot_be_left_out) {
    struct rig rig = rig_open();
    const char *source = "kernel void k() {}";
    cl_program program = clCreateProgramWithSource(rig.context, 1, &source, NULL, NULL);
    CHECK_ERR(clBuildProgram(program, 0, NULL, "-disable-pass=mask-tags", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
    CHECK_CONTAINS(build_log(program, rig.device), "unroll, ");
    CHECK_CONTAINS(build_log(program, rig.device), ", not 'mask-tags'");
}
