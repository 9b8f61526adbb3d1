"""Two kernels joined by a channel, from PyOpenCL.

fabricl run -- python3 pipeline.py
"""

import sys

import numpy as np
import pyopencl as cl

SOURCE = """
#pragma OPENCL EXTENSION cl_intel_channels : enable
channel int samples __attribute__((depth(8)));

kernel void load(global const int *in, int count) {
    for (int i = 0; i < count; i++) write_channel_intel(samples, in[i]);
}

kernel void accumulate(global int *out, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) out[i] = sum += read_channel_intel(samples);
}
"""


def main() -> int:
    """Sum a signal on the board, and compare the result with NumPy's."""
    platform = next(p for p in cl.get_platforms() if "fabricl" in p.name)
    context = cl.Context(platform.get_devices()[:1])
    program = cl.Program(context, SOURCE).build()

    signal = np.arange(10_000, dtype=np.int32) % 7
    sums = np.empty_like(signal)
    count = np.int32(signal.size)
    source = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=signal)
    result = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, sums.nbytes)

    # The kernels must run at the same time, so each has a queue of its own.
    loading, summing = cl.CommandQueue(context), cl.CommandQueue(context)
    program.load(loading, (1,), None, source, count)
    program.accumulate(summing, (1,), None, result, count)
    cl.enqueue_copy(summing, sums, result)

    right = np.array_equal(sums, np.cumsum(signal))
    print(f"{signal.size} running sums are {'right' if right else 'WRONG'}")
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
