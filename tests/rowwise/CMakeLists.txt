kullback_add_backend_test(rowwise accuracy_test.cpp contract_test.cpp gradient_test.cpp
  known_values_test.cpp logits_test.cpp types_test.cpp)

if(KULLBACK_HAS_CUDA)
  kullback_test_program(rowwise_device_test device_test.cpp enqueue_test.cpp)
  target_link_libraries(rowwise_device_test PRIVATE CUDA::cudart ${CMAKE_DL_LIBS})
  kullback_register(rowwise_device.cuda rowwise_device_test cuda
    KULLBACK_TEST_DEVICE=cuda GPUSIM_LEAKS=1 GPUSIM_MEMORY_MB=48 GPUSIM_DEVICES=2)
endif()
