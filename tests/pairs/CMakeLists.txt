kullback_add_backend_test(pairs blocks_test.cpp contract_test.cpp nearest_test.cpp pairwise_test.cpp)
kullback_add_test(pair_forms forms_test.cpp)
target_compile_options(pair_forms_test PRIVATE -O1)

if(KULLBACK_HAS_CUDA)
  kullback_test_program(pairs_device_test device_test.cpp)
  target_link_libraries(pairs_device_test PRIVATE CUDA::cudart)
  kullback_register(pairs_device.cuda pairs_device_test cuda KULLBACK_TEST_DEVICE=cuda GPUSIM_LEAKS=1)
endif()
