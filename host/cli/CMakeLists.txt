kullback_require(CLI11 libcli11-dev 2 CONFIG)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main.cpp$")
add_library(kullback_commands STATIC ${sources})
target_link_libraries(kullback_commands
  PUBLIC kullback kullback_io kullback_plot PRIVATE CLI11::CLI11 Threads::Threads)

add_executable(kullback_cli main.cpp)
target_link_libraries(kullback_cli PRIVATE kullback_commands)
set_target_properties(kullback_cli PROPERTIES OUTPUT_NAME kullback)
