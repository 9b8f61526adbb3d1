//! Query numbers, flags and error codes.

use core::ffi::{c_int, c_uint};

/// A question for `aocl_mmd_get_offline_info`.
pub type aocl_mmd_offline_info_t = c_int;
/// The interface version, such as `20.3` (string).
pub const AOCL_MMD_VERSION: aocl_mmd_offline_info_t = 0;
/// The number of boards (`int`).
pub const AOCL_MMD_NUM_BOARDS: aocl_mmd_offline_info_t = 1;
/// The names that `aocl_mmd_open` takes, joined by `;` (string).
pub const AOCL_MMD_BOARD_NAMES: aocl_mmd_offline_info_t = 2;
/// The vendor's name (string).
pub const AOCL_MMD_VENDOR_NAME: aocl_mmd_offline_info_t = 3;
/// The vendor's number (`int`).
pub const AOCL_MMD_VENDOR_ID: aocl_mmd_offline_info_t = 4;
/// 1 if handlers run only while the runtime calls `aocl_mmd_yield` (`int`). From 14.1.
pub const AOCL_MMD_USES_YIELD: aocl_mmd_offline_info_t = 5;
/// The kinds of memory, as `AOCL_MMD_PHYSICAL_MEMORY` and `AOCL_MMD_SVM_*` bits (`int`). From 14.1.
pub const AOCL_MMD_MEM_TYPES_SUPPORTED: aocl_mmd_offline_info_t = 6;

/// The board has memory of its own.
pub const AOCL_MMD_PHYSICAL_MEMORY: c_int = 1;
/// The board supports coarse-grained shared virtual memory.
pub const AOCL_MMD_SVM_COARSE_GRAIN_BUFFER: c_int = 2;
/// The board supports fine-grained shared virtual memory.
pub const AOCL_MMD_SVM_FINE_GRAIN_BUFFER: c_int = 4;
/// The board reaches all of the host's memory.
pub const AOCL_MMD_SVM_FINE_GRAIN_SYSTEM: c_int = 8;

/// A question for `aocl_mmd_get_info`.
pub type aocl_mmd_info_t = c_int;
/// The number of kernel interfaces (`int`).
pub const AOCL_MMD_NUM_KERNEL_INTERFACES: aocl_mmd_info_t = 1;
/// The interface of the kernel registers (`int`).
pub const AOCL_MMD_KERNEL_INTERFACES: aocl_mmd_info_t = 2;
/// The interface of the kernel clock's PLL, or -1 for none (`int`).
pub const AOCL_MMD_PLL_INTERFACES: aocl_mmd_info_t = 3;
/// The interface of all global memories (`int`).
pub const AOCL_MMD_MEMORY_INTERFACE: aocl_mmd_info_t = 4;
/// The temperature in degrees Celsius (`float`).
pub const AOCL_MMD_TEMPERATURE: aocl_mmd_info_t = 5;
/// A description of the PCIe link (string).
pub const AOCL_MMD_PCIE_INFO: aocl_mmd_info_t = 6;
/// The board's name, for people (string).
pub const AOCL_MMD_BOARD_NAME: aocl_mmd_info_t = 7;
/// A number that tells the board from others (`int`).
pub const AOCL_MMD_BOARD_UNIQUE_ID: aocl_mmd_info_t = 8;
/// How many reads may be under way at once (`int`). From 18.1.
pub const AOCL_MMD_CONCURRENT_READS: aocl_mmd_info_t = 9;
/// How many writes may be under way at once (`int`). From 18.1.
pub const AOCL_MMD_CONCURRENT_WRITES: aocl_mmd_info_t = 10;
/// How many transfers may be under way at once (`int`). From 18.1.
pub const AOCL_MMD_CONCURRENT_READS_OR_WRITES: aocl_mmd_info_t = 11;
/// The least alignment of a host allocation (`size_t`). From 20.3.
pub const AOCL_MMD_MIN_HOST_MEMORY_ALIGNMENT: aocl_mmd_info_t = 12;
/// `AOCL_MMD_MEM_CAPABILITY_*` bits of host allocations (`unsigned`). From 20.3.
pub const AOCL_MMD_HOST_MEM_CAPABILITIES: aocl_mmd_info_t = 13;
/// `AOCL_MMD_MEM_CAPABILITY_*` bits of shared allocations (`unsigned`). From 20.3.
pub const AOCL_MMD_SHARED_MEM_CAPABILITIES: aocl_mmd_info_t = 14;
/// `AOCL_MMD_MEM_CAPABILITY_*` bits of device allocations (`unsigned`). From 20.3.
pub const AOCL_MMD_DEVICE_MEM_CAPABILITIES: aocl_mmd_info_t = 15;
/// The unit of concurrent access to host allocations (`size_t`).
pub const AOCL_MMD_HOST_MEM_CONCURRENT_GRANULARITY: aocl_mmd_info_t = 16;
/// The unit of concurrent access to shared allocations (`size_t`).
pub const AOCL_MMD_SHARED_MEM_CONCURRENT_GRANULARITY: aocl_mmd_info_t = 17;
/// The unit of concurrent access to device allocations (`size_t`).
pub const AOCL_MMD_DEVICE_MEM_CONCURRENT_GRANULARITY: aocl_mmd_info_t = 18;

