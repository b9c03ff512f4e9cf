kullback_add_backend_test(rowwise accuracy_test.cpp contract_test.cpp known_values_test.cpp)
kullback_add_simd_test(row_loader loader_test.cpp)

if(KULLBACK_HAS_CUDA)
  kullback_test_program(rowwise_device_test device_test.cpp loader_test.cu)
  target_link_libraries(rowwise_device_test PRIVATE CUDA::cudart)
  kullback_register(rowwise_device.cuda rowwise_device_test cuda
    KULLBACK_TEST_DEVICE=cuda GPUSIM_LEAKS=1 GPUSIM_MEMORY_MB=48 GPUSIM_DEVICES=2)
endif()
