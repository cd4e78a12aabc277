find_package(ZLIB REQUIRED)

# Reads and writes model files without the importer or the detector, so that the Python package can
# use it.
add_library(mscred_model_file STATIC
    checksummed_file.cpp
    config_layout.cpp
    expected_value_layout.cpp
    model_file.cpp
    model_layout.cpp
    weights_file.cpp
)
target_link_libraries(mscred_model_file PUBLIC mscred_detector_model mscred_hdf5 PRIVATE ZLIB::ZLIB)

if(MSCRED_WORKBENCH)
    add_library(mscred_model_io STATIC column_migration.cpp tensor_export.cpp)
    target_link_libraries(mscred_model_io PUBLIC mscred_model_file mscred_detector mscred_io)
endif()
