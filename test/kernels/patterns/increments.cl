kernel void k(global int *data, int increment, int start) {
    for (int i = get_global_id(0); i < 1000; i += get_global_size(0)) data[start + i * increment] += i;
}
