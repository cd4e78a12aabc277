find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

add_library(mscred_project STATIC
    column_numbering.cpp
    concurrent_events.cpp
    data_file.cpp
    encoding.cpp
    event_annotation.cpp
    project.cpp
    project_file.cpp
    project_state.cpp
    training_ranges.cpp
)
target_link_libraries(mscred_project
    PUBLIC mscred_base mscred_io mscred_detector
    PRIVATE mscred_model_io nlohmann_json::nlohmann_json PkgConfig::sodium PkgConfig::xxhash)
