mscred_test(workflows_test
    SOURCES data_edge_cases_test.cpp fault_detection_test.cpp sampling_test.cpp training_test.cpp
    LIBRARIES mscred_workflows)
set_tests_properties(workflows_test PROPERTIES COST 1)  # Long, so it starts first.
mscred_test(use_cases_test SOURCES use_cases_test.cpp LIBRARIES mscred_workflows)
