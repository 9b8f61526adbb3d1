; new: [8 x i32] [i32 3, i32 1, i32 4, i32 15, i32 9, i32 2, i32 6, i32 5]
; gone: switch i32

define spir_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  switch i32 %n, label %end [
    i32 0, label %c0 i32 1, label %c1 i32 2, label %c2 i32 3, label %c3
    i32 4, label %c4 i32 5, label %c5 i32 6, label %c6 i32 7, label %c7]
c0: br label %end
c1: br label %end
c2: br label %end
c3: br label %end
c4: br label %end
c5: br label %end
c6: br label %end
c7: br label %end
end:
  %code = phi i32 [0, %0], [3, %c0], [1, %c1], [4, %c2], [15, %c3], [9, %c4], [2, %c5], [6, %c6], [5, %c7]
  store i32 %code, ptr addrspace(1) %out
  ret void
}
