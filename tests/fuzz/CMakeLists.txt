# The fuzzer requires Clang for libFuzzer. docs/input-formats.md shows how to build and run it.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
    add_executable(import_fuzzer EXCLUDE_FROM_ALL import_fuzzer.cpp)
    target_link_libraries(import_fuzzer PRIVATE mscred_io PkgConfig::libzip -fsanitize=fuzzer)
endif()
