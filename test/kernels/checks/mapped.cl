kernel void copy(global const int *in, global int *out, int count) {
    for (int i = 0; i < count; i++)
        out[i] = in[i];
}

kernel void wait_for_flag(volatile global int *flag, global int *out, int count) {
    while (!*flag) {}
    if (count) *out = 1;
}
