; A loop for each lane, which is then fed, makes one move.
; new: i64 792
; gone: load i32

define spir_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %line = alloca [100 x [2 x i32]]
  call void @llvm.memcpy(ptr %line, ptr addrspace(1) %out, i64 800, i1 false)
  br label %lane
lane:
  %l = phi i64 [0, %0], [%other, %feed]
  br label %column
column:
  %i = phi i64 [0, %lane], [%next, %column]
  %next = add i64 %i, 1
  %from = getelementptr [2 x i32], ptr %line, i64 %next, i64 %l
  %to = getelementptr [2 x i32], ptr %line, i64 %i, i64 %l
  %element = load i32, ptr %from
  store i32 %element, ptr %to
  %again = icmp ult i64 %next, 99
  br i1 %again, label %column, label %feed
feed:
  %new = getelementptr [2 x i32], ptr %line, i64 99, i64 %l
  store i32 %n, ptr %new
  %other = add i64 %l, 1
  %more = icmp ult i64 %other, 2
  br i1 %more, label %lane, label %end
end:
  call void @llvm.memcpy(ptr addrspace(1) %out, ptr %line, i64 800, i1 false)
  ret void
}
