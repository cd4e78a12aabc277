#pragma once

#include "core/base/job_control.h"
#include "core/detector/model.h"
#include "core/detector/preprocess/preprocessed_series.h"
#include "core/detector/training_settings.h"

namespace mscred {

/// A model whose preprocessing has been fitted, and the steps on which its network is trained.
struct TrainingData {
    Model model;
    PreprocessedSeries series;  ///< The normal segments.
    std::vector<int32_t> fitWindowEnds;
    std::vector<int32_t> validationWindowEnds;
    std::vector<Diagnostic> notices;
};

/// Throws InputError for unknown sensors and for too few normal rows.
TrainingData makeTrainingData(const SeriesView& series, const TrainingSettings& settings,
                              int threadCount, const JobControl& job);

}  // namespace mscred
