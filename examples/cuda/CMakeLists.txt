cmake_minimum_required(VERSION 3.25)
project(kullback_cuda_example LANGUAGES CXX)

find_package(kullback 0.1 REQUIRED)
find_package(CUDAToolkit REQUIRED)

add_executable(cuda_example main.cpp)
target_link_libraries(cuda_example PRIVATE kullback::kullback CUDA::cudart)
