include(CMakePackageConfigHelpers)

install(TARGETS kullback EXPORT kullback)
if(KULLBACK_HAS_CUDA)
  install(TARGETS kullback_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

if(NOT SKBUILD)
  set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/kullback)
  install(DIRECTORY include/kullback TYPE INCLUDE)
  install(EXPORT kullback NAMESPACE kullback:: FILE kullbackConfig.cmake DESTINATION ${package_dir})
  write_basic_package_version_file(kullbackConfigVersion.cmake COMPATIBILITY SameMinorVersion)
  install(FILES ${PROJECT_BINARY_DIR}/kullbackConfigVersion.cmake DESTINATION ${package_dir})
endif()
