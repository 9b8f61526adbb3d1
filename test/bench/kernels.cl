/* Kernels of many kinds, written as people write them. All take the same arguments: floats in
 * [0, 1), random words, the output, and a size. */
#define ARGS(In, Words, Out) global const In *restrict a, global const Words *restrict w, global Out *restrict out, int n

/* ---- Streaming ---- */

kernel void triad(ARGS(float, uint, float)) {
    int i = get_global_id(0);
    if (i < n) out[i] = a[i] + 3.0f * a[i + n];
}

kernel void triad_float4(ARGS(float4, uint, float4)) {
    size_t i = get_global_id(0);
    out[i] = a[i] + 3.0f * a[i + n];
}

kernel void grey(ARGS(float, uchar4, uchar)) {
    uint i = get_global_id(0);
    uint4 pixel = convert_uint4(w[i]);
    out[i] = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z) >> 8;
}

kernel void hash(ARGS(float, uint, uint)) {
    uint i = get_global_id(0), x = w[i], y = i;
    for (int round = 0; round < n; round++) {
        x += y;
        y = rotate(y, 13u) ^ x;
        x = x * 0x9E3779B1u + round;
    }
    out[i] = x ^ y;
}

/* ---- Stencils ---- */

kernel void jacobi(ARGS(float, uint, float)) {
    unsigned i = get_global_id(0), x = i % n, y = i / n;
    if (x == 0 || y == 0 || x == n - 1 || y == n - 1) out[i] = a[i];
    else out[i] = 0.25f * (a[y * n + x - 1] + a[y * n + x + 1] + a[(y - 1) * n + x] + a[(y + 1) * n + x]);
}

kernel void blur(ARGS(float, uchar, uchar)) {
    int x = get_global_id(0), y = get_global_id(1), sum = 0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++) sum += w[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
    out[y * n + x] = sum / 25;
}

kernel void heat(ARGS(float, uint, float)) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), i = (z * n + y) * n + x;
    float west = x > 0 ? a[i - 1] : 0, east = x < n - 1 ? a[i + 1] : 0;
    float north = y > 0 ? a[i - n] : 0, south = y < n - 1 ? a[i + n] : 0;
    float above = z > 0 ? a[i - n * n] : 0, below = z < n - 1 ? a[i + n * n] : 0;
    out[i] = 0.4f * a[i] + 0.1f * (west + east + north + south + above + below);
}

kernel void periodic(ARGS(float, uint, float)) {
    int i = get_global_id(0), x = i % n, y = i / n;
    out[i] = a[y * n + (x + 1) % n] + a[(y + n - 1) % n * n + x];
}

kernel void row_by_row(ARGS(float, uint, float)) {
    int y = get_global_id(0);
    for (int x = 0; x < n; x++) out[y * n + x] = a[y * n + x] + 3.0f * a[(y + n) * n + x];
}

/* ---- Products ---- */

kernel void product(ARGS(float, uint, float)) {
    uint x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (uint k = 0; k < n; k++) sum += a[y * n + k] * a[(n + k) * n + x];
    out[y * n + x] = sum;
}

kernel void tiled_product(ARGS(float, uint, float)) {
    local float left[16][16], right[16][16];
    int lx = get_local_id(0), ly = get_local_id(1), x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int t = 0; t < n; t += 16) {
        left[ly][lx] = a[y * n + t + lx];
        right[ly][lx] = a[(n + t + ly) * n + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) sum += left[ly][k] * right[k][lx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[y * n + x] = sum;
}

/* No pointer is `restrict`, and the sums are made where they are stored. */
kernel void triangle(global const float *a, global const uint *w, global float *out, int n) {
    int i = get_global_id(0);
    for (int j = i; j < n; j++) {
        out[i * n + j] = 0;
        for (int k = 0; k < n; k++) out[i * n + j] += a[k * n + i] * a[k * n + j];
        out[j * n + i] = out[i * n + j];
    }
}

kernel void rows_in_place(global const float *a, global const uint *w, global float *out, int n) {
    int i = get_global_id(0);
    out[i] = out[n + i] = 0;
    for (int k = 0; k < n; k++) {
        out[i] += a[i * n + k] * a[2 * n * n + k];
        out[n + i] += a[(n + i) * n + k] * a[2 * n * n + k];
    }
}

kernel void matrix_vector(ARGS(float, uint, float)) {
    int row = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * a[n * n + k];
    out[row] = sum;
}

kernel void transpose(ARGS(float, uint, float)) {
    local float tile[16][17];
    int lx = get_local_id(0), ly = get_local_id(1), gx = get_group_id(0) * 16, gy = get_group_id(1) * 16;
    tile[ly][lx] = a[(gy + ly) * n + gx + lx];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(gx + ly) * n + gy + lx] = tile[lx][ly];
}

