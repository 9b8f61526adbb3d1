#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int token;
channel int from_host __attribute__((host_pipe));
channel int to_host __attribute__((host_pipe));

kernel void add(global int *data) { data[get_global_id(0)] += 1; }

kernel void sum(global const int *data) { volatile int sum = data[0] + data[1]; }

// It runs on until the host lets it end.
kernel void produce(global int *data) {
    data[0] = 7;
    write_channel_intel(token, 0);
    read_channel_intel(from_host);
}

kernel void consume(void) { read_channel_intel(token); }

kernel void serve(global int *data) {
    for (int round = 0; round < 3; round++) {
        read_channel_intel(from_host);
        data[1] = data[0] + 1;
        write_channel_intel(to_host, 0);
    }
}

kernel void count_when_done(global int *data) {
    data[1] = 7;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_inc(data);
}

kernel void count(global int *data) { atomic_inc(data); }
