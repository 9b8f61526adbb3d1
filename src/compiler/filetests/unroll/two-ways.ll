; Each way keeps its own store, which is contiguous across lanes.
; stays: store i32 1
; never: select

define spir_kernel void @k(ptr addrspace(1) %odd, ptr addrspace(1) %even, i1 %is_odd) {
  br i1 %is_odd, label %left, label %right
left:
  store i32 1, ptr addrspace(1) %odd
  br label %end
right:
  store i32 2, ptr addrspace(1) %even
  br label %end
end:
  ret void
}
