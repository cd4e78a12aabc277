#pragma once

#include "ui/plots/plot.h"

namespace mscred::ui {

/// Training and validation loss by epoch.
class LossPlot : public Plot {
public:
    explicit LossPlot(ApplicationContext& context);

protected:
    QString getPlaceholderText() const override;
    void prepareReplot() override;
};

/// Histograms of the scores of the training rows and of all other rows.
class HistogramPlot : public Plot {
public:
    explicit HistogramPlot(ApplicationContext& context);

protected:
    QString getPlaceholderText() const override;
    void prepareReplot() override;
};

/// A scatter plot of two sensors, over the normal rows and over the rows of the longest scale that
/// end at the cursor.
class PairPlot : public Plot {
public:
    explicit PairPlot(ApplicationContext& context);

protected:
    QString getPlaceholderText() const override;
    void prepareReplot() override;
};

}  // namespace mscred::ui
