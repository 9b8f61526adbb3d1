/* The least that a board library must do: one board, blocking transfers, a polled interrupt. */
#include <aocl_mmd.h>
#include <string.h>

#include "hardware.h"

enum { HANDLE = 1 };
enum { KERNEL_INTERFACE, MEMORY_INTERFACE };

static struct board {
    bool open;
    aocl_mmd_interrupt_handler_fn on_interrupt;
    void *interrupt_data;
    aocl_mmd_status_handler_fn on_status;
    void *status_data;
} board;

static bool is_open(int handle) { return handle == HANDLE && board.open; }

/* ---- Questions ---- */

static int answer(const void *data, size_t length, size_t size, void *value, size_t *size_ret) {
    if (length > size) return -1;
    memcpy(value, data, length);
    if (size_ret) *size_ret = length;
    return 0;
}

#define TEXT(text) answer(text, sizeof(text), size, value, size_ret)
#define NUMBER(number) answer(&(int){number}, sizeof(int), size, value, size_ret)

int aocl_mmd_get_offline_info(aocl_mmd_offline_info_t id, size_t size, void *value, size_t *size_ret) {
    switch (id) {
    case AOCL_MMD_VERSION: return TEXT("18.1");
    case AOCL_MMD_NUM_BOARDS: return NUMBER(1);
    case AOCL_MMD_BOARD_NAMES: return TEXT("example0");
    case AOCL_MMD_VENDOR_NAME: return TEXT("Example Boards");
    case AOCL_MMD_VENDOR_ID: return NUMBER(0);
    case AOCL_MMD_USES_YIELD: return NUMBER(1);
    case AOCL_MMD_MEM_TYPES_SUPPORTED: return NUMBER(AOCL_MMD_PHYSICAL_MEMORY);
    default: return -1;
    }
}

int aocl_mmd_get_info(int handle, aocl_mmd_info_t id, size_t size, void *value, size_t *size_ret) {
    if (!is_open(handle)) return -1;
    switch (id) {
    case AOCL_MMD_KERNEL_INTERFACES: return NUMBER(KERNEL_INTERFACE);
    case AOCL_MMD_PLL_INTERFACES: return NUMBER(-1);
    case AOCL_MMD_MEMORY_INTERFACE: return NUMBER(MEMORY_INTERFACE);
    case AOCL_MMD_BOARD_NAME: return TEXT("Example board");
    case AOCL_MMD_NUM_KERNEL_INTERFACES:
    case AOCL_MMD_CONCURRENT_READS:
    case AOCL_MMD_CONCURRENT_WRITES:
    case AOCL_MMD_CONCURRENT_READS_OR_WRITES: return NUMBER(1);
    default: return -1;
    }
}

/* ---- Opening and programming ---- */

int aocl_mmd_open(const char *name) {
    if (strcmp(name, "example0") != 0 || board.open || !hardware_open()) return -1;
    board = (struct board){.open = true};
    return HANDLE;
}

int aocl_mmd_close(int handle) {
    if (!is_open(handle)) return -1;
    hardware_close();
    board.open = false;
    return 0;
}

int aocl_mmd_program(int handle, void *data, size_t size, aocl_mmd_program_mode_t mode) {
    /* This board cannot keep its memory, so the runtime saves it and asks again. */
    if (!is_open(handle) || (mode & AOCL_MMD_PROGRAM_PRESERVE_GLOBAL_MEM)) return -1;
    return hardware_program(data, size) ? HANDLE : -1;
}

/* ---- Handlers ---- */

int aocl_mmd_set_interrupt_handler(int handle, aocl_mmd_interrupt_handler_fn handler, void *user_data) {
    if (!is_open(handle)) return -1;
    board.on_interrupt = handler;
    board.interrupt_data = user_data;
    return 0;
}

int aocl_mmd_set_status_handler(int handle, aocl_mmd_status_handler_fn handler, void *user_data) {
    if (!is_open(handle)) return -1;
    board.on_status = handler;
    board.status_data = user_data;
    return 0;
}

int aocl_mmd_yield(int handle) {
    if (is_open(handle) && board.on_interrupt && hardware_interrupt())
        board.on_interrupt(handle, board.interrupt_data);
    return 0;
}

/* ---- Transfers. All finish inside the call, which suits those with an `op` too. ---- */

static int finish(aocl_mmd_op_t op, bool succeeded) {
    if (!succeeded) return -1;
    if (op && board.on_status) board.on_status(HANDLE, board.status_data, op, 0);
    return 0;
}

int aocl_mmd_read(int handle, aocl_mmd_op_t op, size_t len, void *dst, int iface, size_t offset) {
    if (!is_open(handle)) return -1;
    if (iface == KERNEL_INTERFACE) return finish(op, hardware_read_registers(offset, dst, len));
    return finish(op, hardware_read_memory(offset, dst, len));
}

int aocl_mmd_write(int handle, aocl_mmd_op_t op, size_t len, const void *src, int iface, size_t offset) {
    if (!is_open(handle)) return -1;
    if (iface == KERNEL_INTERFACE) return finish(op, hardware_write_registers(offset, src, len));
    return finish(op, hardware_write_memory(offset, src, len));
}

int aocl_mmd_copy(int handle, aocl_mmd_op_t op, size_t len, int iface, size_t src_offset, size_t dst_offset) {
    if (!is_open(handle) || iface != MEMORY_INTERFACE) return -1;
    char piece[4096];
    for (size_t done = 0; done < len; done += sizeof piece) {
        size_t size = len - done < sizeof piece ? len - done : sizeof piece;
        if (!hardware_read_memory(src_offset + done, piece, size)) return -1;
        if (!hardware_write_memory(dst_offset + done, piece, size)) return -1;
    }
    return finish(op, true);
}
