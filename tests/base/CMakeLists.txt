mscred_test(base_test
    SOURCES atomic_file_test.cpp diagnostic_test.cpp host_memory_test.cpp thread_pool_test.cpp)
