; One lane at most has the id.
; with: plan-lanes
; new: @fabricl.lone.

define spir_kernel void @k(ptr addrspace(1) %out, i64 %n) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %mine = getelementptr i32, ptr addrspace(1) %out, i64 %id
  %chosen = icmp eq i64 %id, %n
  br i1 %chosen, label %work, label %end
work:
  store i32 1, ptr addrspace(1) %mine
  br label %end
end:
  ret void
}
