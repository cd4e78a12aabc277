find_package(hwy REQUIRED)

mscred_test(cpu_test SOURCES cpu_threading_test.cpp instruction_sets_test.cpp
    LIBRARIES mscred_test_parity hwy::hwy)
