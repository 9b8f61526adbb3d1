; Each lane counts on its own, with no vector of counts.
; with: plan-lanes
; stays: add i8
; never: add <8 x i8>

define spir_kernel void @k(ptr addrspace(1) %counts, ptr addrspace(1) %bins) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %mine = getelementptr i64, ptr addrspace(1) %bins, i64 %id
  %bin = load i64, ptr addrspace(1) %mine
  %count = getelementptr i8, ptr addrspace(1) %counts, i64 %bin
  %old = load i8, ptr addrspace(1) %count
  %new = add i8 %old, 1
  store i8 %new, ptr addrspace(1) %count
  call void @_Z7barrierj(i32 1)
  ret void
}
