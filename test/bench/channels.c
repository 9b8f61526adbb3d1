/* What an item costs on its way through two depth-4 channels and an autorun stage. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>

static cl_command_queue second_queue;
static cl_kernel produce, consume;
static cl_mem sum;
static cl_uint items;

static void send_items(void) {
    SET_ARG(produce, 0, items);
    SET_ARG(consume, 1, items);
    launch(queue, produce);
    CL(clFlush(queue));
    launch(second_queue, consume);
    REQUIRE(read_word(second_queue, sum) == (cl_uint)(3ull * items * (items - 1) / 2));
    CL(clFinish(queue));
}

static void channels(void) {
    char name[256];
    setenv("CL_CONFIG_CHANNEL_DEPTH_EMULATION_MODE", "strict", 1);
    open_device();
    CL(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
    if (!strstr(name, "FPGA")) return;

    cl_program program = build_file("channels", NULL);
    produce = new_kernel(program, "produce");
    consume = new_kernel(program, "consume");
    second_queue = new_queue();
    sum = new_buffer(sizeof items);
    SET_ARG(consume, 0, sum);

    /* Drivers differ a thousandfold here, so each gets as many items as fill some 50 ms. */
    for (items = 256;; items *= 2) {
        send_items();
        double start = now();
        send_items();
        if (now() - start > 0.05) break;
    }
    report("item through two channels", time_each(send_items, 1) / items * 1e6, "us");
}

int main(int argc, char **argv) {
    static const struct measurement list[] = {{"channels", channels}};
    return measure_all(list, COUNT_OF(list), argc, argv);
}
