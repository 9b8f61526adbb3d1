; A store to the same memory may change what a later trip reads.
; with: plan-lanes
; stays: vectorised across 8 work-items
; never: x float>

define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i64 %n) {
start:
  %id = call i64 @_Z13get_global_idj(i32 0)
  %mine = getelementptr float, ptr addrspace(1) %out, i64 %id
  %first = mul i64 %id, %n
  %row = getelementptr float, ptr addrspace(1) %in, i64 %first
  br label %trip
trip:
  %k = phi i64 [ 0, %start ], [ %next, %trip ]
  %sum = phi float [ 0.0, %start ], [ %more, %trip ]
  %at = getelementptr float, ptr addrspace(1) %row, i64 %k
  %x = load float, ptr addrspace(1) %at
  %square = fmul float %x, %x
  %share = fdiv float %square, %sum
  %more = fadd float %sum, %share
  store float %more, ptr addrspace(1) %mine
  %next = add i64 %k, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %trip, label %end
end:
  store float %more, ptr addrspace(1) %mine
  ret void
}
