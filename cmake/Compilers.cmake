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

include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)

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
  "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--extended-lambda;-fmad=false>")
# nvcc 12.0 crashes as it writes the lines of the families' kernels.
if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.4)
  target_compile_options(kullback_settings INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
endif()

# Hidden visibility does not reach what the standard library's and Boost's headers declare visible.
function(kullback_limit_exports target)
  set(script ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()
