/* The interface of a board library (MMD), with fabricl's optional extension.
 *
 * Generated from mmd/abi/src/lib.rs by `make headers`. Do not edit. */

#ifndef FABRICL_AOCL_MMD_H
#define FABRICL_AOCL_MMD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define FABRICL_AOCL_MMD_H_EXTERN extern "C"
#else
#define FABRICL_AOCL_MMD_H_EXTERN extern
#endif


// The board has memory of its own.
#define AOCL_MMD_PHYSICAL_MEMORY 1

// The board supports coarse-grained shared virtual memory.
#define AOCL_MMD_SVM_COARSE_GRAIN_BUFFER 2

// The board supports fine-grained shared virtual memory.
#define AOCL_MMD_SVM_FINE_GRAIN_BUFFER 4

// The board reaches all of the host's memory.
#define AOCL_MMD_SVM_FINE_GRAIN_SYSTEM 8

// This kind of allocation exists.
#define AOCL_MMD_MEM_CAPABILITY_SUPPORTED 1

// Atomic operations work on it.
#define AOCL_MMD_MEM_CAPABILITY_ATOMIC 2

// Host and kernels may use it at the same time.
#define AOCL_MMD_MEM_CAPABILITY_CONCURRENT 4

// Other boards reach it.
#define AOCL_MMD_MEM_CAPABILITY_P2P 8

// An allocation call succeeded.
#define AOCL_MMD_ERROR_SUCCESS 0

// The handle names no open board.
#define AOCL_MMD_ERROR_INVALID_HANDLE -1

// There is no room.
#define AOCL_MMD_ERROR_OUT_OF_MEMORY -2

// The library cannot give that alignment.
#define AOCL_MMD_ERROR_UNSUPPORTED_ALIGNMENT -3

// A property or its value is unknown.
#define AOCL_MMD_ERROR_UNSUPPORTED_PROPERTY -4

// The library did not allocate that pointer.
#define AOCL_MMD_ERROR_INVALID_POINTER -5

// The range to migrate is not valid.
#define AOCL_MMD_ERROR_INVALID_MIGRATION_SIZE -6

// The direction of a host channel that the host reads.
#define AOCL_MMD_CHANNEL_TO_HOST 0

// The direction of a host channel that the host writes.
#define AOCL_MMD_CHANNEL_TO_DEVICE 1

// A memory error was corrected.
#define AOCL_MMD_EXCEPTION_ECC_CORRECTABLE 1

// A memory error could not be corrected.
#define AOCL_MMD_EXCEPTION_ECC_UNCORRECTABLE 2

// Its functions may be called on several threads at once, and while the process exits. Only
// `program` and `close` need a board to themselves.
#define FABRICL_MMD_THREAD_SAFE 1

// Transfers are just as fast whatever the alignment of the host's and the board's address.
#define FABRICL_MMD_ANY_ALIGNMENT 2

// The library has no destructor or exit handler, so it may be called until the process is gone.
// `FABRICL_MMD_THREAD_SAFE` implies this.
#define FABRICL_MMD_OUTLIVES_EXIT 4

// It calls the interrupt handler on a thread of its own, never in a signal handler, and the
// handler may return with the interrupt still raised.
#define FABRICL_MMD_DEFERRED_INTERRUPT 8

// Kernels see memory as it is through `constant` arguments too, whoever wrote it.
#define FABRICL_MMD_NO_CONSTANT_CACHE 16

// Its boards stand for no board in particular, so a buffer location that one lacks means its
// default memory.
#define FABRICL_MMD_ANY_LOCATION 32

// Its boards take the image objects and sub-groups that their compiler can build.
#define FABRICL_MMD_EXTRAS 64

// The launch ran to its end.
#define FABRICL_MMD_LAUNCH_OK 0

// The launch crashed, was stopped or broke a rule. Its `reason` says which.
#define FABRICL_MMD_LAUNCH_FAILED -1

// `note_allocation`: the range was freed.
#define FABRICL_MMD_ALLOCATION_FREED 0

// `note_allocation`: a buffer, or a block that the runtime uses itself.
#define FABRICL_MMD_ALLOCATION_BUFFER 1

// `note_allocation`: device USM.
#define FABRICL_MMD_ALLOCATION_DEVICE_USM 2

// `note_allocation`: host USM.
#define FABRICL_MMD_ALLOCATION_HOST_USM 3

