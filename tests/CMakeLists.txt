kullback_require(GTest "libgtest-dev libgmock-dev")
include(Testing)

add_library(kullback_test_main STATIC support/main.cpp)
target_link_libraries(kullback_test_main PUBLIC kullback_settings kullback GTest::gmock GTest::gtest)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
