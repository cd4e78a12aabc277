find_package(HDF5 REQUIRED COMPONENTS C)

mscred_test(model_file_test
    SOURCES model_file_test.cpp
    LIBRARIES mscred_workflows HDF5::HDF5)