kernel void plain_transpose(ARGS(float, uint, float)) {
    int x = get_global_id(0), y = get_global_id(1);
    out[x * n + y] = a[y * n + x];
}

/* ---- Reductions, scans and sorts ---- */

kernel void reduce(ARGS(float, uint, float)) {
    local float part[256];
    uint l = get_local_id(0);
    part[l] = a[get_global_id(0)];
    for (uint step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < step) part[l] += part[l + step];
    }
    if (l == 0) out[get_group_id(0)] = part[0];
}

kernel void scan(ARGS(float, uint, uint)) {
    local uint sums[256];
    int l = get_local_id(0);
    sums[l] = w[get_global_id(0)];
    for (int step = 1; step < get_local_size(0); step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint earlier = l >= step ? sums[l - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[l] += earlier;
    }
    out[get_global_id(0)] = sums[l];
}

kernel void bitonic(ARGS(float, uint, uint)) {
    local uint keys[256];
    uint l = get_local_id(0);
    keys[l] = w[get_global_id(0)];
    for (uint run = 2; run <= 256; run *= 2)
        for (uint step = run / 2; step > 0; step /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint other = l ^ step;
            if (other > l) {
                uint mine = keys[l], theirs = keys[other];
                if ((mine > theirs) == ((l & run) == 0)) keys[l] = theirs, keys[other] = mine;
            }
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = keys[l];
}

/* ---- Maths ---- */

float normal(float d) {
    float k = 1 / (1 + 0.2316419f * fabs(d));
    float tail = 0.39894228f * exp(-0.5f * d * d) * k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302744f))));
    return d > 0 ? 1 - tail : tail;
}

kernel void black_scholes(ARGS(float, uint, float)) {
    int i = get_global_id(0);
    float price = 10 + 10 * a[i], strike = 10 + 10 * a[i + n], years = 0.5f + a[i + 2 * n];
    float spread = 0.3f * sqrt(years), d = (log(price / strike) + 0.065f * years) / spread;
    out[i] = price * normal(d) - strike * exp(-0.02f * years) * normal(d - spread);
}

kernel void waves(ARGS(float, uint, float)) {
    int i = get_global_id(0);
    float x = 20 * a[i];
    out[i] = sin(x) * cos(0.5f * x) + pow(1 + x, 0.3f) + atan2(x, 2.0f);
}

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void doubles(ARGS(float, uint, float)) {
    int i = get_global_id(0);
    double x = a[i];
    out[i] = exp(x) * sin(x) + log(1 + x);
}

kernel void bodies(ARGS(float4, uint, float4)) {
    float4 self = a[get_global_id(0)], pull = 0;
    for (int j = 0; j < n; j++) {
        float4 other = a[j], d = other - self;
        float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + 0.01f);
        pull += d * (other.w * inverse * inverse * inverse);
    }
    out[get_global_id(0)] = pull;
}

/* ---- Histograms ---- */

kernel void histogram_local(ARGS(float, uint, uint)) {
    local uint bins[256];
    uint l = get_local_id(0);
    bins[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&bins[w[i] & 255]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&out[l], bins[l]);
}

kernel void histogram_global(ARGS(float, uint, uint)) {
    atomic_inc(&out[w[get_global_id(0)] & 255]);
}

/* ---- Loops that depend on data ---- */

kernel void mandelbrot(ARGS(float, uint, uint)) {
#pragma OPENCL FP_CONTRACT OFF
    float cx = get_global_id(0) * (3.0f / 512) - 2, cy = get_global_id(1) * (3.0f / 512) - 1.5f, x = 0, y = 0;
    int steps = 0;
    while (steps < n && x * x + y * y < 4) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
        steps++;
    }
    out[get_global_id(1) * 512 + get_global_id(0)] = steps;
}

