; A group that is contiguous down its columns has its lanes there.
; new: work-items of dimension 1

define spir_kernel void @k(ptr addrspace(1) %out, i64 %n) {
  %row = call i64 @_Z12get_local_idj(i32 0)
  %column = call i64 @_Z12get_local_idj(i32 1)
  %first = mul i64 %row, %n
  %index = add i64 %first, %column
  %mine = getelementptr i32, ptr addrspace(1) %out, i64 %index
  store i32 1, ptr addrspace(1) %mine
  call void @_Z7barrierj(i32 1)
  ret void
}
