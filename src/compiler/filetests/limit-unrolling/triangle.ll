; The inner loop's trips follow from the outer's counter, and are too many in all.
; gone: llvm.loop.unroll.full
; stays: llvm.loop.unroll.enable

define spir_kernel void @k(ptr addrspace(1) %out) {
  br label %outer
outer:
  %i = phi i32 [1, %0], [%twice, %latch]
  br label %inner
inner:
  %j = phi i32 [0, %outer], [%next, %inner]
  store volatile i32 %j, ptr addrspace(1) %out
  %next = add i32 %j, 1
  %more = icmp ult i32 %next, %i
  br i1 %more, label %inner, label %latch, !llvm.loop !0
latch:
  %twice = shl i32 %i, 1
  %again = icmp ult i32 %twice, 4096
  br i1 %again, label %outer, label %end, !llvm.loop !1
end:
  ret void
}

!0 = distinct !{!0, !{!"llvm.loop.unroll.enable"}}
!1 = distinct !{!1, !{!"llvm.loop.unroll.full"}}
