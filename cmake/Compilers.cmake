set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# The hot loops are vectorised by hand, so -O3 would only lengthen the build.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# The library looks for its CUDA back end beside itself.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(KULLBACK_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(KULLBACK_CUDA AND CMAKE_CUDA_COMPILER)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code from Ampere to Blackwell; the PTX serves Turing and cards yet to come.
    set(CMAKE_CUDA_ARCHITECTURES "75-virtual;80-real;90-real;100-real;120-real")
  endif()
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
  # CMake knows nvcc's C++20 flag only from 3.25.2, and Debian 12 has 3.25.1.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
  enable_language(CUDA)
  set(KULLBACK_HAS_CUDA ON)
else()
  message(STATUS "kullback: building without the CUDA back end")
endif()

# What every target of ours compiles with.
add_library(kullback_settings INTERFACE)
target_include_directories(kullback_settings INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
# Flags from the environment or a parent project must not void the error bounds, and a parent that
# names no build type still gets fast kernels.
if(NOT PROJECT_IS_TOP_LEVEL OR CMAKE_CXX_FLAGS)
  target_compile_options(kullback_settings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:$<$<CONFIG:>:-O2>;-fno-fast-math>")
endif()
# Fusing is left to mul_add, so that the compiler's choices cannot change a result's bits.
target_compile_options(kullback_settings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-ffp-contract=off;-fno-math-errno>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--extended-lambda;-fmad=false;-lineinfo>")

# Hidden visibility does not reach what the standard library's and Boost's headers declare visible.
function(kullback_limit_exports target)
  set(script ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()
