add_library(kullback_test_shell STATIC shell.cpp)
kullback_require(nlohmann_json nlohmann-json3-dev 3.4 CONFIG)
target_link_libraries(kullback_test_shell
  PUBLIC kullback_test_main ${KULLBACK_FMT} PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(kullback_test_shell PRIVATE -O0)
target_compile_definitions(kullback_test_shell PRIVATE
  KULLBACK_SOURCE_DIR="${PROJECT_SOURCE_DIR}" KULLBACK_PROGRAM_DIR="$<TARGET_FILE_DIR:kullback_cli>")
add_dependencies(kullback_test_shell kullback_cli)

kullback_add_test(cli commands.cpp drift.cpp formulas.cpp memory.cpp process.cpp sparse.cpp
  sweeps.cpp uncertainty.cpp)
target_link_libraries(cli_test PRIVATE kullback_test_shell kullback_commands)

kullback_add_backend_test(cli_answers answers.cpp bench.cpp)
target_link_libraries(cli_answers_test PRIVATE kullback_test_shell)
