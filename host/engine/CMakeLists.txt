file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(kullback_engine OBJECT ${sources})
target_link_libraries(kullback_engine PRIVATE kullback_settings Boost::headers ${KULLBACK_FMT})
set_property(SOURCE context.cpp PROPERTY COMPILE_DEFINITIONS KULLBACK_VERSION="${PROJECT_VERSION}")

# The order of the objects matters: see cmake/InstructionSets.cmake.
add_library(kullback SHARED $<TARGET_OBJECTS:kullback_engine> ${kullback_kernel_objects})
add_library(kullback::kullback ALIAS kullback)
target_compile_features(kullback PUBLIC cxx_std_20)
target_include_directories(kullback PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(kullback PRIVATE OpenMP::OpenMP_CXX ${KULLBACK_FMT} ${CMAKE_DL_LIBS})
kullback_limit_exports(kullback)
# A parent project names only the library, and expects its CUDA back end to come with it.
if(KULLBACK_HAS_CUDA AND NOT PROJECT_IS_TOP_LEVEL)
  add_dependencies(kullback kullback_cuda)
endif()
# A wheel cannot hold the links between a library's names.
if(NOT SKBUILD)
  set_target_properties(kullback PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()
