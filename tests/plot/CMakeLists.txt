kullback_add_test(plot charts.cpp)
target_link_libraries(plot_test PRIVATE kullback_plot)
