/* The time of kernels of many kinds. Each result is checked against the same sum done on the host. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

enum { K = 1024, M = K * K, WORDS = 8 * M, OUTPUT_WORDS = 4 * M, SAMPLES = 500, RUNS = 11 };
enum { SMALL_WORDS = 128 * K, SMALL_RUNS = 3 };

static float a[WORDS];
static cl_uint w[WORDS];
static const unsigned char *const bytes = (const unsigned char *)w;

/* ---- What element `i` of each kernel's output should be ---- */

static int clamped(int x, int n) { return x < 0 ? 0 : x >= n ? n - 1 : x; }

static int ascending(const void *x, const void *y) {
    cl_uint left = *(const cl_uint *)x, right = *(const cl_uint *)y;
    return (left > right) - (left < right);
}

static double ranked(int start, int count, int rank) {
    cl_uint keys[256];
    memcpy(keys, w + start, count * sizeof *keys);
    qsort(keys, count, sizeof *keys, ascending);
    return keys[rank];
}

static double dot(int left, int right, int right_step, int n) {
    double sum = 0;
    for (int k = 0; k < n; k++) sum += a[left + k] * a[right + k * right_step];
    return sum;
}

static double triad(int i, int n) { return a[i] + 3 * a[i + n]; }
static double triad_float4(int i, int n) { return triad(i, 4 * n); }
static double product(int i, int n) { return dot(i / n * n, n * n + i % n, n, n); }
static double matrix_vector(int i, int n) { return dot(i * n, n * n, 1, n); }
static double rows_in_place(int i, int n) { return dot(i * n, 2 * n * n, 1, n); }
static double accumulate(int i, int n) { return dot(i, n, 1, n); }
static double transpose(int i, int n) { return a[i % n * n + i / n]; }
static double periodic(int i, int n) { return a[i / n * n + (i + 1) % n] + a[(i + n * n - n) % (n * n)]; }
static double row_by_row(int i, int n) { return triad(i, n * n); }
static double bitonic(int i, int n) { return ranked(i / n * n, n, i % n); }
static double median_of(int i, int n) { return ranked(i, n, n / 2); }
static double gather(int i, int n) { return a[w[i] % n]; }
static double grey(int i, int n) { return (77 * bytes[n * i] + 150 * bytes[n * i + 1] + 29 * bytes[n * i + 2]) >> 8; }

static double triangle(int i, int n) {
    double sum = 0;
    for (int k = 0; k < n; k++) sum += a[k * n + i / n] * a[k * n + i % n];
    return sum;
}

static double hash(int i, int n) {
    cl_uint x = w[i], y = i;
    for (int round = 0; round < n; round++) {
        x += y;
        y = (y << 13 | y >> 19) ^ x;
        x = x * 0x9E3779B1u + round;
    }
    return x ^ y;
}

static double jacobi(int i, int n) {
    int x = i % n, y = i / n;
    return x == 0 || y == 0 || x == n - 1 || y == n - 1 ? a[i] : (a[i - 1] + a[i + 1] + a[i - n] + a[i + n]) / 4;
}

static double blur(int i, int n) {
    int sum = 0;
    for (int k = 0; k < 25; k++) sum += bytes[clamped(i / n + k / 5 - 2, n) * n + clamped(i % n + k % 5 - 2, n)];
    return sum / 25;
}

static double heat(int i, int n) {
    double sum = 4 * a[i];
    for (int step = 1; step <= n * n; step *= n)
        sum += (i / step % n > 0 ? a[i - step] : 0) + (i / step % n < n - 1 ? a[i + step] : 0);
    return sum / 10;
}

static double reduce(int i, int n) {
    double sum = 0;
    for (int k = 0; k < n; k++) sum += a[i * n + k];
    return sum;
}

static double scan(int i, int n) {
    cl_uint sum = 0;
    for (int k = i / n * n; k <= i; k++) sum += w[k];
    return sum;
}

static double black_scholes(int i, int n) {
    double price = 10 + 10 * a[i], strike = 10 + 10 * a[i + n], years = 0.5 + a[i + 2 * n];
    double spread = 0.3 * sqrt(years), d = (log(price / strike) + 0.065 * years) / spread;
    return (price * erfc(-d / M_SQRT2) - strike * exp(-0.02 * years) * erfc((spread - d) / M_SQRT2)) / 2;
}

static double waves(int i, int n) {
    double x = n * a[i];
    return sin(x) * cos(x / 2) + pow(1 + x, 0.3) + atan2(x, 2);
}

static double doubles(int i, int n) { return exp(a[i]) * sin(a[i]) + log(n + a[i]); }

