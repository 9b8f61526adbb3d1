; A break that goes through the end of its scope leaves the loop directly, so the counter has one next value.
; stays: store i32 1
; gone: %moved

define spir_kernel void @k(ptr addrspace(1) %out) {
  br label %head
head:
  %i = phi i32 [0, %0], [%moved, %scope]
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %i
  %x = load i32, ptr addrspace(1) %mine
  %stops = icmp eq i32 %x, 0
  br i1 %stops, label %stop, label %rest
stop:
  store i32 1, ptr addrspace(1) %out
  br label %scope
rest:
  %next = add i32 %i, 1
  br label %scope
scope:
  %moved = phi i32 [%i, %stop], [%next, %rest]
  %way = phi i32 [2, %stop], [0, %rest]
  switch i32 %way, label %end [i32 0, label %head]
end:
  ret void
}
