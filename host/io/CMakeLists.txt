kullback_require(FastFloat libfast-float-dev CONFIG)
kullback_require(nlohmann_json nlohmann-json3-dev 3.4 CONFIG)
kullback_require(ZLIB zlib1g-dev)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(kullback_io STATIC ${sources})
target_link_libraries(kullback_io
  PUBLIC kullback kullback_settings ${KULLBACK_FMT}
  PRIVATE FastFloat::fast_float nlohmann_json::nlohmann_json ZLIB::ZLIB)
