/* Generated kernels must give the same bits on the vector path as on the general one, unoptimised.
 *
 * They mix uniform and divergent branches and loops, barriers, private arrays, OpenCL vectors and
 * many patterns of index, and are free of races and undefined behaviour by construction.
 * FABRICL_TEST_SEEDS=FIRST,COUNT runs other seeds. */
#include "harness.h"

enum { KERNELS = 4, INPUTS = 4096, MAX_ITEMS = 1024, SLOTS = 4 };

static const char PRELUDE[] =
    "#define ID(d) (uint)(get_global_id(d) - get_global_offset(d))\n"
    "#define START(d) global const uint *in = words + 2048; uint p[8] = {1, 2, 3}, g = ID(d), "
    "me = ID(1 - d) * get_global_size(d) + g, v0 = in[me], v1 = get_global_id(d), v2 = n, v3 = 9, u0 = 5 * n, u1 = n; "
    "int x = get_global_id(d); uint4 q = vload4(0, in + g);\n"
    "#define ALONE uint l = g * 3 % 50;\n"
    "#define TOGETHER local uint tile[128], bins[8]; uint l = get_local_linear_id(), "
    "size = get_local_size(0) * get_local_size(1); for (uint b = l; b < 8; b += size) bins[b] = 0; "
    "tile[l] = v0; u0 = get_group_id(0); barrier(CLK_LOCAL_MEM_FENCE);\n"
    "#define FINISH out[me * 4] = v0 ^ v1 * 3 ^ v2 * 5 ^ v3 * 7 ^ u0 ^ u1 ^ p[v0 & 7] ^ p[n & 7] ^ q.x ^ q.y * 3 ^ q.z "
    "^ q.w * 5;\n";

struct generator {
    uint64_t state;
    FILE *text;
    int names;
};

/* Where a statement stands. */
struct scope {
    int depth;
    bool together;   /* every work-item of the group is here */
    bool in_loop;    /* break and continue are allowed */
    bool may_return; /* no barrier follows */
    int counter;     /* the innermost uniform loop's, or 0 */
};

static unsigned pick(struct generator *g, unsigned choices) { return next_random(&g->state) % choices; }
#define ONE_OF(g, ...) ((const char *[]){__VA_ARGS__})[pick(g, COUNT_OF(((const char *[]){__VA_ARGS__})))]

static void block(struct generator *g, struct scope scope);
static void expand(struct generator *g, struct scope scope, int depth, const char *pattern);

static const char *uniform(struct generator *g, int depth) {
    if (depth <= 0) return ONE_OF(g, "u0", "u1", "n", "$K", "$I");
    return ONE_OF(g, "($U + $U)", "($U ^ $U >> 3)", "($U * 7)", "in[$U & 511]", "($U / ($U | 1))");
}

/* An index within 2048 of zero. */
static const char *index_pattern(struct generator *g) {
    return ONE_OF(g, "me", "(int)g - (int)$K", "2 * (int)g + 1", "3 * g", "900 - (int)g", "g + ($U & 63)",
                  "(g - 1) & 1023", "clamp((int)g - 2, 0, 50)", "g % (n + 20)", "g / (n + 20)", "g ^ ($U & 48)",
                  "(uchar)(g + 250)", "(char)(g + 120)", "$V & 1023", "g > 0 ? g - 1 : 0", "(g >> 4) * 32 + (g & 15)",
                  "(x & 255) - 9", "(uint)x % 1024", "g * 37 % 1000", "(short)(x + 32760) / 32");
}

static const char *varying(struct generator *g, int depth) {
    if (depth <= 0) return ONE_OF(g, "v0", "v1", "v2", "v3", "g", "l", "q.y", "$U");
    return ONE_OF(g, "($V + $V)", "($V - $V)", "($V * $V)", "($V ^ $V >> ($V & 15))", "($V / ($V % 9 + 1))",
                  "(uint)((int)($V) % (int)($V % 99 + 1))", "(uint)((ulong)$V * $V / ($V | 1))", "($C ? $V : $V)",
                  "in[$X]", "in[$X]", "(uint)((global const uchar *)in)[$X]",
                  "(uint)((global const ulong *)in)[($X) / 2]", "p[$V & 7]", "p[$U & 7]", "min($V, $V)", "popcount($V)",
                  "rotate($V, $V)", "mul_hi($V, $V)", "(uint)as_uchar4($V).z", "(uint)vload3(g, in).z",
                  "as_uint(sqrt((float)$V))", "as_uint(cbrt((float)$V))", "(in[g * 7] ^ in[g * 7 + 2] * in[g * 7 + 1])",
                  "(uint)any(q > $V)", "(uint)(as_ulong2(q).y >> 20)", "shuffle(q, (uint4)$V).x", "($V / ($U | 1))",
                  "(uint)((int)($V) / ((int)($U % 9) - 4 | 1))", "(uint)((int)($V) % ((int)$U | 1))",
                  "(uint)(($V >> 2) * (ulong)($U & 7) % ($U | 1))");
}

