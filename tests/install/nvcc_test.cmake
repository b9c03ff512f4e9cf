# cmake -P nvcc_test.cmake: what the build makes of each nvcc's answers. It writes in the current folder.
cmake_minimum_required(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/../../cmake/Nvcc.cmake)

function(expect version offered asked pattern)
  set(nvcc ${CMAKE_CURRENT_BINARY_DIR}/made_up_nvcc)
  file(WRITE ${nvcc} "#!/bin/sh
    [ $1 = --version ] && echo 'release ${version}, V${version}.1' || printf 'compute_%s\\n' ${offered}")
  file(CHMOD ${nvcc} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  kullback_ask_nvcc(${nvcc} "${asked}" architectures obstacle)
  if(NOT "${architectures}${obstacle}" MATCHES "^${pattern}$")
    message(SEND_ERROR "CUDA ${version}, asked for '${asked}', gave '${architectures}${obstacle}'")
  endif()
endfunction()

set(twelve "50 60 61 70 72 75 80 86 87 89 90")
set(thirteen "75 80 86 87 88 89 90 100 110 103 120 121")
expect(12.4 ${twelve} "" "70-real;75-real;80-real;90")
expect(13.0 ${thirteen} "" "75-real;80-real;90;100-real;120-real")
expect(12.4 ${twelve} "70;86-real;90a;native" "70;86-real;90a;native")
expect(12.4 ${twelve} "61;100;120" "90")
expect(13.0 ${thirteen} "70;80" "80")
expect(13.0 ${thirteen} "70" "CUDA 13.0 serves none .*")
expect(11.8 ${twelve} "" "it is CUDA 11.8, and C..20 needs 12.0 or later")