kernel void collatz(ARGS(float, uint, uint)) {
    uint steps = 0;
    for (ulong x = get_global_id(0) + 1; x != 1; steps++) x = x % 2 ? 3 * x + 1 : x / 2;
    out[get_global_id(0)] = steps;
}

kernel void median(ARGS(float, uint, uint)) {
    uint i = get_global_id(0), sorted[9];
    for (int j = 0; j < n; j++) {
        uint key = w[i + j];
        int k = j;
        for (; k > 0 && sorted[k - 1] > key; k--) sorted[k] = sorted[k - 1];
        sorted[k] = key;
    }
    out[i] = sorted[n / 2];
}

/* ---- Gathers ---- */

kernel void gather(ARGS(float, uint, float)) {
    int i = get_global_id(0);
    out[i] = a[w[i] % n];
}

kernel void sparse(ARGS(float, uint, float)) {
    int row = get_global_id(0), start = row * 32, end = start + 1 + (w[row] >> 27);
    float sum = 0;
    for (int j = start; j < end; j++) sum += a[j] * a[w[j] & (n - 1)];
    out[row] = sum;
}

kernel void walk(ARGS(float, uint, uint)) {
    uint key = w[get_global_id(0)], node = 1;
    while (node < n) node = 2 * node + (key > w[node]);
    out[get_global_id(0)] = node;
}

/* ---- Single tasks ---- */

kernel void filter(ARGS(float, uint, float)) {
    float taps[16] = {0};
    for (int i = 0; i < n; i++) {
#pragma unroll
        for (int k = 15; k > 0; k--) taps[k] = taps[k - 1];
        taps[0] = a[i];
        float sum = 0;
#pragma unroll
        for (int k = 0; k < 16; k++) sum += taps[k] * (k + 1);
        out[i] = sum;
    }
}

#define ROW 256
kernel void line_buffer(ARGS(float, uchar, uchar)) {
    int rows[2 * ROW + 3] = {0};
    for (int i = 0; i < n; i++) {
#pragma unroll
        for (int k = 2 * ROW + 2; k > 0; k--) rows[k] = rows[k - 1];
        rows[0] = w[i];
        int edge = rows[0] + 2 * rows[1] + rows[2] - rows[2 * ROW] - 2 * rows[2 * ROW + 1] - rows[2 * ROW + 2];
        out[i] = min(abs(edge), 255u);
    }
}

kernel void line_buffer_2d(ARGS(float, uchar, uchar)) {
    int rows[3][ROW] = {{0}};
    for (int i = 0; i < n; i++) {
#pragma unroll
        for (int r = 2; r >= 0; r--) {
            int entering = r ? rows[r - 1][ROW - 1] : w[i];
#pragma unroll
            for (int k = ROW - 1; k > 0; k--) rows[r][k] = rows[r][k - 1];
            rows[r][0] = entering;
        }
        int edge = rows[0][0] + 2 * rows[0][1] + rows[0][2] - rows[2][0] - 2 * rows[2][1] - rows[2][2];
        out[i] = min(abs(edge), 255u);
    }
}

kernel void accumulate(ARGS(float, uint, float)) {
    float sums[9] = {0};
    for (int i = 0; i < n; i++) {
        sums[8] = sums[0] + a[i] * a[i + n];
#pragma unroll
        for (int k = 0; k < 8; k++) sums[k] = sums[k + 1];
    }
    float total = 0;
#pragma unroll
    for (int k = 0; k < 8; k++) total += sums[k];
    out[0] = total;
}

kernel void task_product(ARGS(float, uint, float)) {
    local float left[16][16], right[16][16], sums[16][16];
    for (int y = 0; y < n; y += 16)
        for (int x = 0; x < n; x += 16) {
            for (int i = 0; i < 256; i++) sums[i / 16][i % 16] = 0;
            for (int t = 0; t < n; t += 16) {
                for (int i = 0; i < 16; i++)
#pragma unroll
                    for (int j = 0; j < 16; j++)
                        left[i][j] = a[(y + i) * n + t + j], right[i][j] = a[(n + t + i) * n + x + j];
                for (int i = 0; i < 16; i++)
                    for (int j = 0; j < 16; j++)
#pragma unroll
                        for (int k = 0; k < 16; k++) sums[i][j] += left[i][k] * right[k][j];
            }
            for (int i = 0; i < 256; i++) out[(y + i / 16) * n + x + i % 16] = sums[i / 16][i % 16];
        }
}

