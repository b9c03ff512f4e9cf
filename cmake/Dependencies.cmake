# Finds a package, or stops with the name of the Debian package that brings it.
macro(kullback_require name debian_package)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    message(FATAL_ERROR "kullback needs ${name}. On Debian or Ubuntu: apt install ${debian_package}")
  endif()
endmacro()

kullback_require(OpenMP "g++ (or libomp-dev for Clang)" COMPONENTS CXX)
kullback_require(Boost libboost-dev 1.74 CONFIG)
kullback_require(fmt libfmt-dev 9 CONFIG)

# Only Highway's headers are used, so nothing of it is needed at run time.
find_path(KULLBACK_HIGHWAY_INCLUDE_DIR hwy/highway.h)
if(NOT KULLBACK_HIGHWAY_INCLUDE_DIR)
  message(FATAL_ERROR "kullback needs Highway. On Debian or Ubuntu: apt install libhwy-dev")
endif()

find_path(KULLBACK_RANDOM123_INCLUDE_DIR Random123/philox.h)
if(NOT KULLBACK_RANDOM123_INCLUDE_DIR)
  message(FATAL_ERROR "kullback needs Random123. On Debian or Ubuntu: apt install librandom123-dev")
endif()
target_include_directories(kullback_settings SYSTEM INTERFACE ${KULLBACK_RANDOM123_INCLUDE_DIR})

if(KULLBACK_EMBED_FMT)
  set(KULLBACK_FMT fmt::fmt-header-only)
else()
  set(KULLBACK_FMT fmt::fmt)
endif()

if(KULLBACK_HAS_CUDA)
  find_package(CUDAToolkit REQUIRED)
endif()
