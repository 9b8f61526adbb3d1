; The first may be waiting for the others' counts to go, if both arguments are one buffer.
; with: simplify
; new: a loop waits

define spir_kernel void @k(ptr addrspace(1) %flag, ptr addrspace(1) %count) {
  %id = call i64 @_Z12get_local_idj(i32 0)
  %before = atomicrmw add ptr addrspace(1) %count, i32 1 seq_cst
  %short = trunc i64 %id to i32
  %chosen = icmp eq i32 %short, 0
  br i1 %chosen, label %head, label %end
head:
  %seen = load volatile i32, ptr addrspace(1) %flag
  %again = icmp ne i32 %seen, 1
  br i1 %again, label %head, label %end
end:
  %after = atomicrmw sub ptr addrspace(1) %count, i32 1 seq_cst
  ret void
}
