// Accesses are tested in batches, and the usual ones take a short cut past what is settled in their page.
// launch: far_apart global=2048 local=2048 int[2049]=0
// launch: same_then_read global=1024 local=1024 int[1]=0 int[1024]
// launch: mixed_data global=512 local=512 int[4]=0 int[512] int[512]
// launch: one_buffer global=64 local=16 both:int[129]=0 both
// launch: overlap global=512 local=64 whole:int[1024]=0 whole+1024:3072
// launch: counted_then_read global=64 local=64 int[64]=0 int[64]
// launch: straddle global=2 local=2 int[8]=0 int[2]
// launch: wide_over_narrow global=64 local=64 int[80]=0 int[256]
// launch: not_inherited global=4 local=4 int[1]=0 int[1]=0 int[4]

// The two sides are several batches apart.
kernel void far_apart(global int *data) {
    int i = get_global_id(0);
    data[i + 1] = data[i == 2047 ? FAULTY(1, 0) : 0] + i; // expect: race data "work-item (2047,0,0) read"
}

// Only in this order is it clear that each reads what it has written itself.
kernel void same_then_read(global int *flag, global int *out) {
    int i = get_global_id(0);
    *flag = FAULTY(i == 1000, 0); // expect: race flag "work-item (1000,0,0)"
    out[i] = FAULTY(0, *flag);
}

// Each write must be compared by its own data, whatever the sizes of those before it.
kernel void mixed_data(global int4 *shared, global uchar *bytes, global int *words) {
    int i = get_global_id(0);
    bytes[i] = i;
    *shared = (int4)(1, 2, 3, FAULTY(i == 300, 4)); // expect: race shared "work-item (300,0,0)"
    words[i] = i;
}

kernel void one_buffer(global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i + FAULTY(63, 64)] = in[i]; // expect: race in "nothing orders two work-groups"
}

kernel void overlap(global const int *in, global int *out) {
    int i = get_global_id(0);
    out[i + FAULTY(255, 256)] = in[i]; // expect: race in "work-item (511,0,0) read in"
}

// No plain write has touched the page since the host's.
kernel void counted_then_read(global int *counts, global int *out) {
    int i = get_global_id(0);
    out[i] = counts[i == 63 ? FAULTY(5, 63) : i]; // expect: race counts "atomically changed"
    atomic_inc(&counts[i]);
}

// The second read is as wide as the first, but lies across two of its records.
kernel void straddle(global int *data, global int *out) {
    int i = get_global_id(0);
    out[i] = dot(convert_float2(vload2(0, data + 3 * i)), (float2)1); // expect: race data "work-item (0,0,0) wrote"
    if (i == 0) data[FAULTY(4, 5)] = 1;
}

// The vectors are read where single words have been, so each has several records.
kernel void wide_over_narrow(global int4 *data, global int4 *out) {
    int i = get_global_id(0), word = ((global int *)data)[i];
    out[i] = data[16 + i % 2] + word;
    if (i == 63) ((global int *)data)[FAULTY(67, 72)] = 1; // expect: race data "work-item (0,0,0) read"
}

// What the second work-item has acquired orders nothing for the third.
kernel void not_inherited(global int *data, global int *flag, global int *out) {
    int i = get_global_id(0);
    if (i == 0) *data = 1, atomic_inc(flag);
    if (i == 1 && atomic_or(flag, 0)) out[1] = *data;
    if (i == FAULTY(2, 0)) out[2] = *data; // expect: race data "work-item (2,0,0) read"
}
