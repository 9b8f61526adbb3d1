; Only the first of a row waits, and no lane comes before it.
; with: simplify
; new: vectorised across 16

define spir_kernel void @k(ptr addrspace(1) %flag, ptr addrspace(1) %out) {
  %id = call i64 @_Z12get_local_idj(i32 0)
  %mine = getelementptr i32, ptr addrspace(1) %out, i64 %id
  %short = trunc i64 %id to i32
  %chosen = icmp eq i32 %short, 0
  br i1 %chosen, label %head, label %end
head:
  %seen = load volatile i32, ptr addrspace(1) %flag
  %again = icmp eq i32 %seen, 0
  br i1 %again, label %head, label %end
end:
  store i32 1, ptr addrspace(1) %mine
  ret void
}
