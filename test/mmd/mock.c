/* A board library that records what it is asked. Its offsets are literal, and it shares no code with
 * the driver or the simulated board. Tests change `mock` before their first OpenCL call. */
#include "mock.h"

#include <aocl_mmd.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct mock mock = {.version = "20.3", .names = "mock0", .map = 5, .interface_version = 0xA0C00002};

enum { KERNEL = 7, PLL = 8, MEMORY = 9 };

static uint32_t base;
static unsigned char memory[1 << 20];

#ifdef NEEDS_DEPENDENCY
int dependency(void);
int use_dependency(void) { return dependency(); }
#endif

__attribute__((format(printf, 1, 2))) static void note(const char *format, ...) {
    size_t used = strlen(mock.log);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(mock.log + used, sizeof mock.log - used, format, arguments);
    va_end(arguments);
}

static int number(void *value, int answer) {
    memcpy(value, &answer, sizeof answer);
    return 0;
}

int aocl_mmd_get_offline_info(int id, size_t size, void *value, size_t *size_ret) {
    (void)size_ret;
    const char *text = id == 0 ? mock.version : id == 2 ? mock.names : id == 3 ? "Mock Boards" : NULL;
    if (text) snprintf(value, size, "%s", text);
    return text ? 0 : id == 5 ? number(value, 1) : id == 6 ? number(value, 1) : -1;
}

int aocl_mmd_get_info(int handle, int id, size_t size, void *value, size_t *size_ret) {
    (void)handle, (void)size, (void)size_ret;
    if (id == 3) return number(value, mock.pll_version ? PLL : -1);
    return id == 2 ? number(value, KERNEL) : id == 4 ? number(value, MEMORY) : -1;
}

int aocl_mmd_open(const char *name) {
    if (mock.refuse_open) return -1;
    note("open %s\n", name);
    mock.open++;
    return 1;
}

int aocl_mmd_close(int handle) {
    (void)handle;
    note("close\n");
    mock.open--;
    return 0;
}

int aocl_mmd_program(int handle, void *data, size_t size, int mode) {
    note("program %.*s mode %d\n", (int)size, (char *)data, mode);
    return handle + 1;
}

int aocl_mmd_yield(int handle) {
    (void)handle;
    return 0;
}

static unsigned char rom_byte(uint32_t address) {
    size_t length = strlen(mock.rom), size = 1;
    while (size <= length + 8) size *= 2;
    char digits[32];
    snprintf(digits, sizeof digits, "%08zX", length);
    if (address >= 0x3FFFFFF8) return digits[address - 0x3FFFFFF8];
    size_t at = address - (0x40000000 - size);
    return at < length ? mock.rom[at] : ' ';
}

static uint32_t kernel_word(uint32_t address) {
    uint32_t done = mock.hold ? 0 : mock.started - mock.finished;
    if (address == mock.block) return mock.map << 16 | (done ? 2 : 0);
    if (address != mock.block + (mock.map == 5 ? 0x30 : 0x28)) return 0;
    mock.finished += done;
    return done + mock.surplus;
}

static uint32_t pll_word(size_t offset) {
    static const uint32_t settings[] = {250000, 24, 1, 7, 4, 2, 2000, 20, 2};
    if (offset >= 0x400 && offset < 0x400 + sizeof settings) return settings[(offset - 0x400) / 4];
    return offset == 0 ? mock.pll_version : offset == 0x110 || offset == 0x120 || offset == 0x204;
}

int aocl_mmd_read(int handle, void *op, size_t len, void *dst, int iface, size_t offset) {
    (void)handle, (void)op;
    unsigned char *bytes = dst;
    uint32_t address = base + offset - 0x1000;
    if (iface == MEMORY) return memcpy(dst, memory + offset, len), 0;
    if (iface == PLL) return number(dst, pll_word(offset));
    if (offset == 0x2000) return strncpy(dst, mock.rom, len), 0;
    if (offset < 0x1000) return number(dst, offset == 0 ? mock.interface_version : offset == 0x30);
    if (offset + len > 0x2000) return -1;
    if (address < sizeof mock.space) return number(dst, kernel_word(address));
    for (size_t i = 0; i < len; i++) bytes[i] = rom_byte(address + i);
    return 0;
}

int aocl_mmd_write(int handle, void *op, size_t len, const void *src, int iface, size_t offset) {
    (void)handle, (void)op;
    if (iface == MEMORY) {
        mock.last_write = offset;
        return memcpy(memory + offset, src, len), 0;
    }
    uint32_t word = 0, address = base + offset - 0x1000;
    memcpy(&word, src, len < 4 ? len : 4);
    if (len == 4)
        note("%s%zx=%x\n", iface == PLL ? "pll " : "", offset, word);
    else
        note("%zx[%zu]\n", offset, len);
    if (iface == PLL) return 0;
    if (offset == 0x20) base = word;
    if (offset == 0x30) mock.finished = mock.started;
    if (offset < 0x1000) return 0;
    if (offset + len > 0x2000 || address + len > sizeof mock.space) return -1;
    memcpy(mock.space + address, src, len);
    if (address == mock.block + (mock.map == 5 ? 0x08 : 0) && (word & 1)) mock.started++;
    if (mock.map == 3 && address == mock.block && word == 0) mock.finished = mock.started;
    return 0;
}

int aocl_mmd_copy(int handle, void *op, size_t len, int iface, size_t src_offset, size_t dst_offset) {
    (void)handle, (void)op, (void)iface;
    memmove(memory + dst_offset, memory + src_offset, len);
    return 0;
}