// `note_allocation`: shared USM.
#define FABRICL_MMD_ALLOCATION_SHARED_USM 4

// `note_allocation`: shared virtual memory.
#define FABRICL_MMD_ALLOCATION_SVM 5

// `note_argument`: kernels may only read the buffer.
#define FABRICL_MMD_ARGUMENT_READ_ONLY 1

// `note_argument`: kernels may only write the buffer.
#define FABRICL_MMD_ARGUMENT_WRITE_ONLY 2

// `note_argument`: the host has the buffer mapped for reading, so kernels may not write it.
#define FABRICL_MMD_ARGUMENT_MAPPED_READ 4

// `note_argument`: the host has the buffer mapped for writing, so kernels may not use it.
#define FABRICL_MMD_ARGUMENT_MAPPED_WRITE 8

// `launch_after`: the offset of no kernel's registers.
#define FABRICL_MMD_NO_KERNEL 1

// A question for `aocl_mmd_get_offline_info`.
typedef int aocl_mmd_offline_info_t;

// A question for `aocl_mmd_get_info`.
typedef int aocl_mmd_info_t;

// The flags of `aocl_mmd_program`.
typedef int aocl_mmd_program_mode_t;

// A key or value in an allocation's list of pairs, which ends with a key of 0.
typedef int aocl_mmd_mem_properties_t;

// Where `aocl_mmd_shared_migrate` moves memory.
typedef int aocl_mmd_migrate_t;

// Closes a board. No handler runs for it afterwards.
typedef int (*aocl_mmd_close_fn)(
    int handle);
FABRICL_AOCL_MMD_H_EXTERN int aocl_mmd_close(
    int handle);

// The caller's token for a transfer that does not block. Null makes it block.
typedef void *aocl_mmd_op_t;

// Copies within an interface. With a null `op` it blocks.
typedef int (*aocl_mmd_copy_fn)(
    int handle,
    aocl_mmd_op_t op,
    size_t len,
    int iface,
    size_t src_offset,
    size_t dst_offset);
FABRICL_AOCL_MMD_H_EXTERN int aocl_mmd_copy(
    int handle,
    aocl_mmd_op_t op,
    size_t len,
    int iface,
    size_t src_offset,
    size_t dst_offset);

// An exception that a board reports.
typedef struct aocl_mmd_interrupt_info {
  // `AOCL_MMD_EXCEPTION_*` bits.
  unsigned long long exception_type;
  // Details in the vendor's own format, valid during the call. May be null.
  void *user_private_info;
  // Their size in bytes.
  size_t user_cb;
} aocl_mmd_interrupt_info;

// Told of an exception. May be called on any thread, or in a signal handler.
typedef void (*aocl_mmd_device_interrupt_handler_fn)(int handle, struct aocl_mmd_interrupt_info *info, void *user_data);

// Optional. Frees a host or shared allocation.
typedef int (*aocl_mmd_free_fn)(
    void *pointer);
FABRICL_AOCL_MMD_H_EXTERN int aocl_mmd_free(
    void *pointer);

// Answers a question about an open board. `size_ret` may be null.
typedef int (*aocl_mmd_get_info_fn)(
    int handle,
    aocl_mmd_info_t id,
    size_t size,
    void *value,
    size_t *size_ret);
FABRICL_AOCL_MMD_H_EXTERN int aocl_mmd_get_info(
    int handle,
    aocl_mmd_info_t id,
    size_t size,
    void *value,
    size_t *size_ret);

// Answers a question about the library, with no board open. `size_ret` may be null.
typedef int (*aocl_mmd_get_offline_info_fn)(
    aocl_mmd_offline_info_t id,
    size_t size,
    void *value,
    size_t *size_ret);
FABRICL_AOCL_MMD_H_EXTERN int aocl_mmd_get_offline_info(
    aocl_mmd_offline_info_t id,
    size_t size,
    void *value,
    size_t *size_ret);

// Optional. Allocates host memory that these boards reach at the same address.
typedef void *(*aocl_mmd_host_alloc_fn)(
    int *handles,
    size_t count,
    size_t size,
    size_t alignment,
    aocl_mmd_mem_properties_t *properties,
    int *error);
FABRICL_AOCL_MMD_H_EXTERN void *aocl_mmd_host_alloc(
    int *handles,
    size_t count,
    size_t size,
    size_t alignment,
    aocl_mmd_mem_properties_t *properties,
    int *error);

