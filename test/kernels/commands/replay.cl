#pragma OPENCL EXTENSION cl_intel_channels : enable
channel uint line __attribute__((depth(2)));

kernel void add(global uint *data, uint amount) { data[get_global_id(0)] += amount; }

kernel void add_slowly(global uint *data, uint amount) {
    volatile uint before = *data;
    for (volatile uint i = 0; i < 10000; i++) {}
    *data = before + amount;
}

kernel void twice(global uint *data, uint unused) { data[get_global_id(0)] *= 2; }

kernel void poke(global uint *data, uint index) { data[(ulong)index << 8] = 1; }

kernel void say(global uint *data, uint mark) { printf("%u:%u ", mark, *data); }

kernel void shape(global uint *data, local uint *scratch) {
    scratch[get_local_id(0)] = get_local_size(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = 100 * get_global_size(0) + scratch[0];
}

kernel void follow(global const ulong *pointer, uint amount) { *(global uint *)*pointer += amount; }

kernel void produce(global uint *data, uint count) {
    for (uint i = 0; i < count; i++) write_channel_intel(line, i);
}

kernel void consume(global uint *data, uint count) {
    for (uint i = 0; i < count; i++) *data += read_channel_intel(line);
}

kernel void await(volatile global uint *data, uint value) {
    while (*data != value) {}
}

kernel void decide(global uint *data, uint mark) {
    if (data[1] == mark) data[2] = 1;
}

// A large group needs more private memory than the board has.
kernel void hoard(global uint *data, uint index) {
    uint own[1 << 21];
    own[data[1]] = index;
    barrier(CLK_GLOBAL_MEM_FENCE);
    data[0] = own[index];
}
