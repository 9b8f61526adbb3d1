; Trips that do not poll are counted, and one that does counts for all.
; new: store i32 1024

define spir_kernel void @k(ptr addrspace(1) %out) {
  br label %head
head:
  %i = phi i8 [0, %0], [%next, %latch]
  %looks = icmp eq i8 %i, 0
  br i1 %looks, label %look, label %latch
look:
  %flag = load volatile i32, ptr addrspace(1) %out
  %again = icmp eq i32 %flag, 0
  br i1 %again, label %latch, label %end
latch:
  %next = add i8 %i, 1
  br label %head
end:
  ret void
}
