mscred_test(report_test SOURCES drawing_test.cpp exports_test.cpp LIBRARIES mscred_report mscred_workflows)
