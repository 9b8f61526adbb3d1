/* Each part has its own OWN. Only the first defines the others. */
constant sampler_t OWN = PART == 1 ? CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST : CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
extern constant sampler_t EDGE;
extern const sampler_t REPEAT;
int beyond(image2d_t row);

#if PART == 1
int beyond(image2d_t row) { return read_imagei(row, EDGE, (int2)(-1, 0)).x + read_imagei(row, OWN, (int2)(5, 0)).x; }
constant sampler_t EDGE = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
const sampler_t REPEAT = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
#else
static int at(image2d_t row, sampler_t sampler, float x) { return read_imagei(row, sampler, (float2)(x, 0)).x; }

kernel void k(global int *out, image2d_t row) {
    sampler_t copy = REPEAT;
    *out = at(row, EDGE, 5) + 10 * at(row, copy, 1.3f) + 100 * read_imagei(row, REPEAT, (float2)(1.6f, 0)).x +
           1000 * at(row, OWN, 5) + 10000 * beyond(row);
}
#endif
