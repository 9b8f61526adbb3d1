// Data placed in a chosen memory of the board. The default board has DDR at 0 and HBM at 1.
#include "common.hpp"

#include <sycl/ext/intel/fpga_extensions.hpp>

#include <numeric>
#include <vector>

constexpr int DDR = 0, HBM = 1;
constexpr size_t COUNT = 1024;

static void with_usm(sycl::queue &queue) {
    using sycl::ext::intel::experimental::property::usm::buffer_location;
    int *in = sycl::malloc_device<int>(COUNT, queue, {buffer_location(HBM)});
    int *out = sycl::malloc_shared<int>(COUNT, queue, {buffer_location(DDR)});

    queue.fill(in, 3, COUNT).wait();
    queue.parallel_for<class Scale>(COUNT, [=](sycl::id<1> i) { out[i] = in[i] * int(i); }).wait();
    expect("sum through USM", std::accumulate(out, out + COUNT, 0L), 3 * COUNT * (COUNT - 1) / 2);
    sycl::free(in, queue);
    sycl::free(out, queue);
}

static void with_accessors(sycl::queue &queue) {
    using sycl::ext::intel::buffer_location;
    using sycl::ext::oneapi::accessor_property_list;
    std::vector<int> ones(COUNT, 1);
    sycl::buffer<int> input(ones), output(COUNT);

    queue.submit([&](sycl::handler &handler) {
        sycl::accessor in(input, handler, sycl::read_only, accessor_property_list{buffer_location<HBM>});
        sycl::accessor out(output, handler, sycl::write_only, accessor_property_list{buffer_location<DDR>});
        handler.single_task<class RunningSum>([=] {
            int sum = 0;
            for (size_t i = 0; i < COUNT; i++) out[i] = sum += in[i];
        });
    });
    expect("sum through accessors", sycl::host_accessor(output)[COUNT - 1], COUNT);
}

int main() {
    sycl::queue queue = board_queue();
    with_usm(queue);
    with_accessors(queue);
}
