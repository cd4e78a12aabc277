find_package(Qt6 REQUIRED COMPONENTS Widgets)
add_compile_options($<$<CONFIG:Release>:-O0>)

add_library(mscred_test_driver STATIC gui_driver.cpp)
target_link_libraries(mscred_test_driver PUBLIC mscred_ui Qt6::Test)

mscred_test(ui_test
    SOURCES annotations_test.cpp backend_selection_test.cpp failure_recovery_test.cpp
            file_dialogs_test.cpp file_opening_test.cpp icons_test.cpp
            investigation_workflow_test.cpp item_models_test.cpp job_runner_test.cpp main.cpp
            model_safety_test.cpp project_files_test.cpp randomised_stress_test.cpp
            recovery_test.cpp remedies_test.cpp
    LIBRARIES mscred_hdf5 mscred_test_driver)
target_precompile_headers(ui_test PRIVATE <QMainWindow> <QMessageBox> <QTest> <filesystem>)
qt_add_resources(ui_test fixtures PREFIX /
    FILES fixtures/format1-scores.txt fixtures/format1.mscred fixtures/format2-scores.txt
          fixtures/format2.mscred fixtures/plant.csv)
# The longest test, so CTest starts it first.
set_tests_properties(ui_test PROPERTIES COST 1)