static const char *condition(struct generator *g) {
    return ONE_OF(g, "($V & 1)", "($V % 7 < 2)", "(g < $K)", "(l % 32 == 5)", "($V > $V)", "($U & 2)",
                  "($V & 3 && $U & 1)");
}

/* Writes a pattern. $U is a uniform value, $V any value, $C a condition, $X an index, $K a constant,
 * $I a loop's counter and $T a variable to assign. */
static void expand(struct generator *g, struct scope scope, int depth, const char *pattern) {
    for (; *pattern; pattern++) {
        if (*pattern != '$') {
            fputc(*pattern, g->text);
            continue;
        }
        int below = (int)pick(g, depth > 0 ? depth + 1 : 1);
        switch (*++pattern) {
        case 'U': expand(g, scope, below - 1, uniform(g, below)); break;
        case 'V': expand(g, scope, below - 1, varying(g, below)); break;
        case 'C': expand(g, scope, depth - 1, condition(g)); break;
        case 'X': expand(g, scope, 0, index_pattern(g)); break;
        case 'K': fprintf(g->text, "%uu", pick(g, 40)); break;
        case 'I': fprintf(g->text, scope.counter ? "i%d" : "%du", scope.counter); break;
        default: fprintf(g->text, "v%u", pick(g, 4));
        }
    }
}

static void loop(struct generator *g, struct scope scope, bool is_uniform) {
    int name = ++g->names;
    fprintf(g->text, "for (uint i%d = 0, end%d = ", name, name);
    expand(g, scope, 1, is_uniform ? "$U % 4" : "$V % 5");
    fprintf(g->text, "; i%d < end%d; i%d++)", name, name, name);
    /* Either barriers or jumps may appear in a loop, but not both. */
    scope.together &= is_uniform && pick(g, 3);
    scope.in_loop = !scope.together;
    if (is_uniform) scope.counter = name;
    block(g, scope);
}

static void statement(struct generator *g, struct scope scope) {
    struct scope apart = scope;
    apart.together = false;
    switch (pick(g, scope.depth > 0 ? 14 : 8)) {
    case 0:
        if (!scope.together) break;
        expand(
            g, scope, 1,
            "barrier(CLK_LOCAL_MEM_FENCE); tile[l] = $V; atomic_add(&bins[$V & 7], $V); barrier(CLK_LOCAL_MEM_FENCE);");
        return expand(
            g, scope, 1,
            ONE_OF(g, "$T += tile[size - 1 - l];", "$T ^= tile[(l + $U) % size];", "u1 += tile[0] + bins[n & 7];"));
    case 1:
        if (!scope.in_loop) break;
        return expand(g, scope, 1, ONE_OF(g, "if $C break;", "if $C continue;", "if $C { $T = $V; break; }"));
    case 2:
        if (!scope.may_return || pick(g, 2)) break;
        return expand(g, scope, 1, "if $C { FINISH return; }");
    case 3:
        return expand(g, scope, 2,
                      ONE_OF(g, "p[$V & 7] = $V;", "p[$U & 7] += $V;", "q = q.wxyz + $V;", "q.z = $V;",
                             "q = q * $U + vload4(g, in);", "q = $C ? q.yxwz : min(q, vload4($V & 255, in));",
                             "vstore4(select(q, ~q, q > $U) + vload4(me, out), me, out);",
                             "vstore2(vload4(g, in).zx ^ vload2(g, in), me * 2 + 1, out);"));
    case 4:
        return expand(g, scope, 1,
                      ONE_OF(g, "out[me * 4 + 1] += $V;", "((global ushort *)out)[me * 8 + 4 + ($V & 3)] = $V;",
                             "out[me * 4 + 2] = $V, out[me * 4 + 1] = $V, out[me * 4 + 3] = $V;",
                             "out[4096 + me] = $V;", "out[6143 - me] ^= $V;", "atomic_add(&out[6144], $V);",
                             "atomic_max(&out[6145], $V);", "atomic_xor(&out[6148 + ($V & 3)], $V);"));
    case 5:
        if (!scope.together) break;
        return expand(g, scope, 2, "u0 = $U;");
    case 8:
    case 9:
        expand(g, scope, 1, "if $C");
        block(g, apart);
        if (pick(g, 2)) fputs("else", g->text), block(g, apart);
        return;
    case 10: expand(g, scope, 1, "if ($U & 1)"); return block(g, scope);
    case 11: return loop(g, scope, true);
    case 12: return loop(g, scope, false);
    case 13:
        expand(g, scope, 1, "switch ($V & 3) { case 0: $T += $V; case 1:");
        block(g, apart);
        return expand(g, scope, 1, "break; case 3: $T = $V; }");
    }
    expand(g, scope, 2, ONE_OF(g, "$T += $V;", "$T = $V;", "$T ^= $V;"));
}

