; Unrolled, this loop lets its array live in registers.
; stays: llvm.loop.unroll.enable

define spir_kernel void @k(ptr addrspace(1) %out) {
  %array = alloca [400 x i64]
  br label %head
head:
  %i = phi i64 [0, %0], [%next, %head]
  %at = getelementptr i64, ptr %array, i64 %i
  store i64 %i, ptr %at
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 400
  br i1 %again, label %head, label %end, !llvm.loop !0
end:
  ret void
}

!0 = distinct !{!0, !{!"llvm.loop.unroll.enable"}}
