// A scan follows the linear ids, although the accesses would be contiguous down the columns.
#pragma OPENCL FP_CONTRACT OFF

kernel void test(global const long *restrict in12, global int4 *out15, global uint *out17, int n18) {
    int x3 = (int)((ulong)get_global_id(0));
    int y4 = (int)((ulong)get_global_id(1));
    int me5 = (x3 * ((int)((ulong)get_global_size(1)))) + y4;
    uint h9 = 1u;
    long v13 = work_group_scan_exclusive_min((&in12[5])[x3]);
    out15[me5] ^= ((int4)(1));
    h9 = (uint)v13;
    out17[(x3 * n18) + y4] = h9;
}

/* How to run it, with `generator replay`. Data is in hexadecimal, and -- is padding.
options = "-cl-std=CL2.0 -w -report -cpu=x86-64"
check = false
light = true

[[launch]]
kernel = "test"
offset = [0, 0]
global = [2, 2]
local = [2, 2]

[[launch.argument]]
name = "in12"
before = "8a091d86cad3da95 61bf772681a01d40 3078b9911a7e3048 0a00000000000000 ae3c03e655ccfde5 5f546d7dbffc336c b14c63553c295c64"

[[launch.argument]]
name = "out15"
before = "b3869dd34156279a12804bc78bb4c6c1 c873cac392fc22d900000000c298eea8 fe43b14f9579a863aea6e3132ad1db16 a23d7cb5b121106e020000009709ed4c ca60837298cf1b15c218e240ffffffff 044f05370300000078252b940a000000 f0a54fc42795209f860b8bf0e864e61e f6f3f72eeff56c7f0500000000000080 b5fbdacd0600000059cb301c715106a1 75ee1bd3f8d8ab88fbf895153895080e 000000807aba5401b3769ffe0c000000 d71adc9dc7596521000000807f1e19eb"
after = "b2869dd34056279a13804bc78ab4c6c1 c973cac393fc22d901000000c398eea8 ff43b14f9479a863afa6e3132bd1db16 a33d7cb5b021106e030000009609ed4c ca60837298cf1b15c218e240ffffffff 044f05370300000078252b940a000000 f0a54fc42795209f860b8bf0e864e61e f6f3f72eeff56c7f0500000000000080 b5fbdacd0600000059cb301c715106a1 75ee1bd3f8d8ab88fbf895153895080e 000000807aba5401b3769ffe0c000000 d71adc9dc7596521000000807f1e19eb"

[[launch.argument]]
name = "out17"
before = "ffffffff 08398d73 43783da4 3a2481ae 5528808e 304cd54d 06000000 37f919bf cd589d34 ce65bc70 cd2a03d3 67c2b19d 6fd2a2cf d9eb69e5 00000000 2d37db72 eab4c7c6 1e47d962 5a419112"
after = "ffffffff b14c6355 43783da4 3a2481ae 5528808e 304cd54d 06000000 37f919bf cd589d34 5f546d7d b14c6355 67c2b19d 6fd2a2cf d9eb69e5 00000000 2d37db72 eab4c7c6 1e47d962 5a419112"

[[launch.argument]]
name = "n18"
value = "09000000"
*/
