# A project that takes kullback with FetchContent, and fails if anything of kullback's leaks into it.
cmake_minimum_required(VERSION 3.25)
project(parent LANGUAGES CXX)
include(CTest)

# Neither may reach kullback: a module with the name of one of its own, or a flag that breaks sums.
file(WRITE ${PROJECT_BINARY_DIR}/modules/Options.cmake "message(FATAL_ERROR \"the wrong module\")")
set(CMAKE_MODULE_PATH ${PROJECT_BINARY_DIR}/modules)
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-ffast-math>)

get_cmake_property(cached_before CACHE_VARIABLES)

include(FetchContent)
FetchContent_Declare(kullback GIT_REPOSITORY ${KULLBACK_URL} GIT_TAG main)
FetchContent_MakeAvailable(kullback)

add_executable(my_program main.cpp)
target_link_libraries(my_program PRIVATE kullback::kullback)

get_cmake_property(added CACHE_VARIABLES)
list(REMOVE_ITEM added ${cached_before})
if(DEFINED ENV{CUDAARCHS})
  list(REMOVE_ITEM added CMAKE_CUDA_ARCHITECTURES)  # CMake itself would cache that.
endif()
list(FILTER added INCLUDE REGEX "^(BUILD_|CPACK_|CMAKE_INSTALL_|CMAKE_CUDA_ARCHITECTURES$)")
if(added OR CMAKE_BUILD_TYPE OR CMAKE_CXX_STANDARD OR CMAKE_RUNTIME_OUTPUT_DIRECTORY)
  message(FATAL_ERROR "kullback changed its parent's settings ${added}")
endif()
