if(NOT KULLBACK_PYTHON)
  return()
endif()
find_package(Python REQUIRED COMPONENTS Interpreter)

add_test(NAME docs COMMAND Python::Interpreter -m pytest -q .
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python KULLBACK_BUILD=${PROJECT_BINARY_DIR}
  CXX=${CMAKE_CXX_COMPILER} "CXXFLAGS=${CMAKE_CXX_FLAGS}")
set_tests_properties(docs PROPERTIES LABELS python ENVIRONMENT "${environment}")
