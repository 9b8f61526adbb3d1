; The fourth element of a vector of four is no padding.
; never: @llvm.memmove
; stays: store <4 x i32>

define spir_kernel void @k(ptr addrspace(1) %out) {
  %line = alloca [100 x <4 x i32>]
  call void @llvm.memcpy(ptr %line, ptr addrspace(1) %out, i64 1600, i1 false)
  br label %head
head:
  %i = phi i64 [0, %0], [%next, %head]
  %next = add i64 %i, 1
  %from = getelementptr <4 x i32>, ptr %line, i64 %next
  %old = load <4 x i32>, ptr %from
  %element = shufflevector <4 x i32> %old, <4 x i32> zeroinitializer, <4 x i32> <i32 0, i32 1, i32 2, i32 4>
  %to = getelementptr <4 x i32>, ptr %line, i64 %i
  store <4 x i32> %element, ptr %to
  %again = icmp ult i64 %next, 99
  br i1 %again, label %head, label %end
end:
  call void @llvm.memcpy(ptr addrspace(1) %out, ptr %line, i64 1600, i1 false)
  ret void
}
