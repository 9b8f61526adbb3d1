; The accesses that the vectoriser makes are labelled too.
; with: plan-lanes
; new: !"global"

define spir_kernel void @k(ptr addrspace(1) %out) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %mine = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store i32 1, ptr addrspace(1) %mine
  ret void
}
