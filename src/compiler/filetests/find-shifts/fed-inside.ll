; The last trip, which takes a new element, is written out behind the move.
; new: i64 396
; new: store i32 7
; gone: phi i32

define spir_kernel void @k(ptr addrspace(1) %out) {
  %line = alloca [100 x i32]
  call void @llvm.memcpy(ptr %line, ptr addrspace(1) %out, i64 400, i1 false)
  br label %head
head:
  %i = phi i64 [0, %0], [%next, %latch]
  %next = add i64 %i, 1
  %last = icmp eq i64 %i, 99
  br i1 %last, label %latch, label %read
read:
  %from = getelementptr i32, ptr %line, i64 %next
  %old = load i32, ptr %from
  br label %latch
latch:
  %element = phi i32 [7, %head], [%old, %read]
  %to = getelementptr i32, ptr %line, i64 %i
  store i32 %element, ptr %to
  %again = icmp ult i64 %next, 100
  br i1 %again, label %head, label %end
end:
  call void @llvm.memcpy(ptr addrspace(1) %out, ptr %line, i64 400, i1 false)
  ret void
}
