mscred_test(app_test SOURCES command_line_test.cpp expected_values_test.cpp data_commands_test.cpp
    output_replacement_test.cpp score_terms_test.cpp)
target_compile_definitions(app_test PRIVATE MSCRED_PROGRAM="$<TARGET_FILE:mscred>")
add_dependencies(app_test mscred)
