/* The builtins other than the maths functions, at the edges where implementations go wrong. */
#include "harness.h"

/* Runs statements in one work-item, where each EXPECT(condition) must hold. HIDE(x) is x, but
 * unknown to the optimiser, so that the generated code is what gets tested. */
static void check_statements(const char *statements) {
    const char *source = text_of("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                                 "#define EXPECT(...) if (!(__VA_ARGS__)) ++*out, printf(\"%%s\\n\", #__VA_ARGS__);\n"
                                 "#define HIDE(x) ({ volatile __typeof__(x) hidden = x; hidden; })\n"
                                 "kernel void k(global int *out, global int *g) { local int l[4]; %s }",
                                 statements);
    struct rig rig = rig_open();
    cl_kernel kernel = kernel_of(rig_build(&rig, source, "-cl-std=CL3.0"), "k");
    int failed = 0, zeros[16] = {0};
    cl_mem out = rig_buffer(&rig, sizeof failed, &failed), scratch = rig_buffer(&rig, sizeof zeros, zeros);
    SET_ARG(kernel, 0, out);
    SET_ARG(kernel, 1, scratch);
    rig_launch(&rig, kernel, 1, 1);
    rig_read(&rig, out, sizeof failed, &failed);
    CHECK_EQ(failed, 0);
}

