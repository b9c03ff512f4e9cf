file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kullback_plot STATIC ${sources})
target_link_libraries(kullback_plot PUBLIC kullback kullback_settings PRIVATE ${KULLBACK_FMT})
