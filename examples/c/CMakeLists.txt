cmake_minimum_required(VERSION 3.16)
project(fabricl_demo C)

find_package(fabricl REQUIRED)
add_executable(demo demo.c)
target_link_libraries(demo PRIVATE fabricl::OpenCL)

# `ctest` runs the demo on the simulated board, with its checks on.
enable_testing()
add_test(NAME demo COMMAND fabricl::command run --check -- $<TARGET_FILE:demo>)