#define KERNEL_TEST(name, ...) \
    TEST_ONCE(name) { check_statements(#__VA_ARGS__); }

/* clang-format off */
KERNEL_TEST(conversions_saturate_and_round_as_told,
    EXPECT(convert_int_sat(HIDE(NAN)) == 0 && convert_ulong_sat(HIDE((double)NAN)) == 0)
    EXPECT(convert_int_sat(HIDE(0x1p31f)) == INT_MAX && convert_int_sat(HIDE(-INFINITY)) == INT_MIN)
    EXPECT(convert_uchar_sat_rte(HIDE(254.5f)) == 254 && convert_uchar_sat_rtp(HIDE(255.5f)) == 255)
    EXPECT(convert_ulong_sat(HIDE(0x1p63f)) == 1ul << 63 && convert_uint_sat_rtn(HIDE(-0.5)) == 0)
    EXPECT(convert_char_sat(HIDE(200u)) == 127 && convert_ulong_sat(HIDE(-1)) == 0)
    EXPECT(convert_long_sat(HIDE(ULONG_MAX)) == LONG_MAX && convert_ushort_sat(HIDE(70000l)) == 65535)
    EXPECT(convert_float_rtz(HIDE(INT_MAX)) == 0x1.fffffep30f && convert_float_rtp(HIDE(INT_MAX)) == 0x1p31f)
    EXPECT(convert_float_rtn(HIDE(ULONG_MAX)) == 0x1.fffffep63f && convert_double_rtz(HIDE(LONG_MAX)) < 0x1p63)
    EXPECT(convert_float_rtn(HIDE(-16777217)) == -16777218.f && convert_float_rtp(HIDE(INT_MIN)) == -0x1p31f)
    EXPECT(convert_float_rtz(HIDE(1e300)) == FLT_MAX && convert_float_rtp(HIDE(1e-300)) == 0x1p-149f)
    EXPECT(all(convert_short3_sat_rtn(HIDE((float3)(-1.5f, 1e9f, 2.5f))) == (short3)(-2, 32767, 2)))
)

KERNEL_TEST(halves_are_stored_with_one_rounding,
    ushort bits[8] = {0};
    half *halves = (half *)bits;
    vstore_half_rtp(HIDE(1e-30f), 0, halves);
    vstore_half_rtn(HIDE(-1e-300), 1, halves);
    vstore_half_rtz(HIDE(1e9f), 2, halves);
    vstore_half(HIDE(1 + 0x1p-11 + 0x1p-40), 3, halves);
    EXPECT(bits[0] == 1 && bits[1] == 0x8001 && bits[2] == 0x7bff && bits[3] == 0x3c01)
    vstorea_half3((float3)(1, 2, 3), 1, halves);
    EXPECT(bits[7] == 0 && all(vload_half3(1, halves).yz == (float2)(1, 2)))
    EXPECT(vload_half(0, halves) == 0x1p-24f)
)

KERNEL_TEST(half_arithmetic_keeps_to_its_format,
    EXPECT(sqrt(HIDE(2.h)) == 1.414h && exp(HIDE(12.h)) == (half)INFINITY)
    EXPECT(nextafter(HIDE(0.h), -1.h) == -0x1p-24h && !isnormal(HIDE(0x1p-15h)))
    EXPECT(fma(HIDE(1.5h), 0x1.004p10h, -0x1p-24h) == 1537.h)
    half whole;
    EXPECT(fract(HIDE(-0x1p-24h), &whole) == 0x1.ffcp-1h && whole == -1)
    EXPECT(convert_half_rtz(HIDE(100000)) == 65504.h && length(HIDE((half2)(3000, 4000))) == 5000)
)

KERNEL_TEST(integer_functions_do_not_overflow,
    EXPECT(abs(HIDE(INT_MIN)) == 1u << 31 && abs_diff(HIDE(LONG_MIN), LONG_MAX) == ULONG_MAX)
    EXPECT(hadd(HIDE(UINT_MAX), UINT_MAX) == UINT_MAX && rhadd(HIDE(-4), 1) == -1)
    EXPECT(mul_hi(HIDE(ULONG_MAX), ULONG_MAX) == ULONG_MAX - 1 && mad_hi(HIDE(-1l), 5l, 3l) == 2)
    EXPECT(mad_sat(HIDE(LONG_MIN), 2l, LONG_MAX) == LONG_MIN && mad_sat(HIDE(65536u), 65536u, 0u) == UINT_MAX)
    EXPECT(clz(HIDE((char)0)) == 8 && ctz(HIDE(0l)) == 64 && popcount(HIDE((short)-1)) == 16)
    EXPECT(rotate(HIDE((uchar)0x81), (uchar)9) == 3 && upsample(HIDE((char)-2), (uchar)0x80) == -384)
    EXPECT(all(clamp(HIDE((uint2)(1, -1)), 2u, 9u) == (uint2)(2, 9)))
)

KERNEL_TEST(vectors_compare_select_and_measure,
    EXPECT(isnan(HIDE(NAN)) == 1 && all(isless(HIDE((double2)(0, NAN)), (double2)1) == (long2)(-1, 0)))
    EXPECT(select(1, 2, HIDE(1)) == 2 && all(select((int2)1, (int2)2, HIDE((int2)(1, -1))) == (int2)(1, 2)))
    EXPECT(all(shuffle2((int2)(1, 2), (int2)(3, 4), HIDE((uint4)(3, 0, 6, 5))) == (int4)(4, 1, 3, 2)))
    EXPECT(length(HIDE((float2)(0x3p120f, 0x4p120f))) == 0x5p120f)
    EXPECT(length(HIDE((double2)(0x3p-1070, 0x4p-1070))) == 0x5p-1070)
    EXPECT(all(normalize(HIDE((float2)(-INFINITY, 7))) == (float2)(-1, 0)))
    EXPECT(all(normalize(HIDE((float2)(0x1p62f, 0x1.234p-73f))) == (float2)(1, 0x1.234p-135f)))
    EXPECT(all(cross(HIDE((float4)(1, 0, 0, 9)), (float4)(0, 1, 0, 9)) == (float4)(0, 0, 1, 0)))
    EXPECT(smoothstep(0.f, 2.f, HIDE(1.f)) == 0.5f && fabs(native_cos(HIDE(100.f)) - 0.8623189f) < 1e-6f)
    EXPECT(cos(HIDE(0.f)) == 1 && exp(HIDE(0.f)) == 1 && log2(HIDE(8.f)) == 3 && pow(HIDE(2.f), 10.f) == 1024)
    EXPECT(ilogb(HIDE(0x1p-149f)) == -149 && ilogb(HIDE(0.)) == FP_ILOGB0 && fmax(HIDE(NAN), 1.f) == 1)
)

KERNEL_TEST(generic_pointers_know_their_address_space,
    int own;
    int *pointers[] = {g, l, &own};
    for (int i = HIDE(0); i < 3; i++) {
        int *p = pointers[i];
        EXPECT(!!to_global(p) == (i == 0) && !!to_local(p) == (i == 1) && !!to_private(p) == (i == 2))
        EXPECT(frexp(8.f, p) == 0.5f && *p == 4)
    }
    EXPECT(to_global(pointers[HIDE(0)]) == g && get_fence(pointers[HIDE(1)]) == CLK_LOCAL_MEM_FENCE)
)

KERNEL_TEST(atomics_respect_sign_and_width,
    EXPECT(atomic_min(g, -1) == 0 && atomic_min((global uint *)g, 5u) == UINT_MAX && atomic_dec(g) == 5)
    EXPECT(atom_add((global long *)g, 1l << 40) == 4 && g[1] == 256)
    global atomic_float *number = (global atomic_float *)&g[4];
    atomic_store_explicit(number, -0.f, memory_order_release);
    float expected = 0.f;
    EXPECT(!atomic_compare_exchange_strong(number, &expected, 1.f) && signbit(expected))
    EXPECT(atomic_compare_exchange_strong(number, &expected, 1.f) && atomic_load(number) == 1)
    local atomic_flag *flag = (local atomic_flag *)l;
    atomic_flag_clear(flag);
    EXPECT(!atomic_flag_test_and_set(flag) && atomic_flag_test_and_set(flag))
)
/* clang-format on */

/* Such a kernel may keep its variables below the stack pointer. */
TEST_ONCE(a_kernel_that_calls_nothing_knows_its_private_pointers) {
    const char *source = "global float data[] = {1, 2, 3, 4};\n"
                         "kernel void k(global int *out) {\n"
                         "    float own = 0, *shared = data;\n"
                         "    out[get_global_id(0)] = to_private(&own) && vload2(1, shared).y == 4;\n"
                         "}";
    int found[64];
    struct rig rig = rig_open();
    cl_kernel kernel = kernel_of(rig_build(&rig, source, "-cl-std=CL3.0"), "k");
    cl_mem out = rig_buffer(&rig, sizeof found, NULL);
    SET_ARG(kernel, 0, out);
    rig_launch(&rig, kernel, COUNT_OF(found), COUNT_OF(found));
    rig_read(&rig, out, sizeof found, found);
    for (size_t i = 0; i < COUNT_OF(found); i++) CHECK_EQ(found[i], 1);
}

TEST_ONCE(work_groups_copy_and_combine) {
    const char *source = "kernel void k(global int3 *in, global int4 *out, global ulong *total) {\n"
                         "    local int3 even[40], each[40];\n"
                         "    size_t i = get_local_id(0), start = get_group_id(0) * 40;\n"
                         "    event_t done = async_work_group_strided_copy(even, in + 2 * start, 40, 2, 0);\n"
                         "    done = async_work_group_copy(each, in + start, 40, done);\n"
                         "    wait_group_events(1, &done);\n"
                         "    int x = each[i].z;\n"
                         "    out[start + i] = (int4)(even[39 - i].z, work_group_scan_exclusive_add(x),\n"
                         "                            work_group_reduce_max((float)x), work_group_broadcast(x, 7));\n"
                         "    atom_add(total, 1ul << 32);\n"
                         "}";
    enum { GROUP = 40, ITEMS = 50 * GROUP };
    static cl_int4 in[2 * ITEMS], out[ITEMS];
    cl_ulong total = 0;
    for (int i = 0; i < 2 * ITEMS; i++) in[i].s[2] = i;

    struct rig rig = rig_open();
    cl_kernel kernel = kernel_of(rig_build(&rig, source, "-cl-std=CL3.0"), "k");
    cl_mem buffers[] = {rig_buffer(&rig, sizeof in, in), rig_buffer(&rig, sizeof out, NULL),
                        rig_buffer(&rig, sizeof total, &total)};
    for (cl_uint i = 0; i < COUNT_OF(buffers); i++) SET_ARG(kernel, i, buffers[i]);
    rig_launch(&rig, kernel, ITEMS, GROUP);
    rig_read(&rig, buffers[1], sizeof out, out);
    rig_read(&rig, buffers[2], sizeof total, &total);

    CHECK_EQ(total, (cl_ulong)ITEMS << 32);
    for (int item = 0; item < ITEMS; item++) {
        int i = item % GROUP, start = item - i;
        CHECK_EQ(out[item].s[0], 2 * (start + GROUP - 1 - i));
        CHECK_EQ(out[item].s[1], i * start + i * (i - 1) / 2);
        CHECK_EQ(out[item].s[2], start + GROUP - 1);
        CHECK_EQ(out[item].s[3], start + 7);
    }
}