// Optional. Commits the first `bytes` of that span, and returns how many it took.
typedef size_t (*aocl_mmd_hostchannel_ack_buffer_fn)(
    int handle,
    int channel,
    size_t bytes,
    int *status);
FABRICL_AOCL_MMD_H_EXTERN size_t aocl_mmd_hostchannel_ack_buffer(
    int handle,
    int channel,
    size_t bytes,
    int *status);

// Optional. Opens a host channel that holds `bytes`, and returns its positive number.
typedef int (*aocl_mmd_hostchannel_create_fn)(
    int handle,
    char *name,
    size_t bytes,
    int direction);
FABRICL_AOCL_MMD_H_EXTERN int aocl_mmd_hostchannel_create(
    int handle,
    char *name,
    size_t bytes,
    int direction);

// Optional. Closes a host channel.
typedef int (*aocl_mmd_hostchannel_destroy_fn)(
    int handle,
    int channel);
FABRICL_AOCL_MMD_H_EXTERN int aocl_mmd_hostchannel_destroy(
    int handle,
    int channel);

// Optional. Returns a span of free space or of waiting data, in whole packets, and consumes nothing.
typedef void *(*aocl_mmd_hostchannel_get_buffer_fn)(
    int handle,
    int channel,
    size_t *available,
    int *status);
FABRICL_AOCL_MMD_H_EXTERN void *aocl_mmd_hostchannel_get_buffer(
    int handle,
    int channel,
    size_t *available,
    int *status);

// Told that some kernel needs attention. May be called on any thread, or in a signal handler.
typedef void (*aocl_mmd_interrupt_handler_fn)(int handle, void *user_data);

// Opens the board of this name, and returns its handle, which is not negative.
typedef int (*aocl_mmd_open_fn)(
    const char *name);
FABRICL_AOCL_MMD_H_EXTERN int aocl_mmd_open(
    const char *name);

// From 18.1. Loads an image's `.acl.fpga.bin`, and returns the board's new handle.
typedef int (*aocl_mmd_program_fn)(
    int handle,
    void *data,
    size_t size,
    aocl_mmd_program_mode_t mode);
FABRICL_AOCL_MMD_H_EXTERN int aocl_mmd_program(
    int handle,
    void *data,
    size_t size,
    aocl_mmd_program_mode_t mode);

// Reads from an interface. With a null `op` it blocks.
typedef int (*aocl_mmd_read_fn)(
    int handle,
    aocl_mmd_op_t op,
    size_t len,
    void *dst,
    int iface,
    size_t offset);
FABRICL_AOCL_MMD_H_EXTERN int aocl_mmd_read(
    int handle,
    aocl_mmd_op_t op,
    size_t len,
    void *dst,
    int iface,
    size_t offset);

// Before 18.1. Loads an image's `.acl.fpga.bin`, losing memory, and returns the board's new handle.
typedef int (*aocl_mmd_reprogram_fn)(
    int handle,
    void *data,
    size_t size);
FABRICL_AOCL_MMD_H_EXTERN int aocl_mmd_reprogram(
    int handle,
    void *data,
    size_t size);

// Optional. Sets the function to call for an exception.
typedef int (*aocl_mmd_set_device_interrupt_handler_fn)(
    int handle,
    aocl_mmd_device_interrupt_handler_fn handler,
    void *user_data);
FABRICL_AOCL_MMD_H_EXTERN int aocl_mmd_set_device_interrupt_handler(
    int handle,
    aocl_mmd_device_interrupt_handler_fn handler,
    void *user_data);

// Sets the function to call while any kernel needs attention.
typedef int (*aocl_mmd_set_interrupt_handler_fn)(
    int handle,
    aocl_mmd_interrupt_handler_fn handler,
    void *user_data);
FABRICL_AOCL_MMD_H_EXTERN int aocl_mmd_set_interrupt_handler(
    int handle,
    aocl_mmd_interrupt_handler_fn handler,
    void *user_data);

// Told, once, that a transfer with an `op` has ended. `status` is 0 for success.
typedef void (*aocl_mmd_status_handler_fn)(int handle, void *user_data, aocl_mmd_op_t op, int status);

