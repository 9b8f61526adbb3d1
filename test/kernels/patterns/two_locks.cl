// Each takes its own lock and then its neighbour's, or tries again. In lockstep all would fail for ever.
kernel void k(global int *locks) {
    local int left;
    int own = get_local_id(0), other = (own + 1) % 4, done = 0;
    left = 4;
    for (int waiting = 4; waiting;) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (!done && !atomic_xchg(&locks[own], 1)) {
            done = !atomic_xchg(&locks[other], 1);
            if (done) atomic_dec(&left), atomic_xchg(&locks[other], 0);
            atomic_xchg(&locks[own], 0);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        waiting = left;
    }
    locks[4 + own] = done;
}
