typedef read_only image2d_array_t stack_t;
constant sampler_t BORDER = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

__attribute__((noinline)) int red(stack_t stack, sampler_t sampler, int x) {
    return read_imagei(stack, sampler, (int4)(x, 1, 7, 0)).x;
}

// Images and samplers in helpers, in branches, and between other arguments.
kernel void gather(char bias, stack_t stack, read_only image1d_buffer_t line, short scale, write_only image3d_t volume) {
    const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int x = get_global_id(0), found;
    if (x % 2) found = red(stack, BORDER, x - 2);
    else found = red(stack, edge, x - 2);
#ifdef PRINTS
    printf("%s", "");
#endif
    write_imagei(volume, (int4)(x, 0, 1, 0), found * scale + bias + read_imagei(line, x % 3));
}

kernel void describe(stack_t stack, write_only image3d_t volume, global int *out) {
    vstore4(get_image_dim(volume), 0, out);
    vstore4((int4)(get_image_width(stack), get_image_height(stack), get_image_array_size(stack), get_image_depth(volume)), 1, out);
    out[8] = get_image_channel_order(stack) == CLK_R && get_image_channel_data_type(stack) == CLK_SIGNED_INT32;
}

// The rest of the design may have attributes, with arguments and without.
channel int ticks __attribute__((depth(2)));
__attribute__((autorun, max_global_work_dim(0))) kernel void count(void) { write_channel_intel(ticks, 1); }
kernel void wait(global int *out) { *out = read_channel_intel(ticks); }
