kullback_add_backend_test(tiles tiles_test.cpp)
kullback_add_test(free_memory free_memory_test.cpp ${PROJECT_SOURCE_DIR}/kernels/cpu/free_memory.cpp)

if(KULLBACK_HAS_CUDA)
  kullback_test_program(every_operation_test every_operation_test.cpp)
  target_link_libraries(every_operation_test PRIVATE CUDA::cudart)
  kullback_register(every_operation.cuda every_operation_test cuda
    KULLBACK_TEST_DEVICE=cuda GPUSIM_LEAKS=1 GPUSIM_DEVICES=2 GPUSIM_MEMORY_MB=16)
endif()
