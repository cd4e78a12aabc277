mscred_test(project_test
    SOURCES column_numbering_test.cpp event_annotation_test.cpp project_file_test.cpp
    LIBRARIES mscred_hdf5 mscred_model_io mscred_project)
