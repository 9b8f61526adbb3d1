// A pipeline: host -> Square -> Sum -> host. The two kernels run at the same time.
#include "common.hpp"

#include <sycl/ext/intel/fpga_extensions.hpp>

namespace intel = sycl::ext::intel;

using Numbers = intel::experimental::pipe<class NumbersId, int, 8>;
using Squares = intel::pipe<class SquaresId, long, 4>;
using Sums = intel::experimental::pipe<class SumsId, long, 8>;

constexpr int COUNT = 100;

int main() {
    sycl::queue queue = board_queue();
    queue.single_task<class Square>([] {
        for (int i = 0; i < COUNT; i++) {
            long number = Numbers::read();
            Squares::write(number * number);
        }
    });
    queue.single_task<class Sum>([] {
        long sum = 0;
        for (int received = 0; received < COUNT;) {
            bool valid;
            long square = Squares::read(valid);
            if (valid) sum += square, received++;
        }
        Sums::write(sum);
    });

    for (int number = 1; number <= COUNT; number++) Numbers::write(queue, number);
    expect("sum of squares", Sums::read(queue), COUNT * (COUNT + 1) * (2 * COUNT + 1) / 6);
    queue.wait();
}
