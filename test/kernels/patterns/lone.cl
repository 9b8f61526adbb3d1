// On each trip one work-item works alone, on values and an array of its own.
kernel void k(global int *data) {
    int place = get_local_id(0), own[4] = {place, 1, 2, 3}, state = data[place], turns = data[100];
    for (int turn = 0; turn < turns; turn++) {
        if (place == turn) {
            int one = atomic_inc(&data[101]) >= 0;
            for (int i = 0; i < state; i++) own[(i + state) % 4] += one;
        }
        state += 1;
    }
    data[place] = own[0] + 100 * own[1] + 10000 * own[2] + 1000000 * own[3];
}