static double bodies(int i, int n) {
    const float *self = a + i / 4 * 4;
    double pull = 0;
    for (const float *other = a; other < a + 4 * n; other += 4) {
        double squared = 0.01;
        for (int c = 0; c < 3; c++) squared += (other[c] - self[c]) * (other[c] - self[c]);
        pull += (other[i % 4] - self[i % 4]) * other[3] / (squared * sqrt(squared));
    }
    return pull;
}

static double histogram(int i, int n) {
    int count = 0;
    for (int k = 0; k < n; k++) count += bytes[4 * k] == i;
    return count;
}

__attribute__((optimize("fp-contract=off"))) static double mandelbrot(int i, int n) {
    float cx = i % 512 * (3.0f / 512) - 2, cy = i / 512 * (3.0f / 512) - 1.5f, x = 0, y = 0;
    int steps = 0;
    for (; steps < n && x * x + y * y < 4; steps++) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    return steps;
}

static double collatz(int i, int n) {
    int steps = 0;
    for (cl_ulong x = i + n; x != 1; steps++) x = x % 2 ? 3 * x + 1 : x / 2;
    return steps;
}

static double sparse(int i, int n) {
    double sum = 0;
    for (int j = i * 32; j <= i * 32 + (int)(w[i] >> 27); j++) sum += a[j] * a[w[j] & (n - 1)];
    return sum;
}

static double walk(int i, int n) {
    int node = 1;
    while (node < n) node = 2 * node + (w[i] > w[node]);
    return node;
}

static double filter(int i, int n) {
    double sum = 0;
    for (int k = 0; k < 16 && k <= i && i < n; k++) sum += a[i - k] * (k + 1);
    return sum;
}

static double line_buffer(int i, int n) {
    static const int delay[] = {0, 1, 2, 512, 513, 514}, weight[] = {1, 2, 1, -1, -2, -1};
    int edge = 0;
    for (int k = 0; k < 6 && delay[k] <= i && i < n; k++) edge += weight[k] * bytes[i - delay[k]];
    return fmin(abs(edge), 255);
}

static double column_groups(int i, int n) { return a[i] + a[i / n * n + (i % n ^ 255)]; }
static double colours(int i, int n) { return w[i / 3] >> n * (i % 3) & 255; }

static double cubes(int i, int n) {
    int across = i % 4 - i / n / n % 4;
    return a[i] + a[i + across * (n * n - 1)];
}

static double streams(int i, int n) {
    double sum = 0;
    for (int k = 0; k < 96; k++) sum += a[k * n + i];
    return sum;
}

static double increments(int i, int n) { return 3 * a[i * n]; }

static double column_sums(int i, int n) {
    double sum = 0;
    for (int above = i; above >= 0; above -= n) sum += a[above];
    return sum;
}

static double one_works(int i, int n) {
    cl_uint state = 0;
    for (int k = 128 * n * i; k < 128 * n * (i + 1); k++) state = w[k] > state ? state + w[k] : state / 2;
    return state;
}

static double byte_counters(int i, int n) {
    int count = 0;
    for (int k = 0; k < 64 * n; k++) count += (int)(w[i / 256 * 64 * n + k] & 255) == i % 256;
    return count;
}

static double lopsided(int i, int n) {
    cl_uint x = w[i];
    for (int k = i % 64 ? 1 : n; k > 0; k--) x = (x ^ x >> 7) * 5 + 1;
    return x;
}

static double trial_division(int i, int n) {
    int factor = 2;
    while (factor * factor <= n + i && (n + i) % factor) factor++;
    return factor;
}

/* ---- Running them ---- */

