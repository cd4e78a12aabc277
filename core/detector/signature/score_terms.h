#pragma once

#include <array>

#include "core/network/scorer.h"

namespace mscred {

/// What a score is computed from. A cell's combined error is the larger of the other two, and a sum
/// of maxima cannot be split afterwards. Each term therefore has its own reduction of the same
/// reconstruction, and passes through the later stages separately.
enum class ScoreTerm {
    Combined,
    Distance,  ///< The observed cell's distance from its normal mean. It needs no network.
    Residual,  ///< The observed cell minus the network's reconstruction.
};

inline constexpr std::array kScoreTerms{ScoreTerm::Combined, ScoreTerm::Distance,
                                        ScoreTerm::Residual};

/// Returns `standardisation` with the weights of the other term set to zero.
inline ErrorStandardisation isolateScoreTerm(ErrorStandardisation standardisation, ScoreTerm term) {
    if (term == ScoreTerm::Residual) standardisation.terms.distanceCoefficient = 0;
    if (term == ScoreTerm::Distance) {
        standardisation.terms.residualCoefficient = 0;
        standardisation.residualInverseVariance.clear();
    }
    return standardisation;
}

}  // namespace mscred
