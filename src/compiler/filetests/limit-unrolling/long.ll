; A processor gains nothing from so many copies.
; gone: llvm.loop.unroll.enable

define spir_kernel void @k(ptr addrspace(1) %out) {
  br label %head
head:
  %i = phi i64 [0, %0], [%next, %head]
  %at = getelementptr i64, ptr addrspace(1) %out, i64 %i
  store i64 %i, ptr addrspace(1) %at
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 1000
  br i1 %again, label %head, label %end, !llvm.loop !0
end:
  ret void
}

!0 = distinct !{!0, !{!"llvm.loop.unroll.enable"}}
