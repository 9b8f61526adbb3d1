global uint setting = 1;

kernel void fetch(global uint *out) { *out = setting; }
