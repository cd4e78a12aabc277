#include "core/io/model/expected_value_layout.h"

#include "core/io/model/hdf5_fields.h"

namespace mscred {
namespace {

template <typename Fields>
void visitExpectedValues(hid_t root, Model& model) {
    if (!model.config.hasExpectedValues) return;
    Fields group(root, "expected");
    ExpectedValueModel& expected = model.expectedValues;
    const ArrayShape vector{model.sensorNames.size()};
    group.visitArray("offset", expected.offset, vector);
    group.visitArray("scale", expected.scale, vector);
    FieldReader::requireValid(std::ranges::min(expected.scale) > 0, "scale");
    group.visitArray("band_factors", expected.bandFactors, vector);
    group.visitArray("min_bands", expected.minBands, vector);
    FieldReader::requireValid(std::ranges::min(expected.minBands) > 0, "min_bands");
    group.visitArray("predictable", expected.predictableFlags, vector);
    group.visitArray("dependent", expected.dependentFlags, vector);
    group.visitNumber("lag_length", expected.lagLength);
    FieldReader::requireValid(expected.lagLength >= 0 && expected.lagLength <= kMaxLagLength,
                              "lag_length");

    GaussianMixture& mixture = expected.mixture;
    group.visitList("log_weights", mixture.logWeights);
    const hsize_t modeCount = mixture.logWeights.size();
    FieldReader::requireValid(modeCount >= 1 && modeCount <= kMaxModeCount, "log_weights");
    const hsize_t featureCount = (expected.lagLength > 0 ? 2 : 1) * vector[0];
    group.visitArray("means", mixture.means, {modeCount, featureCount});
    group.visitArray("precisions", mixture.precisions, {modeCount, featureCount, featureCount});
    group.visitList("ratio_quantiles", model.calibration.ratioQuantiles);
}

}  // namespace

void writeExpectedValues(hid_t root, Model& model) {
    visitExpectedValues<FieldWriter>(root, model);
}

void readExpectedValues(hid_t root, Model& model) {
    visitExpectedValues<FieldReader>(root, model);
}

}  // namespace mscred