kernel void task_triad(ARGS(float, uint, float)) {
#pragma unroll 8
    for (int i = 0; i < n; i++) out[i] = a[i] + 3.0f * a[i + n];
}

/* ---- Awkward shapes ---- */

/* Most work-items leave at once, as late in a factorisation. */
kernel void corner(global const float *a, global const uint *w, global float *out, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < n && y < n) out[y * n + x] = a[y * n + x] + 3 * a[n * n + y * n + x];
}

/* A group is a column of the range, which lies along a row of memory. */
kernel void column_groups(global const float *a, global const uint *w, global float *out, int n) {
    local float row[256];
    int place = get_local_id(1), i = get_global_id(0) * n + get_global_id(1);
    row[place] = a[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = row[place] + row[255 - place];
}

/* Rows of a group fill a quarter of a vector. */
kernel void cubes(global const float *a, global const uint *w, global float *out, int n) {
    local float cube[4][4][4];
    int x = get_local_id(0), y = get_local_id(1), z = get_local_id(2);
    int i = (get_global_id(2) * n + get_global_id(1)) * n + get_global_id(0);
    cube[z][y][x] = a[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = cube[z][y][x] + cube[x][y][z];
}

kernel void streams(global const float *a, global const uint *w, global float *out, int n) {
    int i = get_global_id(0);
    float sum = 0;
#pragma unroll
    for (int k = 0; k < 96; k++) sum += a[k * n + i];
    out[i] = sum;
}

kernel void increments(global const float *a, global const uint *w, global float *out, int n) {
    for (uint i = get_global_id(0); i < 1 << 21; i += get_global_size(0)) out[i * n] = 3 * a[i * n];
}

kernel void column_sums(global const float *a, global const uint *w, global float *out, int n) {
    int x = get_global_id(0);
    float sum = 0;
    for (int y = 0; y < n; y++) out[y * n + x] = sum += a[y * n + x];
}

kernel void one_works(global const float *a, global const uint *w, global uint *out, int n) {
    local uint tile[128];
    uint place = get_local_id(0), group = get_group_id(0), state = 0;
    for (int k = 0; k < n; k++) {
        tile[place] = w[(group * n + k) * 128 + place];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (place == 0)
            for (int i = 0; i < 128; i++) state = tile[i] > state ? state + tile[i] : state / 2;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (place == 0) out[group] = state;
}

kernel void records(global const float *a, global const uint *w, global float *out, int n) {
    int i = get_global_id(0);
    for (int m = 0; m < 5; m++) out[5 * i + m] = a[5 * i + m] + 3 * a[n + 5 * i + m];
}

kernel void colours(global const float *a, global const uint *w, global uchar *out, int n) {
    int i = get_global_id(0);
    for (int m = 0; m < 3; m++) out[3 * i + m] = w[i] >> n * m;
}

/* Each work-item counts in bytes of its own. */
kernel void byte_counters(global const float *a, global const uint *w, global uint *out, int n) {
    local uchar counts[64][256];
    int place = get_local_id(0), group = get_group_id(0);
    for (int bin = 0; bin < 256; bin++) counts[place][bin] = 0;
    for (int k = 0; k < n; k++) counts[place][w[(group * n + k) * 64 + place] & 255]++;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bin = place; bin < 256; bin += 64) {
        uint sum = 0;
        for (int other = 0; other < 64; other++) sum += counts[other][bin];
        out[group * 256 + bin] = sum;
    }
}

/* One work-item in 64 has far more to do than the others. */
kernel void lopsided(global const float *a, global const uint *w, global uint *out, int n) {
    int i = get_global_id(0);
    uint x = w[i];
    for (int k = i % 64 ? 1 : n; k > 0; k--) x = (x ^ x >> 7) * 5 + 1;
    out[i] = x;
}

kernel void trial_division(global const float *a, global const uint *w, global uint *out, int n) {
    uint number = n + get_global_id(0), factor = 2;
    while (factor * factor <= number && number % factor) factor++;
    out[get_global_id(0)] = factor;
}
