file(GLOB portable_sources CONFIGURE_DEPENDS cpu/*.cpp reference/*.cpp reference/*/*.cpp
  formula/*.cpp formula/*/*.cpp interface/*.cpp)
file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS cpu/simd/*.cpp)

add_library(kullback_portable OBJECT ${portable_sources})
target_link_libraries(kullback_portable PRIVATE
  kullback_settings OpenMP::OpenMP_CXX Boost::headers ${KULLBACK_FMT})
set(objects $<TARGET_OBJECTS:kullback_portable>)

foreach(isa IN LISTS KULLBACK_INSTRUCTION_SETS)
  add_library(kullback_simd_${isa} OBJECT ${simd_sources})
  target_link_libraries(kullback_simd_${isa} PRIVATE kullback_isa_${isa})
  list(APPEND objects $<TARGET_OBJECTS:kullback_simd_${isa}>)
  string(APPEND each_isa "KULLBACK_VISIT(${isa})")
endforeach()
set_property(SOURCE cpu/open.cpp PROPERTY COMPILE_DEFINITIONS "KULLBACK_EACH_ISA=${each_isa}")
# Highway builds with this flag; without it GCC copies the sort's tables to the stack at each use.
set_property(SOURCE cpu/simd/sample_passes.cpp PROPERTY COMPILE_OPTIONS -fmerge-all-constants)
# The CUDA library has no OpenMP, but takes the hints to vectorise. Clang warns if it cannot.
set_property(SOURCE interface/summary.cpp PROPERTY COMPILE_OPTIONS -fopenmp-simd
  $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
set(kullback_kernel_objects ${objects} PARENT_SCOPE)

if(KULLBACK_HAS_CUDA)
  file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS cuda/*.cpp cuda/*.cu)
  set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_headers.cpp)
  set(embed ${PROJECT_SOURCE_DIR}/cmake/EmbedHeaders.cmake)
  add_custom_command(OUTPUT ${embedded} DEPENDS ${embed} DEPFILE ${embedded}.d VERBATIM
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded} -DROOT=${PROJECT_SOURCE_DIR}
      "-DFIRST=kernels/cuda/formulas/kernels.cuh;kernels/cuda/formulas/standard_library.cuh"
      -P ${embed})
  set_property(SOURCE cuda/formulas/kernel_cache.cpp
    PROPERTY COMPILE_DEFINITIONS KULLBACK_VERSION="${PROJECT_VERSION}")
  add_library(kullback_cuda MODULE ${cuda_sources} ${embedded} formula/plan.cpp
    interface/summary.cpp)
  target_link_libraries(kullback_cuda PRIVATE kullback_settings CUDA::cudart CUDA::cublas
    ${CMAKE_DL_LIBS})
  target_link_options(kullback_cuda PRIVATE LINKER:--no-undefined)
  kullback_limit_exports(kullback_cuda)
  set_target_properties(kullback_cuda PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
