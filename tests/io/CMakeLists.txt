kullback_add_test(io tables.cpp layouts.cpp files.cpp)
target_link_libraries(io_test PRIVATE kullback_io)