static const struct kernel {
    const char *name;
    size_t global[3], local[3]; /* a local size of 0 leaves the choice to the driver */
    int n, outputs;
    enum { FLOAT, WORD, BYTE } type;
    double (*expected)(int i, int n);
} kernels[] = {
    {"triad", {4 * M}, {0}, 4 * M, 4 * M, FLOAT, triad},
    {"triad_float4", {M / 4}, {64}, M / 4, M, FLOAT, triad_float4},
    {"grey", {4 * M}, {0}, 4, 4 * M, BYTE, grey},
    {"hash", {M / 4}, {0}, 64, M / 4, WORD, hash},
    {"jacobi", {M}, {256}, K, M, FLOAT, jacobi},
    {"blur", {K, K}, {0}, K, M, BYTE, blur},
    {"heat", {128, 128, 128}, {32, 4, 2}, 128, 2 * M, FLOAT, heat},
    {"periodic", {4 * M}, {0}, 2 * K, 4 * M, FLOAT, periodic},
    {"row_by_row", {2 * K}, {0}, 2 * K, 4 * M, FLOAT, row_by_row},
    {"product", {384, 384}, {0}, 384, 384 * 384, FLOAT, product},
    {"tiled_product", {512, 512}, {16, 16}, 512, 512 * 512, FLOAT, product},
    {"matrix_vector", {2000}, {0}, 2000, 2000, FLOAT, matrix_vector},
    {"triangle", {384}, {64}, 384, 384 * 384, FLOAT, triangle},
    {"rows_in_place", {1536}, {256}, 1536, 2 * 1536, FLOAT, rows_in_place},
    {"transpose", {K, K}, {16, 16}, K, M, FLOAT, transpose},
    {"plain_transpose", {2 * K, 2 * K}, {16, 16}, 2 * K, 4 * M, FLOAT, transpose},
    {"reduce", {4 * M}, {256}, 256, 4 * M / 256, FLOAT, reduce},
    {"scan", {M}, {256}, 256, M, WORD, scan},
    {"bitonic", {M / 4}, {256}, 256, M / 4, WORD, bitonic},
    {"black_scholes", {M}, {0}, M, M, FLOAT, black_scholes},
    {"waves", {M}, {0}, 20, M, FLOAT, waves},
    {"doubles", {M}, {0}, 1, M, FLOAT, doubles},
    {"bodies", {4 * K}, {64}, 4 * K, 16 * K, FLOAT, bodies},
    {"histogram_local", {16 * K}, {256}, 2 * M, 256, WORD, histogram},
    {"histogram_global", {M / 2}, {0}, M / 2, 256, WORD, histogram},
    {"mandelbrot", {512, 512}, {0}, 256, 512 * 512, WORD, mandelbrot},
    {"collatz", {M / 8}, {0}, 1, M / 8, WORD, collatz},
    {"median", {M / 4}, {0}, 9, M / 4, WORD, median_of},
    {"gather", {4 * M}, {0}, 100000, 4 * M, FLOAT, gather},
    {"sparse", {M / 8}, {128}, 64 * K, M / 8, FLOAT, sparse},
    {"walk", {M / 2}, {0}, 64 * K, M / 2, WORD, walk},
    {"corner", {2 * K, 2 * K}, {32, 8}, 512, 512 * 512, FLOAT, row_by_row},
    {"column_groups", {K, K}, {1, 256}, K, M, FLOAT, column_groups},
    {"cubes", {128, 128, 64}, {4, 4, 4}, 128, M, FLOAT, cubes},
    {"streams", {64000}, {128}, 64000, 64000, FLOAT, streams},
    {"increments", {16 * K}, {128}, 1, 2 * M, FLOAT, increments},
    {"column_sums", {K}, {64}, K, M, FLOAT, column_sums},
    {"one_works", {8 * K}, {128}, 128, 64, WORD, one_works},
    {"records", {M / 4}, {0}, 5 * M / 4, 5 * M / 4, FLOAT, triad},
    {"colours", {M}, {0}, 8, 3 * M, BYTE, colours},
    {"byte_counters", {8 * K}, {64}, 255, 128 * 256, WORD, byte_counters},
    {"lopsided", {M / 8}, {0}, 500, M / 8, WORD, lopsided},
    {"trial_division", {M / 16}, {0}, 100000, M / 16, WORD, trial_division},
    {"filter", {1}, {1}, 2 * M, 2 * M, FLOAT, filter},
    {"line_buffer", {1}, {1}, M / 4, M / 4, BYTE, line_buffer},
    {"line_buffer_2d", {1}, {1}, M / 4, M / 4, BYTE, line_buffer},
    {"accumulate", {1}, {1}, M, 1, FLOAT, accumulate},
    {"task_product", {1}, {1}, 384, 384 * 384, FLOAT, product},
    {"task_triad", {1}, {1}, M, M, FLOAT, triad},
},
/* With BENCH_SMALL: sizes that an interpreter gets through in about a second. */
small_kernels[] = {
    {"triad", {64 * K}, {256}, 64 * K, 64 * K, FLOAT, triad},
    {"hash", {4 * K}, {256}, 64, 4 * K, WORD, hash},
    {"blur", {96, 96}, {16, 16}, 96, 96 * 96, BYTE, blur},
    {"product", {64, 64}, {16, 16}, 64, 64 * 64, FLOAT, product},
    {"tiled_product", {64, 64}, {16, 16}, 64, 64 * 64, FLOAT, product},
    {"transpose", {256, 256}, {16, 16}, 256, 256 * 256, FLOAT, transpose},
    {"reduce", {32 * K}, {256}, 256, 32 * K / 256, FLOAT, reduce},
    {"scan", {16 * K}, {256}, 256, 16 * K, WORD, scan},
    {"bitonic", {4 * K}, {256}, 256, 4 * K, WORD, bitonic},
    {"black_scholes", {32 * K}, {256}, 32 * K, 32 * K, FLOAT, black_scholes},
    {"bodies", {384}, {64}, 384, 4 * 384, FLOAT, bodies},
    {"histogram_local", {2 * K}, {256}, 128 * K, 256, WORD, histogram},
    {"gather", {64 * K}, {256}, 100000, 64 * K, FLOAT, gather},
    {"filter", {1}, {1}, 8 * K, 8 * K, FLOAT, filter},
    {"task_triad", {1}, {1}, 64 * K, 64 * K, FLOAT, triad},
};

