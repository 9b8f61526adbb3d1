#pragma OPENCL EXTENSION cl_intel_channels : enable

channel uint first __attribute__((depth(4)));
channel uint second __attribute__((depth(4)));

kernel void produce(uint items) {
    for (uint i = 0; i < items; i++) write_channel_intel(first, i);
}

__attribute__((max_global_work_dim(0))) __attribute__((autorun)) kernel void stage(void) {
    while (1) write_channel_intel(second, read_channel_intel(first) * 3);
}

kernel void consume(global uint *sum, uint items) {
    uint total = 0;
    for (uint i = 0; i < items; i++) total += read_channel_intel(second);
    *sum = total;
}
