#pragma once

#include "core/detector/detection.h"
#include "core/report/colour_map.h"
#include "core/report/curve.h"

namespace mscred {

/// An indexed-colour image: indices [height, width] into the palette of `colourScale`.
struct Raster {
    int width = 0;
    int height = 0;
    ColourScale colourScale;
    std::vector<uint8_t> paletteIndices;
};

/// Pyramids over a Detection's scores and contributions, for plotting at any zoom level. The
/// Detection must outlive it.
class ScorePlotData {
public:
    explicit ScorePlotData(const Detection& detection);

    const Curve& getScoreCurve() const { return scoreCurve_; }
    const std::vector<RowRange>& getUnscoredRanges() const { return unscoredRanges_; }

    /// Returns a range for the score axis that includes `threshold`. A logarithmic axis starts near
    /// the 0.5% quantile of the positive scores, so that near-zero scores do not stretch it.
    AxisInterval computeAxisRange(double threshold, bool isLogarithmic) const;

    /// Returns a heat map [sensorIndices.size(), columnCount] over time. Each cell is the sensor's
    /// maximum contribution or deviation score among the column's rows.
    Raster computeContributionMap(const Timeline& timeline, AxisInterval visibleInterval,
                                  int columnCount, std::span<const int> sensorIndices) const;

private:
    const Detection* detection_;
    Curve scoreCurve_;
    double lowScoreQuantile_ = 0;
    std::vector<RowRange> unscoredRanges_;
    /// For each pyramid level, the maximum contributions [entries, sensors].
    std::vector<std::vector<float>> contributionPyramid_;
};

/// These scales depend only on `kind`, so that colours are comparable between rows.
ColourScale getSignatureColourScale(SignatureKind kind);
ColourScale getResidualColourScale(SignatureKind kind);

}  // namespace mscred
