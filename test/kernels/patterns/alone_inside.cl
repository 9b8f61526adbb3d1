// The first waits until it is the only one inside. In lockstep the others would have come in with it.
kernel void k(volatile global int *inside) {
    atomic_inc(inside);
    if (get_local_id(0) == 0)
        while (*inside != 1) {}
    inside[4 + get_local_id(0)] = 1;
    atomic_dec(inside);
}
