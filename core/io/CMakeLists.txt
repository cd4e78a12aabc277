# Shared by the importer and the model files.
add_library(mscred_hdf5 STATIC hdf5/hdf5.cpp hdf5/hdf5_subprocess.cpp)
target_link_libraries(mscred_hdf5 PUBLIC mscred_base HDF5::HDF5)
if(NOT MSCRED_WORKBENCH)
    return()
endif()

find_package(EXPAT REQUIRED)
find_package(FastFloat REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(uchardet REQUIRED IMPORTED_TARGET uchardet)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)

add_library(mscred_io STATIC
    cells/keywords.cpp
    cells/numbers.cpp
    cells/timestamps.cpp
    export.cpp
    hdf5/hdf5_column_reader.cpp
    hdf5/hdf5_export.cpp
    hdf5/hdf5_members.cpp
    hdf5/hdf5_table.cpp
    hdf5/netcdf_values.cpp
    import.cpp
    import_options.cpp
    numpy/npy_table.cpp
    row_writer.cpp
    series.cpp
    table/clock_changes.cpp
    table/column_roles.cpp
    table/long_layout.cpp
    table/merge.cpp
    table/numeric_times.cpp
    table/raw_table.cpp
    table/row_order.cpp
    table/sensor_values.cpp
    table/table_interpreter.cpp
    table/time_columns.cpp
    table/timestamp_times.cpp
    text/column_builder.cpp
    text/line_tracker.cpp
    text/number_format.cpp
    text/record_reader.cpp
    text/text_block.cpp
    text/text_encoding.cpp
    text/text_file_source.cpp
    text/text_layout.cpp
    text/text_reader.cpp
    text/text_sample.cpp
    text/transposed_text_source.cpp
    time_parsing.cpp
    typed_time.cpp
    units_file.cpp
    workbook/percent_cells.cpp
    workbook/workbook.cpp
    workbook/zipped_xml_reader.cpp
)
target_link_libraries(mscred_io
    PUBLIC mscred_hdf5 mscred_timeseries
    PRIVATE EXPAT::EXPAT FastFloat::fast_float nlohmann_json::nlohmann_json
        PkgConfig::libzip PkgConfig::uchardet)
