mscred_test(gpu_test SOURCES alarm_parity_test.cpp full_size_test.cpp
    LIBRARIES mscred_test_parity mscred_workflows)