// Sets the function to call when a transfer with an `op` ends.
typedef int (*aocl_mmd_set_status_handler_fn)(
    int handle,
    aocl_mmd_status_handler_fn handler,
    void *user_data);
FABRICL_AOCL_MMD_H_EXTERN int aocl_mmd_set_status_handler(
    int handle,
    aocl_mmd_status_handler_fn handler,
    void *user_data);

// Optional. Allocates memory that may move between host and board, at the same address in both.
typedef void *(*aocl_mmd_shared_alloc_fn)(
    int handle,
    size_t size,
    size_t alignment,
    aocl_mmd_mem_properties_t *properties,
    int *error);
FABRICL_AOCL_MMD_H_EXTERN void *aocl_mmd_shared_alloc(
    int handle,
    size_t size,
    size_t alignment,
    aocl_mmd_mem_properties_t *properties,
    int *error);

// Optional, before 20.3. Allocates host memory that the board reaches at `*device_address`.
typedef void *(*aocl_mmd_shared_mem_alloc_fn)(
    int handle,
    size_t size,
    unsigned long long *device_address);
FABRICL_AOCL_MMD_H_EXTERN void *aocl_mmd_shared_mem_alloc(
    int handle,
    size_t size,
    unsigned long long *device_address);

// Optional, before 20.3. Frees what `aocl_mmd_shared_mem_alloc` returned.
typedef void (*aocl_mmd_shared_mem_free_fn)(
    int handle,
    void *pointer,
    size_t size);
FABRICL_AOCL_MMD_H_EXTERN void aocl_mmd_shared_mem_free(
    int handle,
    void *pointer,
    size_t size);

// Optional. Moves part of a shared allocation ahead of its use.
typedef int (*aocl_mmd_shared_migrate_fn)(
    int handle,
    void *pointer,
    size_t size,
    aocl_mmd_migrate_t destination);
FABRICL_AOCL_MMD_H_EXTERN int aocl_mmd_shared_migrate(
    int handle,
    void *pointer,
    size_t size,
    aocl_mmd_migrate_t destination);

// Writes to an interface. With a null `op` it blocks.
typedef int (*aocl_mmd_write_fn)(
    int handle,
    aocl_mmd_op_t op,
    size_t len,
    const void *src,
    int iface,
    size_t offset);
FABRICL_AOCL_MMD_H_EXTERN int aocl_mmd_write(
    int handle,
    aocl_mmd_op_t op,
    size_t len,
    const void *src,
    int iface,
    size_t offset);

// Lends the calling thread to the library. Returns non-zero if it did some work.
typedef int (*aocl_mmd_yield_fn)(
    int handle);
FABRICL_AOCL_MMD_H_EXTERN int aocl_mmd_yield(
    int handle);

// How one launch ended.
typedef struct fabricl_mmd_launch_result_t {
  // `FABRICL_MMD_LAUNCH_OK`, or negative. A failed launch still counts as finished in the registers.
  int32_t status;
  // When it began, in nanoseconds of `CLOCK_MONOTONIC`. 0 if unknown.
  uint64_t start_ns;
  // When it ended, on the same clock. 0 if unknown.
  uint64_t end_ns;
} fabricl_mmd_launch_result_t;

// A command's place among the application's, as a vector clock.
//
// Commands are put in chains, in which each comes after the one before, and are numbered there from 1.
typedef struct fabricl_mmd_order_t {
  // What the command is, such as "read buffer".
  const char *name;
  // The number of its queue, from 1.
  uint64_t queue;
  // Its chain.
  size_t chain;
  // For each chain, the number of the last command that comes before this one, or is this one.
  const uint64_t *clock;
  // The length of `clock`: at most 256.
  size_t chains;
} fabricl_mmd_order_t;

// Some bytes, at a device address without tags or at a host address.
typedef struct fabricl_mmd_range_t {
  // The first.
  uint64_t address;
  // How many.
  uint64_t len;
} fabricl_mmd_range_t;

// A launch that a board is to start by itself. Its kernel does not print.
typedef struct fabricl_mmd_launch_t {
  // Where its kernel's registers are.
  uint64_t csr_offset;
  // Its invocation image, as register maps 4 and 5 take that.
  uint8_t invocation[72];
  // Its arguments, as the registers take them.
  const uint8_t *args;
  // Their size.
  size_t args_size;
} fabricl_mmd_launch_t;

