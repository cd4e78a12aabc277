mscred_test(evaluation_test
    SOURCES metrics_test.cpp pca_test.cpp
    LIBRARIES mscred_evaluation)
