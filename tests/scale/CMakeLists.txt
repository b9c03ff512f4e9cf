kullback_add_backend_test(tiles tiles_test.cpp)
kullback_add_test(cgroups cgroups_test.cpp
  ${PROJECT_SOURCE_DIR}/kernels/cpu/cgroups.cpp ${PROJECT_SOURCE_DIR}/kernels/cpu/free_memory.cpp)

if(KULLBACK_HAS_CUDA)
  kullback_test_program(every_operation_test every_operation_test.cpp)
  target_link_libraries(every_operation_test PRIVATE CUDA::cudart)
  kullback_register(every_operation.cuda every_operation_test cuda
    KULLBACK_TEST_DEVICE=cuda GPUSIM_LEAKS=1 GPUSIM_DEVICES=2 GPUSIM_MEMORY_MB=16)

  kullback_test_program(auto_test auto_test.cpp)
  target_link_libraries(auto_test PRIVATE CUDA::cudart)
  kullback_register(auto.cuda auto_test cuda
    KULLBACK_TEST_DEVICE=cuda GPUSIM_DEVICES=2 GPUSIM_SMS=132)

  # Each needs a process of its own: one that has not used the first card, and one that is ruined.
  foreach(name one_card ruined_context)
    kullback_test_program(${name}_test ${name}_test.cpp)
    target_link_libraries(${name}_test PRIVATE CUDA::cudart ${CMAKE_DL_LIBS})
  endforeach()
  kullback_register(one_card.cuda one_card_test cuda GPUSIM_DEVICES=2)
  kullback_register(ruined_context.cuda ruined_context_test cuda KULLBACK_TEST_DEVICE=cuda)

  kullback_test_program(slow_card_test slow_card_test.cpp)
  kullback_register(slow_card.cuda slow_card_test cuda KULLBACK_TEST_DEVICE=cuda)

  # gpu-check's sweep of launch parameters, which as a test tries the ends of each range.
  set(tool ${PROJECT_SOURCE_DIR}/tools/gpu_check)
  add_executable(gpu_tune ${tool}/tune.cpp ${tool}/jobs.cpp)
  target_link_libraries(gpu_tune PRIVATE kullback_settings kullback)
  add_test(NAME tuning.cuda COMMAND gpu_tune --rehearse)
  set_tests_properties(tuning.cuda PROPERTIES LABELS cuda SKIP_RETURN_CODE 77)
endif()