/// This kind of allocation exists.
pub const AOCL_MMD_MEM_CAPABILITY_SUPPORTED: c_uint = 1;
/// Atomic operations work on it.
pub const AOCL_MMD_MEM_CAPABILITY_ATOMIC: c_uint = 2;
/// Host and kernels may use it at the same time.
pub const AOCL_MMD_MEM_CAPABILITY_CONCURRENT: c_uint = 4;
/// Other boards reach it.
pub const AOCL_MMD_MEM_CAPABILITY_P2P: c_uint = 8;

/// The flags of `aocl_mmd_program`.
pub type aocl_mmd_program_mode_t = c_int;
/// Global memory must survive. The call fails, and changes nothing, if it cannot.
pub const AOCL_MMD_PROGRAM_PRESERVE_GLOBAL_MEM: aocl_mmd_program_mode_t = 1;

/// A key or value in an allocation's list of pairs, which ends with a key of 0.
pub type aocl_mmd_mem_properties_t = c_int;
/// The value names a memory.
pub const AOCL_MMD_MEM_PROPERTIES_GLOBAL_MEMORY: aocl_mmd_mem_properties_t = 1;
/// The value is a bank.
pub const AOCL_MMD_MEM_PROPERTIES_MEMORY_BANK: aocl_mmd_mem_properties_t = 2;
/// The value is a buffer location. From 2024.2.
pub const AOCL_MMD_MEM_PROPERTIES_BUFFER_LOCATION: aocl_mmd_mem_properties_t = 3;

/// Where `aocl_mmd_shared_migrate` moves memory.
pub type aocl_mmd_migrate_t = c_int;
/// To the host.
pub const AOCL_MMD_MIGRATE_TO_HOST: aocl_mmd_migrate_t = 0;
/// To the board.
pub const AOCL_MMD_MIGRATE_TO_DEVICE: aocl_mmd_migrate_t = 1;

/// An allocation call succeeded.
pub const AOCL_MMD_ERROR_SUCCESS: c_int = 0;
/// The handle names no open board.
pub const AOCL_MMD_ERROR_INVALID_HANDLE: c_int = -1;
/// There is no room.
pub const AOCL_MMD_ERROR_OUT_OF_MEMORY: c_int = -2;
/// The library cannot give that alignment.
pub const AOCL_MMD_ERROR_UNSUPPORTED_ALIGNMENT: c_int = -3;
/// A property or its value is unknown.
pub const AOCL_MMD_ERROR_UNSUPPORTED_PROPERTY: c_int = -4;
/// The library did not allocate that pointer.
pub const AOCL_MMD_ERROR_INVALID_POINTER: c_int = -5;
/// The range to migrate is not valid.
pub const AOCL_MMD_ERROR_INVALID_MIGRATION_SIZE: c_int = -6;

/// The direction of a host channel that the host reads.
pub const AOCL_MMD_CHANNEL_TO_HOST: c_int = 0;
/// The direction of a host channel that the host writes.
pub const AOCL_MMD_CHANNEL_TO_DEVICE: c_int = 1;

/// A memory error was corrected.
pub const AOCL_MMD_EXCEPTION_ECC_CORRECTABLE: u64 = 1;
/// A memory error could not be corrected.
pub const AOCL_MMD_EXCEPTION_ECC_UNCORRECTABLE: u64 = 2;
