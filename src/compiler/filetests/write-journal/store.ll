; A write is written down with its data, and its call stays for when there is no room.
; with: check=race
; new: @__fabricl_journal()
; new: @llvm.memcpy
; stays: @__fabricl_trace_write(

define spir_kernel void @k(ptr addrspace(1) %out) {
  store i32 0, ptr addrspace(1) %out
  ret void
}
