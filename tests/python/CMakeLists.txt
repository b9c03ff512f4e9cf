if(NOT KULLBACK_PYTHON)
  return()
endif()
find_package(Python REQUIRED COMPONENTS Interpreter)

function(kullback_add_pytest name label)
  add_test(NAME ${name} COMMAND Python::Interpreter -m pytest -q ${ARGN}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77
    ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endfunction()

kullback_add_pytest(python python .)
kullback_add_pytest(python.cuda cuda cuda)
