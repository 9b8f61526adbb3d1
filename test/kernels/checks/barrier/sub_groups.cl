// launch: tail global=40 local=20 int[40]=1 38
// launch: trips global=16 local=16 int[16]=i
// launch: by_sub_group global=32 local=32 int[32]=1
// launch: arguments global=16 local=16 int[16]=i

kernel void tail(global int *data, int n) {
    int id = get_global_id(0);
    FAULTY(if (id >= n) return, );
    data[id] = sub_group_reduce_add(id < n ? data[id] : 0); // expect: barrier - "(36,0,0) called it without the one whose sub-group local id is 2"
}

kernel void trips(global int *data) {
    int id = get_global_id(0);
    for (int left = data[id]; FAULTY(left > 0, sub_group_any(left > 0)); left--)
        sub_group_barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier - "local id is 0"
}

// Sub-groups may go their own ways, and a part of one may call what is made for that.
kernel void by_sub_group(global int *data) {
    int id = get_global_id(0);
    if (id / 16 == data[id]) data[id] = sub_group_scan_inclusive_add(id);
    if (id & 1) data[id] = sub_group_non_uniform_reduce_max(id);
}

// Only those that take part must agree, and not in a shuffle.
kernel void arguments(global int *data) {
    int id = get_global_id(0), x = data[id];
    x = FAULTY(sub_group_broadcast, sub_group_shuffle)(x, id / 8); // expect: barrier - "(8,0,0) passed 1 and another passed 0"
    if (id >= 4) x = sub_group_non_uniform_broadcast(x, FAULTY(id, min(id, 4))); // expect: barrier - "passed 5 and another passed 4"
    data[id] = sub_group_rotate(x, FAULTY(id, 3)); // expect: barrier - "argument differs within a sub-group"
}
