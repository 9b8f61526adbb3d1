"""Finds the board with dpctl, and sends bytes through its memory and back."""

import dpctl
import dpctl.memory

device = next(d for d in dpctl.get_devices() if "fabricl" in d.sycl_platform.name)
queue = dpctl.SyclQueue(device)
print(device.name)

message = bytearray(b"through the board")
on_board = dpctl.memory.MemoryUSMDevice(len(message), queue=queue)
shared = dpctl.memory.MemoryUSMShared(len(message), queue=queue)
on_board.copy_from_host(message)
shared.copy_from_device(on_board)
assert bytes(shared) == message
print(bytes(shared).decode())
