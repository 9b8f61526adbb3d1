#if PART == 1
float red(image2d_t from) { return read_imagef(from, (int2)0).x; }
#else
float red(global float *);
kernel void k(global float *data) { *data = red(data); }
#endif
// expect: error: function 'red' is defined as float (__read_only image2d_t) at
// expect: and called as float (float *) at