static size_t words = WORDS, output_words = OUTPUT_WORDS;
static int runs = RUNS;

static bool is_right(const struct kernel *kernel, const void *out) {
    for (int sample = 0; sample <= SAMPLES && sample <= kernel->outputs; sample++) {
        int i = sample == 0 ? kernel->outputs - 1 : (sample - 1) * 2654435761l % kernel->outputs;
        double expected = kernel->expected(i, kernel->n);
        double found = kernel->type == FLOAT  ? (double)((const float *)out)[i]
                       : kernel->type == WORD ? (double)((const cl_uint *)out)[i]
                                              : (double)((const unsigned char *)out)[i];
        if (fabs(found - expected) <= (kernel->type == FLOAT ? 1e-3 * (1 + fabs(expected)) : 0)) continue;
        fprintf(stderr, "%s: element %d is %.9g, not %.9g\n", kernel->name, i, found, expected);
        return false;
    }
    return true;
}

static double run_once(const struct kernel *kernel, cl_kernel compiled) {
    cl_uint dimensions = kernel->global[2] ? 3 : kernel->global[1] ? 2 : 1;
    const size_t *local = kernel->local[0] ? kernel->local : NULL;
    double start = now();
    CL(clEnqueueNDRangeKernel(queue, compiled, dimensions, NULL, kernel->global, local, 0, NULL, NULL));
    CL(clFinish(queue));
    return now() - start;
}

/* Prints a kernel's time, unless its result is wrong. */
static bool measure(const struct kernel *kernel, cl_program program, const cl_mem buffers[3]) {
    static cl_uint out[OUTPUT_WORDS];
    cl_kernel compiled = new_kernel(program, kernel->name);
    for (int i = 0; i < 3; i++) SET_ARG(compiled, i, buffers[i]);
    SET_ARG(compiled, 3, kernel->n);
    memset(out, 0, sizeof out);
    CL(clEnqueueWriteBuffer(queue, buffers[2], CL_TRUE, 0, output_words * sizeof *out, out, 0, NULL, NULL));
    run_once(kernel, compiled);
    CL(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, output_words * sizeof *out, out, 0, NULL, NULL));
    if (!is_right(kernel, out)) return false;

    double times[RUNS];
    for (int run = 0; run < runs; run++) times[run] = run_once(kernel, compiled);
    report(kernel->name, 1e3 * median(times, runs), "ms");
    return true;
}

int main(int argc, char **argv) {
    cl_ulong state = 1;
    for (int i = 0; i < WORDS; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        w[i] = state >> 32;
        a[i] = (state >> 16 & 0xFFFF) / 65536.0f;
    }
    const struct kernel *first = kernels, *end = kernels + COUNT_OF(kernels);
    if (getenv("BENCH_SMALL")) {
        first = small_kernels, end = small_kernels + COUNT_OF(small_kernels);
        words = output_words = SMALL_WORDS, runs = SMALL_RUNS;
    }
    open_device();
    cl_program program = build_file("kernels", NULL);
    const cl_mem buffers[] = {new_buffer(words * sizeof *a), new_buffer(words * sizeof *w), new_buffer(output_words * sizeof *w)};
    CL(clEnqueueWriteBuffer(queue, buffers[0], CL_TRUE, 0, words * sizeof *a, a, 0, NULL, NULL));
    CL(clEnqueueWriteBuffer(queue, buffers[1], CL_TRUE, 0, words * sizeof *w, w, 0, NULL, NULL));

    bool all_right = true;
    for (const struct kernel *kernel = first; kernel < end; kernel++)
        if (argc < 2 || strstr(kernel->name, argv[1])) all_right &= measure(kernel, program, buffers);
    return !all_right;
}
