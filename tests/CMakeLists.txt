kullback_require(GTest "libgtest-dev libgmock-dev")
include(${PROJECT_SOURCE_DIR}/cmake/Testing.cmake)

add_library(kullback_test_main STATIC support/main.cpp)
target_link_libraries(kullback_test_main PUBLIC kullback_settings kullback GTest::gmock GTest::gtest)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  target_compile_definitions(kullback_test_main PUBLIC KULLBACK_SANITIZED)
endif()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
