kullback_add_test(formula_language language_test.cpp)
kullback_add_backend_test(formulas families_test.cpp normalising_test.cpp sweep_test.cpp
  fit_test.cpp ../models/examples.cpp)

if(KULLBACK_HAS_CUDA)
  kullback_test_program(kernel_cache_test kernel_cache_test.cpp)
  kullback_register(kernel_cache.cuda kernel_cache_test cuda KULLBACK_TEST_DEVICE=cuda GPUSIM_LEAKS=1)
endif()
