// The groups fetch rows until none is left. data[0] is the next row, data[1] a lock, and data[2] counts groups.
kernel void k(global int *data) {
    local int row;
    int place = get_local_id(0);
    for (;;) {
        if (place == 0) row = atomic_inc(&data[0]) + 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (row >= 64) break;
        if (place < 64) data[64 * row + place] += row * place;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (place == 0) {
        while (atomic_cmpxchg(&data[1], 0, 1)) {}
        ((volatile global int *)data)[2] += 1;
        atomic_xchg(&data[1], 0);
    }
}
