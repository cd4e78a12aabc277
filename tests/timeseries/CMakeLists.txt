mscred_test(timeseries_test
    SOURCES quality_test.cpp resampling_test.cpp units_test.cpp
    LIBRARIES mscred_timeseries)
