# Builds the Python binding for the GPU host's own Python, on the bundle's prebuilt libraries.
cmake_minimum_required(VERSION 3.25)
project(kullback_gpu_check LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources host/python/binding/*.cpp)
file(GLOB libraries lib/libkullback.so.*.*.* lib/*.a lib/libfmt.so.*)
nanobind_add_module(_core ${sources})
target_include_directories(_core PRIVATE . include)
target_link_libraries(_core PRIVATE -Wl,--start-group ${libraries} -Wl,--end-group)
set_target_properties(_core PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/host/python/kullback)
