kullback_require(FastFloat libfast-float-dev CONFIG)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kullback_io STATIC ${sources})
target_link_libraries(kullback_io
  PUBLIC kullback kullback_settings ${KULLBACK_FMT} PRIVATE FastFloat::fast_float)
