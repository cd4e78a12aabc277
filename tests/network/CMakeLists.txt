mscred_test(network_test
    SOURCES backend_errors_test.cpp fixtures.qrc network_fixture.cpp network_test.cpp
    LIBRARIES mscred_test_parity)
set_target_properties(network_test PROPERTIES AUTORCC ON)
