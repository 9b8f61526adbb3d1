; The kernel through which the host reaches device globals on the copy-kernel route.
; An address counts from the start of the statics block.
define spir_kernel void @NAME(ptr addrspace(1) %staging, i64 %address, i64 %size, i32 %to_global)
    !kernel_arg_name !0 !kernel_arg_type !1 !max_global_work_dim !2 {
  %variable = getelementptr i8, ptr addrspace(1) inttoptr (i64 BASE to ptr addrspace(1)), i64 %address
  %inward = icmp ne i32 %to_global, 0
  %to = select i1 %inward, ptr addrspace(1) %variable, ptr addrspace(1) %staging
  %from = select i1 %inward, ptr addrspace(1) %staging, ptr addrspace(1) %variable
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 %size, i1 false)
  ret void
}

declare void @llvm.memcpy.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)

!0 = !{!"staging", !"address", !"size", !"to_global"}
!1 = !{!"uchar*", !"ulong", !"ulong", !"uint"}
!2 = !{i32 0}
