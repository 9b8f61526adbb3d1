; An argument that only scales the id is taken to be 1, so this is more than a gather and a scatter.
; new: vectorised across 16

define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i64 %increment) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %index = mul i64 %id, %increment
  %from = getelementptr i32, ptr addrspace(1) %in, i64 %index
  %to = getelementptr i32, ptr addrspace(1) %out, i64 %index
  %x = load i32, ptr addrspace(1) %from
  store i32 %x, ptr addrspace(1) %to
  ret void
}
