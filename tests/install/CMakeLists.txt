# The check_*.sh scripts beside this file compile the library afresh, and are run by hand.
function(kullback_add_script_test name label script)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  # An example must be compiled as the library was, if that was with a sanitizer.
  set_tests_properties(${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77
    ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CXXFLAGS=${CMAKE_CXX_FLAGS};CMAKE_GENERATOR=${CMAKE_GENERATOR}")
endfunction()

foreach(library kullback kullback_cuda kullback_python)
  if(TARGET ${library})
    list(APPEND libraries $<TARGET_FILE:${library}>)
  endif()
endforeach()
kullback_add_script_test(exports host exports.sh ${libraries})

add_test(NAME nvcc COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/nvcc_test.cmake)
set_tests_properties(nvcc PROPERTIES LABELS host)

# Flags from outside may ask for a newer processor, or for a sanitizer, which QEMU cannot run.
if(KULLBACK_INSTRUCTION_SETS STREQUAL "baseline;avx2;avx512"
    AND NOT CMAKE_CXX_FLAGS MATCHES "-m|-fsanitize")
  kullback_add_script_test(processors host processors.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()

if(KULLBACK_INSTALL)
  kullback_add_script_test(install host package.sh ${PROJECT_BINARY_DIR} cpp)
  if(KULLBACK_HAS_CUDA)
    kullback_add_script_test(install.cuda cuda package.sh ${PROJECT_BINARY_DIR} cuda
      -DCUDAToolkit_ROOT=${CUDAToolkit_BIN_DIR}/..)
  endif()
endif()
