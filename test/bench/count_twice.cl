kernel void count(global uint *total) { *total += 2; }
