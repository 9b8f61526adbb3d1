; The second row is written between the two shifts, so they are not made at once.
; stays: alloca [2 x [100 x i32]]

define spir_kernel void @k(ptr addrspace(1) %out, i64 %n) {
  %lines = alloca [2 x [100 x i32]]
  %first = getelementptr i8, ptr %lines, i64 4
  %row = getelementptr i8, ptr %lines, i64 400
  %second = getelementptr i8, ptr %lines, i64 404
  br label %head
head:
  %new = load volatile i32, ptr addrspace(1) %out
  call void @llvm.memmove(ptr %first, ptr %lines, i64 396, i1 false)
  store i32 %new, ptr %row
  call void @llvm.memmove(ptr %second, ptr %row, i64 396, i1 false)
  %at = getelementptr i32, ptr %lines, i64 %n
  %tap = load i32, ptr %at
  store volatile i32 %tap, ptr addrspace(1) %out
  br label %head
}
