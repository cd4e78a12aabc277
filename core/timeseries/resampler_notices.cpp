#include "core/base/strings.h"
#include "core/timeseries/resampler.h"

namespace mscred {

std::vector<Diagnostic> Resampler::listNotices() const {
    const DiagnosticField interval{"interval", formatDuration(samplingInterval_)};
    const DiagnosticField fillLimit{"fill_limit", formatCount(fillLimit_, "step")};
    std::vector<Diagnostic> notices;
    const auto addNoticeIf = [&](bool condition, std::string_view code, std::string_view pattern,
                                 std::initializer_list<DiagnosticField> fields) {
        if (condition) notices.push_back(makeDiagnostic(code, pattern, fields));
    };
    addNoticeIf(
        modelHasTimes_ && !dataHasTimes_, "data-without-times",
        "The data has no times; its rows are assumed to be {interval} apart, as in training.",
        {interval});
    addNoticeIf(!modelHasTimes_ && dataHasTimes_, "model-without-times",
                "The model was trained without times; its training rows are assumed to have been "
                "{interval} apart, as in this data.",
                {interval});
    addNoticeIf(counts_.oversampledRowCount > 0, "resampled",
                "Resampled to a step of {interval}, taking each sensor's last value at each step.",
                {interval});
    addNoticeIf(counts_.undersampledRowCount > 0, "rows-undersampled",
                "{rows} cannot be scored, because the interval between them exceeds the model's "
                "step of {interval}.",
                {{"rows", formatCount(counts_.undersampledRowCount, "row")}, interval});
    int64_t filledStepCount = 0;
    for (const ResamplingCounts::SensorCounts& sensor : counts_.sensors) {
        filledStepCount += sensor.filledStepCount;
        const bool isUndersampled = sensor.undersampledValueCount > 0;
        addNoticeIf(!sensor.name.empty() && sensor.missingStepCount > 0,
                    isUndersampled ? "sensor-undersampled" : "sensor-values-missing",
                    isUndersampled
                        ? "{sensor} has no value, or a lower sampling rate than in training, on "
                          "{count} of {steps}. Only the other sensors are scored there."
                        : "{sensor} has no value on {count} of {steps}. Only the other sensors are "
                          "scored there.",
                    {{"sensor", quoteText(sensor.name)},
                     {"count", sensor.missingStepCount},
                     {"steps", formatCount(counts_.stepCount, "step")}});
    }
    addNoticeIf(filledStepCount > 0, "values-filled",
                "Forward-filled {values}, in runs of up to {fill_limit}.",
                {{"values", formatCount(filledStepCount, "missing value")}, fillLimit});
    addNoticeIf(counts_.emptyRowCount > 0, "rows-empty",
                "{rows} without any value cannot be scored.",
                {{"rows", formatCount(counts_.emptyRowCount, "row")}});
    const int64_t gapCount = counts_.segmentCount - 1 - placer_.getResumedSegmentCount();
    addNoticeIf(gapCount > 0, "gaps-found", "Found {gaps} of more than {fill_limit}.",
                {{"gaps", formatCount(gapCount, "gap")}, fillLimit});
    return notices;
}

}  // namespace mscred
