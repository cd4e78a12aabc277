find_package(Qt6 REQUIRED COMPONENTS Widgets PrintSupport Svg)
find_package(QCustomPlotQt6 REQUIRED)

# Widget code is not performance-critical, and compiles in half the time at this optimisation level.
# The hot loops are in core/.
add_compile_options($<$<CONFIG:Release>:-O1>)

add_library(mscred_ui_document STATIC
    document/autosave.cpp
    document/compute_controller.cpp
    document/document.cpp
    document/job_runner.cpp
    document/pdf_report.cpp
    document/remedies.cpp
    document/results.cpp
    document/storage_controller.cpp
    document/view_state.cpp
    style/flat_style.cpp
    style/icons.cpp
    style/theme.cpp
    style/widgets.cpp
)
target_link_libraries(mscred_ui_document
    PUBLIC Qt6::Widgets mscred_project mscred_report mscred_model_io mscred_workflows
    PRIVATE Qt6::Svg)
qt_add_resources(mscred_ui_document workbench PREFIX / BASE ../resources
    FILES ../resources/mscred.png ../resources/workbench.qss)

# The icons that style/icons.cpp names are embedded, so the installed program needs no icon package.
find_path(BOOTSTRAP_ICONS_DIR folder2-open.svg PATHS /usr/share/bootstrap-icons/svg REQUIRED)
set(icon_files
    arrows-fullscreen arrows-move caret-down-fill caret-up-fill check check-square chevron-left
    chevron-right exclamation-triangle file-earmark-text folder2-open pause-fill play-fill
    question-circle save speedometer2 stop stop-fill x x-square)
list(TRANSFORM icon_files REPLACE "(.+)" "${BOOTSTRAP_ICONS_DIR}/\\1.svg")
qt_add_resources(mscred_ui_document icons PREFIX /icons BASE ${BOOTSTRAP_ICONS_DIR} FILES ${icon_files})

add_library(mscred_ui_plots STATIC
    plots/bar_chart.cpp
    plots/plot_canvas.cpp
    plots/matrix_plot.cpp
    plots/painting.cpp
    plots/plot.cpp
    plots/score_plots.cpp
    plots/diagnostic_plots.cpp
    plots/time_plot.cpp
    plots/trend_plot.cpp
)
target_link_libraries(mscred_ui_plots PUBLIC mscred_ui_document PRIVATE QCustomPlotQt6::QCustomPlotQt6)
# qcustomplot.h includes all of Qt Widgets, so the plots are compiled as one unit.
set_target_properties(mscred_ui_plots PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_library(mscred_ui STATIC
    action_controller.cpp
    dialogs/file_dialogs.cpp
    dialogs/import_dialog.cpp
    dialogs/prompts.cpp
    file_dialog_controller.cpp
    main_window.cpp
    models/event_table_model.cpp
    models/sensor_table_model.cpp
    panels/alarm_panel.cpp
    panels/backend_combo_box.cpp
    panels/backend_panel.cpp
    panels/contributor_panel.cpp
    panels/event_panel.cpp
    panels/model_panel.cpp
    panels/model_summary.cpp
    panels/range_list.cpp
    panels/sensor_panel.cpp
    panels/signature_panel.cpp
    panels/training_panel.cpp
    panels/welcome_page.cpp
    workspace.cpp
)
target_link_libraries(mscred_ui PUBLIC mscred_ui_plots)
target_compile_definitions(mscred_ui PRIVATE MSCRED_VERSION="${PROJECT_VERSION}")

set_target_properties(mscred_ui_document mscred_ui PROPERTIES AUTOMOC ON)
target_precompile_headers(mscred_ui_document PRIVATE <QPainter> <QWidget> <filesystem>)
target_precompile_headers(mscred_ui PRIVATE
    <QBoxLayout> <QComboBox> <QLabel> <QPushButton> <QTreeView> <filesystem>)
