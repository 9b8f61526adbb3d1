// Neighbours' vectors overlap, and not every work-item loads one.
kernel void k(global uint *words) {
    int i = get_global_id(0);
    uchar4 bytes = 0;
    if (words[i] % 3) bytes = vload4(0, (global uchar *)&words[1024] + i);
    words[i] = as_uint(bytes);
}
