/* What mmd.c needs of a board. Write these for yours, in place of model.c. */
#ifndef HARDWARE_H
#define HARDWARE_H

#include <stdbool.h>
#include <stddef.h>

/* Each returns false on failure. */
bool hardware_open(void);
void hardware_close(void);
bool hardware_program(const void *bitstream, size_t size);

/* The kernel interface: usually part of a PCIe BAR. */
bool hardware_read_registers(size_t offset, void *data, size_t size);
bool hardware_write_registers(size_t offset, const void *data, size_t size);

/* Global memory: usually DMA. */
bool hardware_read_memory(size_t address, void *data, size_t size);
bool hardware_write_memory(size_t address, const void *data, size_t size);

/* The level of the kernels' interrupt line. */
bool hardware_interrupt(void);

#endif
