// Launched kernels that wait for each other, or only seem to.
#pragma OPENCL EXTENSION cl_intel_channels : enable

channel int items __attribute__((depth(4))), acks __attribute__((depth(1))), never;
global int tries_left;

kernel void send(global int *out, long n) {
    for (int i = 0; i < n; i++) write_channel_intel(items, i);
    if (n < 0) read_channel_intel(acks);
}

kernel void receive(global int *out, long n) {
    for (int i = 0; i < n; i++) *out += read_channel_intel(items);
    if (n > 100) write_channel_intel(acks, 0);
}

kernel void unused(void) { write_channel_intel(never, 0); }

bool gets_nothing(void) {
    bool valid;
    read_channel_nb_intel(never, &valid);
    return !valid;
}

// Each of these gives up after n tries, which it counts in another place.
kernel void in_register(global int *out, long n) {
    while (n > 0 && gets_nothing()) n--;
    *out = 1;
}

kernel void in_private(global int *out, long n) {
    int tries[3000] = {0};
    while (gets_nothing() && ++tries[n % 3000] < n) {}
    *out = 1;
}

kernel void in_local(global int *out, long n) {
    local int tries[3000];
    tries[n % 3000] = 0;
    while (gets_nothing() && ++tries[n % 3000] < n) {}
    *out = 1;
}

kernel void in_scratch(global int *out, long n) {
    int tries[16] = {0};
    while (gets_nothing() && ++tries[n % 16] < n) barrier(CLK_LOCAL_MEM_FENCE);
    *out = 1;
}

kernel void in_global(global int *out, long n) {
    for (out[1] = 0; gets_nothing() && out[1] < n;) out[1]++;
    *out = 1;
}

kernel void in_static(global int *out, long n) {
    for (tries_left = n; gets_nothing() && tries_left > 0;) tries_left--;
    *out = 1;
}

kernel void in_atomic(global int *out, long n) {
    for (out[1] = 0; gets_nothing() && atomic_inc(out + 1) < n;) {}
    *out = 1;
}

kernel void in_inner_loop(global int *out, long n) {
    for (out[1] = 0; gets_nothing() && out[1] < n;)
        for (int i = 1; i < 2 + n % 3; i++) out[i]++;
    *out = 1;
}

__attribute__((noinline)) void count(global int *tries, int depth) {
#pragma unroll
    for (int i = 0; i < 40; i++) tries[i & depth] += (i == 0) + (tries[i & depth] < 0) * tries[(i + 1) & depth];
}

kernel void in_callee(global int *out, long n) {
    for (out[1] = 0; gets_nothing() && out[1] < n;) count(out + 1, n < 0);
    *out = 1;
}

// These never give up. The first changes nothing, though it loads and stores.
kernel void in_circles(global int *out, long n) {
    local int phase[2];
    phase[n & 1] = 0;
    while (gets_nothing()) {
        phase[n & 1] = (phase[n & 1] + 1) % 100;
        out[1] = out[2];
        if (out[3]) for (int i = 0; i < n; i++) out[i] = i;
    }
}

kernel void count_stalls(global int *out, long n) {
    while (gets_nothing()) n++;
    *out = n;
}

// It ends when memory changes, which no channel announces.
kernel void watch(global int *out, long n) {
    while (gets_nothing() && out[1] != n) {}
}

kernel void set_late(global int *out, long n) {
    for (int i = 0; i < 200000 && gets_nothing(); i++) {}
    out[1] = n;
}

// Its inner loop would store, but never does.
kernel void never_stores(global int *out, long n) {
    for (bool valid = false; !valid;) {
        int item = read_channel_nb_intel(never, &valid);
        for (int i = 0; i < n; i++) if (valid) out[i] = item;
    }
}

kernel void spin(volatile global int *out, long n) { while (out[1] != n) {} }

kernel void spin_seldom(volatile global int *out, long n) {
    for (uint trip = 1; trip % 1000 != 0 || out[1] != n; trip++) {}
}
