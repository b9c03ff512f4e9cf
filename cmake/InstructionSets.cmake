# Vector code is compiled once per instruction set, and kernels/cpu/open.cpp chooses at run time.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(KULLBACK_INSTRUCTION_SETS "baseline;avx2;avx512" CACHE STRING "Instruction sets to build")
  set(kullback_flags_baseline -mssse3)
else()
  set(KULLBACK_INSTRUCTION_SETS "baseline" CACHE STRING "Instruction sets to build")
endif()
if(KULLBACK_INSTRUCTION_SETS STREQUAL "native")
  file(STRINGS /proc/cpuinfo features REGEX "^flags" LIMIT_COUNT 1)
  if(features MATCHES " avx512bw")
    set(KULLBACK_INSTRUCTION_SETS avx512)
  elseif(features MATCHES " avx2")
    set(KULLBACK_INSTRUCTION_SETS avx2)
  else()
    set(KULLBACK_INSTRUCTION_SETS baseline)
  endif()
endif()
# Narrowest first: the linker keeps the first copy of an inline function, which must be one that
# every processor that reaches it can run.
set(asked_sets ${KULLBACK_INSTRUCTION_SETS})
set(KULLBACK_INSTRUCTION_SETS "")
foreach(isa baseline avx2 avx512)
  if(isa IN_LIST asked_sets)
    list(APPEND KULLBACK_INSTRUCTION_SETS ${isa})
    list(REMOVE_ITEM asked_sets ${isa})
  endif()
endforeach()
if(asked_sets OR NOT KULLBACK_INSTRUCTION_SETS)
  message(FATAL_ERROR "KULLBACK_INSTRUCTION_SETS takes native, or any of baseline, avx2 and avx512")
endif()

# kernels/cpu/instruction_sets.hpp asks the processor for the same features. Highway would also want
# AES, which nothing here uses and some processors have turned off.
set(kullback_flags_avx2 -mavx2 -mfma -mf16c -mbmi -mbmi2 -DHWY_DISABLE_PCLMUL_AES)
set(kullback_flags_avx512 ${kullback_flags_avx2}
  -mavx512f -mavx512vl -mavx512dq -mavx512bw -mavx512cd)
# AddressSanitizer's dynamic frames leave Clang 14's stack misaligned for a vector passed by value.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
  list(APPEND kullback_flags_avx512 "SHELL:-mllvm -asan-stack-dynamic-alloca=0")
endif()

foreach(isa IN LISTS KULLBACK_INSTRUCTION_SETS)
  add_library(kullback_isa_${isa} INTERFACE)
  target_compile_options(kullback_isa_${isa} INTERFACE ${kullback_flags_${isa}}
    # GCC 12 warns about its own AVX-512 headers.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)
  target_compile_definitions(kullback_isa_${isa} INTERFACE
    KULLBACK_ISA=${isa} HWY_COMPILE_ONLY_STATIC)
  target_include_directories(kullback_isa_${isa} SYSTEM INTERFACE ${KULLBACK_HIGHWAY_INCLUDE_DIR})
  target_link_libraries(kullback_isa_${isa} INTERFACE kullback_settings)
endforeach()
