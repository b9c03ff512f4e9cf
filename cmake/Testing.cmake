# Tests spend their time in the library, so their own code is compiled for a quick build.
function(kullback_test_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE kullback_test_main)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  target_compile_definitions(${target} PRIVATE KULLBACK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endfunction()

function(kullback_register name target label)
  add_test(NAME ${name} COMMAND ${target} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77
    ENVIRONMENT "KULLBACK_KERNEL_CACHE=${PROJECT_BINARY_DIR}/kernel_cache;${ARGN}")
  # Archer tells ThreadSanitizer of OpenMP's barriers, but Debian keeps it off the library path.
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
    cmake_path(REPLACE_FILENAME OpenMP_omp_LIBRARY libarcher.so OUTPUT_VARIABLE archer)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT OMP_TOOL_LIBRARIES=${archer})
  endif()
endfunction()

# kullback_add_test(NAME SOURCE...): the program NAME_test, run once.
function(kullback_add_test name)
  kullback_test_program(${name}_test ${ARGN})
  kullback_register(${name} ${name}_test host)
endfunction()

# The same, run once for each back end and instruction set.
function(kullback_add_backend_test name)
  kullback_test_program(${name}_test ${ARGN})
  foreach(isa IN LISTS KULLBACK_INSTRUCTION_SETS)
    kullback_register(${name}.${isa} ${name}_test cpu KULLBACK_TEST_DEVICE=cpu KULLBACK_CPU=${isa})
  endforeach()
  kullback_register(${name}.reference ${name}_test reference KULLBACK_TEST_DEVICE=reference)
  kullback_register(${name}.cuda ${name}_test cuda KULLBACK_TEST_DEVICE=cuda)
endfunction()

# Without the instruction set's flags, and optimised so that it calls no shared inline function.
foreach(isa IN LISTS KULLBACK_INSTRUCTION_SETS)
  add_library(kullback_skip_${isa} OBJECT ${PROJECT_SOURCE_DIR}/tests/support/skip_unsupported.cpp)
  target_link_libraries(kullback_skip_${isa} PRIVATE kullback_settings)
  target_compile_options(kullback_skip_${isa} PRIVATE -O2)
  target_compile_definitions(kullback_skip_${isa} PRIVATE KULLBACK_TEST_ISA="${isa}")
endforeach()

# For tests that include simd.hpp: compiled and run once for each instruction set.
function(kullback_add_simd_test name)
  foreach(isa IN LISTS KULLBACK_INSTRUCTION_SETS)
    kullback_test_program(${name}_${isa}_test ${ARGN} ${PROJECT_SOURCE_DIR}/kernels/cpu/highway_abort.cpp)
    target_link_libraries(${name}_${isa}_test PRIVATE kullback_isa_${isa} kullback_skip_${isa})
    kullback_register(${name}.${isa} ${name}_${isa}_test cpu KULLBACK_CPU=${isa})
  endforeach()
endfunction()
