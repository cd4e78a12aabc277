# The model and its configuration, which is all that a reader of model files needs.
add_library(mscred_detector_model STATIC
    detector_config.cpp
    events/threshold.cpp
    training_settings.cpp
)
target_link_libraries(mscred_detector_model PUBLIC mscred_network)
if(NOT MSCRED_WORKBENCH)
    return()
endif()

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(PkgConfig REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(muparser REQUIRED IMPORTED_TARGET muparser)
add_library(mscred_detector STATIC
    batch_detection.cpp
    detection.cpp
    detection_pipeline.cpp
    events/alarm_segmenter.cpp
    events/deviation_episodes.cpp
    events/event_summary.cpp
    events/events.cpp
    events/signature_attribution.cpp
    expected/conditional_predictor.cpp
    expected/deviation_scorer.cpp
    expected/expected_value_fit.cpp
    expected/feature_table.cpp
    expected/mixture_fit.cpp
    input_stage.cpp
    inspection/signature_preview.cpp
    inspection/window_inspector.cpp
    model.cpp
    operating/bound_expression.cpp
    operating/expression.cpp
    operating/expression_tokens.cpp
    operating/operating_fit.cpp
    operating/operating_stage.cpp
    operating/settling_time.cpp
    preprocess/missing_value_imputer.cpp
    preprocess/preprocessed_series.cpp
    preprocess/preprocessing_fit.cpp
    preprocess/preprocessor.cpp
    preprocess/rounding_compensator.cpp
    preprocess/sensor_block.cpp
    preprocess/whitening_fit.cpp
    sensor_binding.cpp
    signature/row_score_mapper.cpp
    signature/score_filters.cpp
    signature/signature_frame.cpp
    signature/step_scorer.cpp
    signature/window_error_aggregator.cpp
    signature/window_scorer.cpp
    training/calibration.cpp
    training/error_standardisation_fit.cpp
    training/normal_rows.cpp
    training/outlier_exclusion.cpp
    training/trainer.cpp
    training/training_batch.cpp
    training/training_data.cpp
    training/validation_set.cpp
)
target_link_libraries(mscred_detector
    PUBLIC mscred_detector_model mscred_timeseries PkgConfig::xxhash
    PRIVATE Eigen3::Eigen PkgConfig::muparser)
# GCC vectorises loops of unknown length only from -O3.
set_source_files_properties(preprocess/sensor_block.cpp
    PROPERTIES COMPILE_OPTIONS -O3)
