// What the examples share: a queue on fabricl's first board, and a check of results.
#pragma once

#include <sycl/sycl.hpp>

#include <cstdlib>
#include <iostream>

inline sycl::queue board_queue() {
    auto is_board = [](const sycl::device &device) {
        auto platform = device.get_platform().get_info<sycl::info::platform::name>();
        return platform.find("fabricl") == std::string::npos ? -1 : 1;
    };
    return sycl::queue(is_board);
}

inline void expect(const char *what, long found, long expected) {
    std::cout << what << ": " << found << '\n';
    if (found != expected) {
        std::cerr << "expected " << expected << '\n';
        std::exit(1);
    }
}
