file(GLOB portable_sources CONFIGURE_DEPENDS cpu/*.cpp reference/*.cpp reference/*/*.cpp)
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
set(kullback_kernel_objects ${objects} PARENT_SCOPE)

if(KULLBACK_HAS_CUDA)
  file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS cuda/*.cpp cuda/*.cu)
  add_library(kullback_cuda MODULE ${cuda_sources})
  target_link_libraries(kullback_cuda PRIVATE kullback_settings CUDA::cudart CUDA::cublas
    ${CMAKE_DL_LIBS})
  target_link_options(kullback_cuda PRIVATE LINKER:--no-undefined)
  kullback_limit_exports(kullback_cuda)
  set_target_properties(kullback_cuda PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
