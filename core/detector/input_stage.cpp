#include "core/detector/input_stage.h"

namespace mscred {

InputStage::InputStage(const Model& model, const SeriesView& leadingRows,
                       MissingSensors missingSensors)
    : model_(model),
      binding_(bindSensors(leadingRows, model, missingSensors)),
      operatingStage_(model.operatingRules, binding_.inputs),
      resampler_(makeResampler(leadingRows)) {}

Resampler InputStage::makeResampler(const SeriesView& leadingRows) const {
    const SeriesView rows =
        leadingRows.sliceRows(0, std::min(leadingRows.rowCount, Resampler::kMaxLeadingRowCount));
    const OperatingBatch operating =
        OperatingStage(model_.operatingRules, binding_.inputs).push(rows);
    return {model_.resampling,
            operating.extendRows(rows, model_.operatingRules).selectSensors(binding_.sensorIndices),
            binding_.unitConversions};
}

SeriesView InputStage::selectModelledRows(const SeriesView& rows,
                                          const OperatingBatch& operating) const {
    if (rows.rowCount == 0) return {};
    return operating.extendRows(rows, model_.operatingRules).selectSensors(binding_.sensorIndices);
}

InputBatch InputStage::push(const SeriesView& rows, ThreadPool& pool, const JobControl& job) {
    InputBatch batch{operatingStage_.push(rows)};
    batch.steps = resampler_.push(selectModelledRows(rows, batch.operating), pool, job,
                                  batch.operating.modes);
    return batch;
}

InputBatch InputStage::finish(const SeriesView& rows, ThreadPool& pool, const JobControl& job) {
    InputBatch batch{operatingStage_.push(rows)};
    batch.steps = resampler_.finish(selectModelledRows(rows, batch.operating), pool, job,
                                    batch.operating.modes);
    return batch;
}

std::vector<Diagnostic> InputStage::listNotices() const {
    std::vector<Diagnostic> notices = binding_.notices;
    notices.append_range(operatingStage_.listNotices());
    notices.append_range(resampler_.listNotices());
    return notices;
}

}  // namespace mscred
