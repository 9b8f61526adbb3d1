; A condition from outside the loop chooses between a move and a fill.
; new: @llvm.memmove
; new: @llvm.memset
; gone: store i32

define spir_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %line = alloca [100 x i32]
  call void @llvm.memcpy(ptr %line, ptr addrspace(1) %out, i64 400, i1 false)
  %reset = icmp eq i32 %n, 0
  br label %head
head:
  %i = phi i64 [0, %0], [%next, %head]
  %next = add i64 %i, 1
  %from = getelementptr i32, ptr %line, i64 %next
  %old = load i32, ptr %from
  %element = select i1 %reset, i32 0, i32 %old
  %to = getelementptr i32, ptr %line, i64 %i
  store i32 %element, ptr %to
  %again = icmp ult i64 %next, 99
  br i1 %again, label %head, label %end
end:
  call void @llvm.memcpy(ptr addrspace(1) %out, ptr %line, i64 400, i1 false)
  ret void
}