static void block(struct generator *g, struct scope scope) {
    scope.depth--;
    fputs(" {\n", g->text);
    for (unsigned left = 2 + pick(g, 3); left > 0; left--) statement(g, scope), fputc('\n', g->text);
    fputs("}", g->text);
}

static char *generate(uint64_t seed) {
    char *source;
    size_t size;
    struct generator g = {seed * 0x9E3779B97F4A7C15u + 1, open_memstream(&source, &size), 0};
    fputs(PRELUDE, g.text);
    for (int k = 0; k < KERNELS; k++) {
        /* Two kernels work in groups. The others do not, and are short enough for the widest vectors. */
        bool together = k < 2;
        fprintf(g.text, "kernel void k%d(global const uint *words, global uint *out, uint n) { START(%d) %s", k, k == 3,
                together ? "TOGETHER" : "ALONE");
        if (together) block(&g, (struct scope){.depth = 3, .together = true});
        block(&g, (struct scope){.depth = 2 + pick(&g, 2), .may_return = true});
        fputs(" FINISH }\n", g.text);
    }
    fclose(g.text);
    return source;
}

static const struct range {
    size_t offset[2], global[2], local[2];
} RANGES[] = {
    {{0, 0}, {256, 1}, {64, 1}},
    {{5, 2}, {107, 3}, {37, 2}},
    {{0, (1u << 31) - 40}, {3, 90}, {2, 7}},
    {{(1u << 31) - 21, 0}, {72, 4}, {24, 4}},
    {{(1ull << 32) - 3, 0}, {20, 8}, {5, 8}},
};

enum { OUTPUTS = (SLOTS + 3) * MAX_ITEMS };

static void run(const struct rig *rig, cl_program program, int k, const struct range *range, cl_mem in, cl_uint *out) {
    memset(out, 0, OUTPUTS * sizeof *out);
    cl_mem buffer = rig_buffer(rig, OUTPUTS * sizeof *out, out);
    cl_kernel kernel = kernel_of(program, text_of("k%d", k));
    cl_uint n = 3 + range->global[0] % 11;
    SET_ARG(kernel, 0, in);
    SET_ARG(kernel, 1, buffer);
    SET_ARG(kernel, 2, n);
    CHECK_CL(clEnqueueNDRangeKernel(rig->queue, kernel, 2, range->offset, range->global, range->local, 0, NULL, NULL));
    rig_read(rig, buffer, OUTPUTS * sizeof *out, out);
    CHECK_CL(clReleaseKernel(kernel));
    CHECK_CL(clReleaseMemObject(buffer));
}

static void compare(const struct rig *rig, uint64_t seed, cl_mem in) {
    static cl_uint expected[OUTPUTS], found[OUTPUTS];
    const char *cpu = (const char *[]){"", "", "-cpu=x86-64-v3", "-cpu=x86-64"}[seed % 4];
    char *source = generate(seed);
    /* Both are for one processor, since the last bit of a root depends on fused multiply-add. */
    cl_program general = rig_build(rig, source, text_of("-cl-std=CL3.0 -w -cl-opt-disable %s", cpu));
    cl_program vector = rig_build(rig, source, text_of("-cl-std=CL3.0 -w -report %s", cpu));
    CHECK_CONTAINS(build_log(vector, rig->device), ": vectorised");
    for (int k = 0; k < KERNELS; k++)
        for (const struct range *range = RANGES; range < RANGES + COUNT_OF(RANGES); range++) {
            run(rig, general, k, range, in, expected);
            run(rig, vector, k, range, in, found);
            for (int i = 0; i < OUTPUTS; i++)
                if (found[i] != expected[i])
                    FAIL("%sseed %lu, k%d, range %td: word %d is %u, not %u", source, seed, k, range - RANGES, i,
                         found[i], expected[i]);
        }
    CHECK_CL(clReleaseProgram(general));
    CHECK_CL(clReleaseProgram(vector));
}

TEST_ONCE(vector_and_general_paths_agree) {
    unsigned long first = 0, count = 8;
    const char *seeds = getenv("FABRICL_TEST_SEEDS");
    CHECK(!seeds || sscanf(seeds, "%lu,%lu", &first, &count) == 2);
    static cl_uint words[INPUTS];
    uint64_t state = 1;
    for (int i = 0; i < INPUTS; i++) words[i] = next_random(&state);
    struct rig rig = rig_open();
    cl_mem in = rig_buffer(&rig, sizeof words, words);
    for (uint64_t seed = first; seed < first + count; seed++) compare(&rig, seed, in);
}
