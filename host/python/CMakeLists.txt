kullback_require(Python python3-dev 3.10 COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "kullback needs nanobind: ${Python_EXECUTABLE} -m pip install nanobind")
endif()

file(GLOB sources CONFIGURE_DEPENDS binding/*.cpp)
nanobind_add_module(kullback_python NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(kullback_python PRIVATE kullback_settings kullback kullback_plot)
kullback_limit_exports(kullback_python)

# The build folder holds a package that Python can import as it stands.
set(package ${PROJECT_BINARY_DIR}/python/kullback)
set_target_properties(kullback_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS kullback/*.py kullback/*.pyi kullback/py.typed)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()
