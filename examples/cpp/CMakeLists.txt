cmake_minimum_required(VERSION 3.25)
project(kullback_cpp_example LANGUAGES CXX)

find_package(kullback 0.1 REQUIRED)

add_executable(cpp_example main.cpp)
target_link_libraries(cpp_example PRIVATE kullback::kullback)
