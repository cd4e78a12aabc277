find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)

mscred_test(io_test
    SOURCES
        binary_import_test.cpp
        conversion_test.cpp
        hdf5/hdf5_conventions_test.cpp
        hdf5/hdf5_subprocess_test.cpp
        round_trip_test.cpp
        sample_files.cpp
        table/clock_changes_test.cpp
        table/time_import_test.cpp
        text/text_import_test.cpp
        thread_limit_test.cpp
        workbook/percent_cells_test.cpp
    LIBRARIES mscred_model_io PkgConfig::libzip)
set_target_properties(io_test PROPERTIES UNITY_BUILD ON)
target_compile_options(io_test PRIVATE -O0)
