#if PART == 1
constant sampler_t mode = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
#else
extern constant int mode;
kernel void k(global int *out) { *out = mode; }
#endif
// expect: error: 'mode' is a sampler at k.cl:2, and a variable at k.cl:5
