find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)

add_library(mscred_report STATIC
    colour_map.cpp
    csv_export.cpp
    curve.cpp
    data_summary.cpp
    event_explanation.cpp
    exports.cpp
    file_inspection.cpp
    html_report.cpp
    json_export.cpp
    label_metrics.cpp
    report.cpp
    report_data.cpp
    report_figure_builder.cpp
    score_plot_data.cpp
    text_formatting.cpp
    timeline.cpp
)
target_link_libraries(mscred_report
    PUBLIC mscred_base mscred_io mscred_evaluation mscred_project
    PRIVATE nlohmann_json::nlohmann_json PNG::PNG)
target_compile_definitions(mscred_report PRIVATE MSCRED_VERSION="${PROJECT_VERSION}")
