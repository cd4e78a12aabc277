add_library(mscred_test_parity STATIC backend_suite.cpp guarded_memory.cpp layer_cases.cpp
    operation_suite.h memory_and_graph_cases.cpp statistics_cases.cpp)
target_link_libraries(mscred_test_parity PUBLIC mscred_test_reference Qt6::Test)

mscred_test(compute_test SOURCES host_lowering.cpp operations_test.cpp
    LIBRARIES mscred_test_parity mscred_lowering)
target_compile_options(compute_test PRIVATE -O3)  # Vectorises the GEMM of host_lowering.cpp.
if(TARGET mscred-cuda)
    add_dependencies(compute_test mscred-cuda)
endif()
