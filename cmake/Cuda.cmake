# Turns CUDA on, and sets KULLBACK_HAS_CUDA, if an nvcc here can build the back end. If one cannot,
# it says why, and the rest is built all the same.
find_program(KULLBACK_NVCC NAMES ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc PATHS $ENV{CUDA_PATH}/bin
  NO_CACHE)
if(NOT KULLBACK_CUDA OR NOT KULLBACK_NVCC)
  message(STATUS "kullback: building without the CUDA back end")
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/Nvcc.cmake)
set(asked_of_nvcc "$ENV{CUDAARCHS}")
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND asked_of_nvcc)
  set(CMAKE_CUDA_ARCHITECTURES "${asked_of_nvcc}" CACHE STRING "CUDA architectures")
endif()
kullback_ask_nvcc(${KULLBACK_NVCC} "${CMAKE_CUDA_ARCHITECTURES}" architectures obstacle)
if(NOT obstacle)
  # The trial's own project sees only the environment.
  set(ENV{CUDAARCHS} "${architectures}")
  include(CheckLanguage)
  check_language(CUDA)
  set(ENV{CUDAARCHS} "${asked_of_nvcc}")
  if(NOT CMAKE_CUDA_COMPILER)
    unset(CMAKE_CUDA_COMPILER CACHE)
    set(obstacle "it cannot compile an empty program. If the host's compiler is too new for it, "
      "name an older one in CUDAHOSTCXX")
  endif()
endif()
if(obstacle)
  message(WARNING "kullback: building without the CUDA back end, despite ${KULLBACK_NVCC}: "
    ${obstacle})
  return()
endif()

set(CMAKE_CUDA_ARCHITECTURES ${architectures})
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
# CMake knows nvcc's C++20 flag only from 3.25.2, and Debian 12 has 3.25.1.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
enable_language(CUDA)
set(KULLBACK_HAS_CUDA ON)
