kullback_require(nlohmann_json nlohmann-json3-dev)

kullback_add_test(grid grid_test.cpp)
kullback_add_backend_test(sweep sweep_test.cpp sweep_errors_test.cpp large_sweep_test.cpp
  families_test.cpp student_t_test.cpp examples.cpp)
kullback_add_backend_test(fit fit_test.cpp fit_edges_test.cpp fit_properties_test.cpp
  fit_samples_test.cpp large_samples_test.cpp published_fits_test.cpp examples.cpp)
target_link_libraries(fit_test PRIVATE nlohmann_json::nlohmann_json)
kullback_add_backend_test(misleading_data misleading_data_test.cpp)
kullback_add_test(inference inference_test.cpp)
kullback_add_backend_test(tables tables_test.cpp)
kullback_add_test(search search_test.cpp)
kullback_add_test(family_parts family_parts_test.cpp screen_bound_test.cpp)
kullback_add_test(evaluate evaluate_test.cpp examples.cpp)
kullback_add_simd_test(special_functions special_functions_test.cpp)

if(KULLBACK_HAS_CUDA)
  kullback_test_program(model_faults_test faults_test.cpp)
  kullback_register(model_faults.cuda model_faults_test cuda KULLBACK_TEST_DEVICE=cuda GPUSIM_LEAKS=1)
  kullback_test_program(on_card_test on_card_test.cpp examples.cpp)
  kullback_register(on_card.cuda on_card_test cuda KULLBACK_TEST_DEVICE=cuda GPUSIM_LEAKS=1)
endif()