// The table that `fabricl_mmd_extension` returns. Any function may be null.
//
// Later versions only add fields at the end.
typedef struct fabricl_mmd_extension_t {
  // The size of this table as the library knows it. Fields beyond it count as null.
  size_t size;
  // `FABRICL_MMD_THREAD_SAFE` and the other flags above.
  uint64_t flags;
  // Takes the oldest result not yet taken of the kernel whose registers are at `csr_offset`.
  //
  // It is called once for each launch that the registers have reported as finished. For a failure
  // it also writes a NUL-terminated sentence to `reason`, cut to `reason_size` bytes. Returns 0, or
  // a negative number if there is no result. Other runtimes never call it, so a library keeps only
  // the latest results; a reset or programming drops them all.
  int (*launch_result)(int handle, uint64_t csr_offset, struct fabricl_mmd_launch_result_t *result, char *reason, size_t reason_size);
  // Writes the NUL-terminated path of the compiler for the board of this name, which need not be open.
  // Returns 0, or a negative number if there is none or the path needs more than `size` bytes.
  int (*compiler)(const char *name, char *path, size_t size);
  // Says that the contents of this range of global memory are no longer needed.
  int (*discard)(int handle, uint64_t offset, uint64_t len);
  // While `hold` is non-zero, autorun kernels do not start: not after programming, nor after a reset.
  // The setting passes to the handle that programming returns.
  int (*hold_autorun)(int handle, int hold);
  // Says whether some thread of the application now sleeps until the board has done something.
  // With that, a board whose kernels are all blocked can report a deadlock.
  void (*host_waiting)(int handle, int waiting);
  // Writes a NUL-terminated sentence on why the calling thread's last call failed, cut to `size`
  // bytes. Returns 0, or a negative number if it has nothing to say.
  int (*last_error)(char *message, size_t size);
  // Says that kernels may now use exactly this range, or that it was freed. `address` is a device
  // address without tags, or a host address. Set only by a board that checks kernels' accesses.
  int (*note_allocation)(int handle, uint64_t address, uint64_t len, int kind);
  // Says that the application has asked whether one of the board's commands has ended, and that
  // it had not. It comes for each such query, so it should be quick.
  void (*host_polled)(int handle);
  // Turns the board into the one that this whole image was built for: blank, with that name and those
  // memories, whose contents are lost. Returns its new handle, as programming does, or a negative
  // number if it cannot. With `act` 0 it only answers, and changes nothing.
  int (*impersonate)(int handle, const uint8_t *image, size_t size, int act);
  // Describes the argument with this index, for the later launches of the kernel whose registers are at
  // `csr_offset`. It comes for each pointer before each launch. `address` has no tags, and is 0 for local
  // memory. `len` is the size of the buffer, sub-buffer or local memory, and 0 for any other pointer.
  // Set only by a board that checks kernels' accesses.
  int (*note_argument)(int handle, uint64_t csr_offset, uint32_t index, uint64_t address, uint64_t len, uint32_t flags);
  // Gives the place of the launch that is started next. Set only by a board that looks for races or models time.
  int (*note_order)(int handle, const struct fabricl_mmd_order_t *order);
  // Says that a command of the host has read `count` ranges, or is about to write them. One command
  // may make several calls. The runtime's own transfers make none. Set only by one that looks for races.
  int (*note_access)(int handle, const struct fabricl_mmd_order_t *order, const struct fabricl_mmd_range_t *ranges, size_t count, int is_write);
  // Gives the launch that is started next, of whichever kernel, something to wait for. That is, one after another:
  // all the launches that the kernel whose registers are at `csr_offset` has now, unless that is
  // `FABRICL_MMD_NO_KERNEL`, and then `count` launches which the board starts by itself. The registers show nothing of
  // those: their time and their failure count as the started launch's. It replaces any earlier call. Returns 0, or a negative
  // number if it will do none of this. A launch that waits holds up its own kernel's later ones, so a board refuses wherever one of the
  // kernels waited for might itself wait for another.
  int (*launch_after)(int handle, uint64_t csr_offset, const struct fabricl_mmd_launch_t *launches, size_t count);
  // Says that a kernel is likely to write this range of global memory, for the first time since it was
  // allocated. It must not change the contents.
  int (*populate)(int handle, uint64_t offset, uint64_t len);
} fabricl_mmd_extension_t;

