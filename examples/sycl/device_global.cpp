// Variables that live on the board and keep their values between kernels.
#include "common.hpp"

namespace oneapi = sycl::ext::oneapi::experimental;
namespace intel = sycl::ext::intel::experimental;

// The SYCL runtime allocates this one, and the design holds only a pointer to it.
oneapi::device_global<int[4]> weights;

// These are part of the design, and appear in its table of device globals.
oneapi::device_global<int, decltype(oneapi::properties(oneapi::device_image_scope))> launches;
oneapi::device_global<int, decltype(oneapi::properties(oneapi::device_image_scope, oneapi::host_access_write))> scale;
oneapi::device_global<long, decltype(oneapi::properties(oneapi::device_image_scope, oneapi::host_access_read))> total;

int main() {
    sycl::queue queue = board_queue();
    const int new_weights[4] = {1, 2, 3, 4};
    const int new_scale = 10;
    queue.copy(new_weights, weights).wait();
    queue.copy(&new_scale, scale).wait();

    for (int round = 0; round < 3; round++) {
        queue.single_task<class Accumulate>([] {
            for (int i = 0; i < 4; i++) total = total + weights[i] * scale;
            launches = launches + 1;
        }).wait();
    }

    int launches_seen = 0;
    long total_seen = 0;
    queue.copy(launches, &launches_seen).wait();
    queue.copy(total, &total_seen).wait();
    expect("launches", launches_seen, 3);
    expect("total", total_seen, 300);
}
