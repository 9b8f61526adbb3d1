// clang's notes on the one part have no arguments, and those on the other have.
#if PART == 1
kernel void swap(global int *data) {
    local int tile[2];
    tile[get_local_id(0)] = data[get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_local_id(0)] = tile[get_local_id(0) ^ 1];
}
#else
__attribute__((max_global_work_dim(0))) kernel void clear(global int *data) { *data = 0; }
#endif
