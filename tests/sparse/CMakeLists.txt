kullback_add_backend_test(sparse accuracy_test.cpp contract_test.cpp)

if(KULLBACK_HAS_CUDA)
  kullback_test_program(sparse_device_test device_test.cpp)
  target_link_libraries(sparse_device_test PRIVATE CUDA::cudart)
  kullback_register(sparse_device.cuda sparse_device_test cuda KULLBACK_TEST_DEVICE=cuda GPUSIM_LEAKS=1)
endif()
