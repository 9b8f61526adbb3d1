// Here the kernel calls the board for each access, and one is too long for any batch.
// options: -cl-opt-disable
// launch: blocks global=4 local=4 int[10240]=i
struct block { int words[2048]; };

kernel void blocks(global struct block *list) {
    int i = get_global_id(0);
    if (i == 3) list[4] = list[FAULTY(1, 3)]; // expect: race list "work-item (1,0,0) wrote"
    else for (int at = 1024; at < 1040; at++) list[i].words[at] = -1;
}
