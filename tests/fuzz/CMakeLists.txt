option(KULLBACK_FUZZ "Build libFuzzer programs for the parsers (needs Clang)" OFF)
if(NOT KULLBACK_FUZZ)
  return()
endif()

# CTest runs each for a moment from a fixed seed, so that it stays in working order.
function(kullback_add_fuzzer name)
  add_executable(${name}_fuzz ${name}.cpp ${ARGN})
  target_link_libraries(${name}_fuzz PRIVATE kullback_io)
  target_compile_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
  target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
  add_test(NAME fuzz.${name}
    COMMAND ${name}_fuzz -seed=1 -runs=5000 -dict=${CMAKE_CURRENT_SOURCE_DIR}/${name}.dict)
  set_tests_properties(fuzz.${name} PROPERTIES LABELS fuzz)
endfunction()

target_compile_options(kullback_io PRIVATE -fsanitize=fuzzer-no-link)
kullback_add_fuzzer(readers)
# The library's own copy of the parser tells the fuzzer nothing of its paths.
kullback_add_fuzzer(grids ${PROJECT_SOURCE_DIR}/host/engine/sweep/axis.cpp)
file(GLOB formula_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/formula/*/*.cpp)
kullback_add_fuzzer(formulas ${formula_sources})
