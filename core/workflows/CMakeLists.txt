find_package(HDF5 REQUIRED COMPONENTS C)
find_package(nlohmann_json REQUIRED)

add_library(mscred_workflows STATIC
    alarm_overrides.cpp
    benchmark.cpp
    benchmark_export.cpp
    checkpoints.cpp
    data_workflows.cpp
    detect.cpp
    detection_summary.cpp
    failure.cpp
    model_workflows.cpp
    output_kind.cpp
    output_paths.cpp
    output_set.cpp
    pca_comparison.cpp
    row_selection.cpp
    train.cpp
)
target_link_libraries(mscred_workflows
    PUBLIC mscred_report mscred_model_io
    PRIVATE HDF5::HDF5 nlohmann_json::nlohmann_json)
