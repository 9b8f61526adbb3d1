; One lane leaves on each trip, but behind the loop they are together.
; with: plan-lanes
; never: @fabricl.lone.

define spir_kernel void @k(ptr addrspace(1) %out, i64 %n) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %mine = getelementptr i32, ptr addrspace(1) %out, i64 %id
  br label %head
head:
  %i = phi i64 [0, %0], [%next, %latch]
  %chosen = icmp eq i64 %id, %i
  br i1 %chosen, label %work, label %latch
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %head, label %end
work:
  store i32 1, ptr addrspace(1) %mine
  br label %end
end:
  ret void
}
