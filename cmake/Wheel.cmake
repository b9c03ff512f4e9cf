# What a wheel holds besides its Python sources.
set_property(TARGET kullback_python PROPERTY INSTALL_RPATH $ORIGIN/lib)
install(TARGETS kullback_python LIBRARY DESTINATION kullback)
install(TARGETS kullback LIBRARY DESTINATION kullback/lib)

# The command is the native program, so it starts without Python. These are the ways from the
# scripts folder to the package in virtual environments, Debian, Fedora and `pip --target`.
find_package(Python REQUIRED COMPONENTS Interpreter)
set(python python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR})
set(roots lib/${python}/site-packages lib/${python}/dist-packages lib64/${python}/site-packages .)
list(TRANSFORM roots REPLACE "(.+)" "$ORIGIN/../\\1/kullback/lib")
set_property(TARGET kullback_cli PROPERTY INSTALL_RPATH ${roots})
install(TARGETS kullback_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})

if(KULLBACK_HAS_CUDA)
  # NVIDIA's wheels come before the toolkit: a process loads one cuBLAS, and PyTorch needs its own.
  set(nvidia $ORIGIN/../../nvidia)
  set_property(TARGET kullback_cuda PROPERTY INSTALL_RPATH
    ${nvidia}/cu${CUDAToolkit_VERSION_MAJOR}/lib ${nvidia}/cuda_runtime/lib ${nvidia}/cuda_nvrtc/lib
    ${nvidia}/cublas/lib)
  # As RPATH, since LD_LIBRARY_PATH, which often names a toolkit, would come before a RUNPATH.
  target_link_options(kullback_cuda PRIVATE LINKER:--disable-new-dtags)
  install(TARGETS kullback_cuda LIBRARY DESTINATION kullback/lib)
endif()
