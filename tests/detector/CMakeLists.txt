mscred_test(detector_test
    SOURCES configuration_test.cpp deviation_test.cpp events_test.cpp irregular_data_test.cpp operating_test.cpp pipeline_test.cpp
    LIBRARIES mscred_detector)
