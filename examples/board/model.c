/* A stand-in for hardware, with 1 MiB of memory and one fixed design:
 *
 *     kernel void scale(global int *values, int factor) { values[get_global_id(0)] *= factor; }
 *
 * The offsets are those of docs/registers.md, register map 5. */
#include <stdint.h>
#include <string.h>

#include "hardware.h"

enum { VERSION = 0x0000, RESET = 0x0030, WINDOW = 0x1000, ROM = 0x2000, ROM_SIZE = 0x1000 };
enum { STATUS = 0x00, START = 0x08, FINISHED = 0x30, GLOBAL_SIZE = 0x40, GLOBAL_OFFSET = 0x68, ARGUMENTS = 0x80 };

static const char rom[ROM_SIZE] =
    "23 13 scale-v1 example 0 1 6 DDR 2 1 2 0 1048576 0 0 "
    "1 36 scale 0 256 0 0 0 0 0 1 0 2 6 2 1 8 4 0 0 6 0 0 4 4 0 0 0 0 0 0 0 0 0 1 2147483647 1 1";

static unsigned char memory[1 << 20];
static unsigned char block[256];
static uint32_t finished;

static bool fits(size_t offset, size_t size, size_t limit) { return offset <= limit && size <= limit - offset; }

bool hardware_open(void) { return true; }

void hardware_close(void) {}

bool hardware_program(const void *bitstream, size_t size) {
    (void)bitstream, (void)size;
    return false;
}

bool hardware_read_memory(size_t address, void *data, size_t size) {
    if (!fits(address, size, sizeof memory)) return false;
    memcpy(data, memory + address, size);
    return true;
}

bool hardware_write_memory(size_t address, const void *data, size_t size) {
    if (!fits(address, size, sizeof memory)) return false;
    memcpy(memory + address, data, size);
    return true;
}

static void run_kernel(void) {
    uint64_t values, first;
    uint32_t count, factor, value;
    memcpy(&count, block + GLOBAL_SIZE, sizeof count);
    memcpy(&first, block + GLOBAL_OFFSET, sizeof first);
    memcpy(&values, block + ARGUMENTS, sizeof values);
    memcpy(&factor, block + ARGUMENTS + sizeof values, sizeof factor);
    values &= (UINT64_C(1) << 54) - 1; /* the upper bits are tags */
    for (uint64_t id = first; id < first + count; id++) {
        if (!hardware_read_memory(values + id * sizeof value, &value, sizeof value)) break;
        value *= factor;
        hardware_write_memory(values + id * sizeof value, &value, sizeof value);
    }
    finished++;
}

bool hardware_read_registers(size_t offset, void *data, size_t size) {
    if (offset == ROM && size <= ROM_SIZE) {
        memcpy(data, rom, size);
        return true;
    }
    uint32_t word = 0;
    switch (offset) {
    case VERSION: word = 0xA0C00001; break;
    case RESET: word = 1; break;
    case WINDOW + STATUS: word = 5 << 16 | (finished ? 2 : 0); break;
    case WINDOW + FINISHED: word = finished, finished = 0; break;
    }
    if (size != sizeof word) return false;
    memcpy(data, &word, size);
    return true;
}

/* The one kernel lies in the first window, so the window's base can be ignored. */
bool hardware_write_registers(size_t offset, const void *data, size_t size) {
    if (offset == RESET)
        finished = 0;
    else if (offset == WINDOW + START)
        run_kernel();
    else if (offset >= WINDOW && fits(offset - WINDOW, size, sizeof block))
        memcpy(block + offset - WINDOW, data, size);
    return true;
}

bool hardware_interrupt(void) { return finished != 0; }
