kullback_add_test(plot charts.cpp fit_charts.cpp)
target_link_libraries(plot_test PRIVATE kullback_plot)