// Returns the library's table, which lives as long as the library, or null for none.
typedef const struct fabricl_mmd_extension_t *(*fabricl_mmd_extension_fn)(
    void);
FABRICL_AOCL_MMD_H_EXTERN const struct fabricl_mmd_extension_t *fabricl_mmd_extension(
    void);

// The interface version, such as `20.3` (string).
#define AOCL_MMD_VERSION 0

// The number of boards (`int`).
#define AOCL_MMD_NUM_BOARDS 1

// The names that `aocl_mmd_open` takes, joined by `;` (string).
#define AOCL_MMD_BOARD_NAMES 2

// The vendor's name (string).
#define AOCL_MMD_VENDOR_NAME 3

// The vendor's number (`int`).
#define AOCL_MMD_VENDOR_ID 4

// 1 if handlers run only while the runtime calls `aocl_mmd_yield` (`int`). From 14.1.
#define AOCL_MMD_USES_YIELD 5

// The kinds of memory, as `AOCL_MMD_PHYSICAL_MEMORY` and `AOCL_MMD_SVM_*` bits (`int`). From 14.1.
#define AOCL_MMD_MEM_TYPES_SUPPORTED 6

// The number of kernel interfaces (`int`).
#define AOCL_MMD_NUM_KERNEL_INTERFACES 1

// The interface of the kernel registers (`int`).
#define AOCL_MMD_KERNEL_INTERFACES 2

// The interface of the kernel clock's PLL, or -1 for none (`int`).
#define AOCL_MMD_PLL_INTERFACES 3

// The interface of all global memories (`int`).
#define AOCL_MMD_MEMORY_INTERFACE 4

// The temperature in degrees Celsius (`float`).
#define AOCL_MMD_TEMPERATURE 5

// A description of the PCIe link (string).
#define AOCL_MMD_PCIE_INFO 6

// The board's name, for people (string).
#define AOCL_MMD_BOARD_NAME 7

// A number that tells the board from others (`int`).
#define AOCL_MMD_BOARD_UNIQUE_ID 8

// How many reads may be under way at once (`int`). From 18.1.
#define AOCL_MMD_CONCURRENT_READS 9

// How many writes may be under way at once (`int`). From 18.1.
#define AOCL_MMD_CONCURRENT_WRITES 10

// How many transfers may be under way at once (`int`). From 18.1.
#define AOCL_MMD_CONCURRENT_READS_OR_WRITES 11

// The least alignment of a host allocation (`size_t`). From 20.3.
#define AOCL_MMD_MIN_HOST_MEMORY_ALIGNMENT 12

// `AOCL_MMD_MEM_CAPABILITY_*` bits of host allocations (`unsigned`). From 20.3.
#define AOCL_MMD_HOST_MEM_CAPABILITIES 13

// `AOCL_MMD_MEM_CAPABILITY_*` bits of shared allocations (`unsigned`). From 20.3.
#define AOCL_MMD_SHARED_MEM_CAPABILITIES 14

// `AOCL_MMD_MEM_CAPABILITY_*` bits of device allocations (`unsigned`). From 20.3.
#define AOCL_MMD_DEVICE_MEM_CAPABILITIES 15

// The unit of concurrent access to host allocations (`size_t`).
#define AOCL_MMD_HOST_MEM_CONCURRENT_GRANULARITY 16

// The unit of concurrent access to shared allocations (`size_t`).
#define AOCL_MMD_SHARED_MEM_CONCURRENT_GRANULARITY 17

// The unit of concurrent access to device allocations (`size_t`).
#define AOCL_MMD_DEVICE_MEM_CONCURRENT_GRANULARITY 18

// Global memory must survive. The call fails, and changes nothing, if it cannot.
#define AOCL_MMD_PROGRAM_PRESERVE_GLOBAL_MEM 1

// The value names a memory.
#define AOCL_MMD_MEM_PROPERTIES_GLOBAL_MEMORY 1

// The value is a bank.
#define AOCL_MMD_MEM_PROPERTIES_MEMORY_BANK 2

// The value is a buffer location. From 2024.2.
#define AOCL_MMD_MEM_PROPERTIES_BUFFER_LOCATION 3

// To the host.
#define AOCL_MMD_MIGRATE_TO_HOST 0

// To the board.
#define AOCL_MMD_MIGRATE_TO_DEVICE 1

#endif  /* FABRICL_AOCL_MMD_H */
