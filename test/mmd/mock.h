/* The settings and the record of the mock board library. */
#ifndef FABRICL_TEST_MOCK_H
#define FABRICL_TEST_MOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mock {
    const char *version, *names, *rom;
    uint32_t interface_version, pll_version, map;
    uint32_t block; /* where the one kernel's registers are */
    bool refuse_open;
    _Atomic bool hold;        /* launches do not finish */
    _Atomic uint32_t surplus; /* added to the finish count */

    int open;
    _Atomic uint32_t started, finished;
    size_t last_write;           /* the address last written in global memory */
    unsigned char space[0x4000]; /* what was written to kernel space */
    char log[1 << 16];           /* "OFFSET=VALUE" or "OFFSET[BYTES]" for each register write */
};

extern struct mock mock;

/* A board with 1 MiB in four banks. The count of kernels follows. */
#define MOCK_DEVICE(hash, interleaved) \
    "23 21 " hash " mock 0 1 14 DDR 2 4 24 " interleaved " 2 0 262144 262144 524288 524288 786432 786432 1048576 0 0 "

/* `k(global int *, int)`, given its fields from the register offset to the SIMD lanes. */
#define MOCK_KERNEL(fields) "1 36 k " fields " 0 2 6 2 1 8 4 0 0 6 0 0 4 4 0 0 0 0 0 0 0 0 0 1 2147483647 3 1"

#define MOCK_ROM MOCK_DEVICE("h0", "1") MOCK_KERNEL("0 256 1 0 0 0 0 1")

#endif
