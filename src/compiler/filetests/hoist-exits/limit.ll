; Work-items beyond a limit leave at once, so the entry point may leave them out.
; with: plan-lanes
; new: @fabricl.window

define spir_kernel void @k(ptr addrspace(1) %out, i64 %n) {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %mine = getelementptr i32, ptr addrspace(1) %out, i64 %id
  %stays = icmp ult i64 %id, %n
  br i1 %stays, label %work, label %end
work:
  store i32 1, ptr addrspace(1) %mine
  br label %end
end:
  ret void
}
