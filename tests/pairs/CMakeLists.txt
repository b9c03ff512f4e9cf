kullback_add_backend_test(pairs contract_test.cpp nearest_test.cpp pairwise_test.cpp)
kullback_add_test(pair_forms forms_test.cpp)
target_compile_options(pair_forms_test PRIVATE -O1)
