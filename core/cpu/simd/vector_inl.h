// The vector types, their loads and stores, and the Math policy for core/compute/cell_math.h.

namespace hn = hwy::HWY_NAMESPACE;

using FullTag = hn::ScalableTag<float>;
using Vec = hn::Vec<FullTag>;
constexpr FullTag kFullTag;
constexpr int kLaneCount = hn::MaxLanes(kFullTag);

/// A vector of at most 8 lanes. The first level of the default model has 8 channels, which would
/// use only half of an AVX-512 vector.
using NarrowTag = hn::CappedTag<float, 8>;
constexpr int kNarrowLaneCount = hn::MaxLanes(NarrowTag());

HWY_INLINE Vec loadVector(const float* source) {
    return hn::LoadU(kFullTag, source);
}

HWY_INLINE void storeVector(Vec value, float* destination) {
    hn::StoreU(value, kFullTag, destination);
}

/// Wraps a Highway vector for the templates of cell_math.h. Highway's operators are always_inline,
/// so they would have to be inlined into those templates before the templates are inlined here,
/// where the target instruction set is known. These operators have no such attribute.
struct FloatVector {
    Vec v;
};
inline FloatVector operator+(const FloatVector& a, const FloatVector& b) {
    return {hn::Add(a.v, b.v)};
}
inline FloatVector operator-(const FloatVector& a, const FloatVector& b) {
    return {hn::Sub(a.v, b.v)};
}
inline FloatVector operator*(const FloatVector& a, const FloatVector& b) {
    return {hn::Mul(a.v, b.v)};
}
inline FloatVector operator/(const FloatVector& a, const FloatVector& b) {
    return {hn::Div(a.v, b.v)};
}

struct VectorMath {
    static FloatVector splat(float x) { return {hn::Set(kFullTag, x)}; }
    static FloatVector sqrt(const FloatVector& x) { return {hn::Sqrt(x.v)}; }
    static FloatVector selectIfPositive(const FloatVector& x, const FloatVector& positiveValue,
                                        const FloatVector& otherValue) {
        return {hn::IfThenElse(hn::Gt(x.v, hn::Zero(kFullTag)), positiveValue.v, otherValue.v)};
    }
    static FloatVector tanh(const FloatVector& x) { return computeScaledTanh(x, 1.0F); }
    static FloatVector sigmoid(const FloatVector& x) {
        return computeScaledTanh(x, 0.5F) + splat(0.5F);
    }

    /// Computes exp(x) - 1 for x <= 0, which is the only range that SELU uses, as
    /// 2^n * (exp(r) - 1) + (2^n - 1), where x = n * ln(2) + r and |r| <= ln(2) / 2.
    static FloatVector expm1(const FloatVector& unclamped) {
        // Adding this constant rounds to an integer and leaves n + 127, the exponent field of 2^n,
        // in the low bits of the mantissa.
        constexpr float kRoundingBias = 0x1.8p23F + 127;
        const FloatVector x = clampVector(unclamped, -20.0F, 0.0F);
        const FloatVector rounded = x * splat(1.44269504F) + splat(kRoundingBias);
        const FloatVector r = x - (rounded - splat(kRoundingBias)) * splat(0.693147181F);
        const FloatVector powerOfTwo{hn::BitCast(
            kFullTag, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToSigned<FullTag>(), rounded.v)))};
        const FloatVector taylorSeries =
            r * evaluatePolynomial(r, 1.0F, 1.0F / 2, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720,
                                   1.0F / 5040);
        return powerOfTwo * taylorSeries + (powerOfTwo - splat(1.0F));
    }

private:
    /// `x` is the second operand of Min and Max, so that a NaN propagates.
    static FloatVector clampVector(const FloatVector& x, float minimum, float maximum) {
        return {hn::Min(splat(maximum).v, hn::Max(splat(minimum).v, x.v))};
    }

    template <typename... HigherCoefficients>
    static FloatVector evaluatePolynomial(const FloatVector& x, float constant,
                                          HigherCoefficients... higherCoefficients) {
        if constexpr (sizeof...(higherCoefficients) == 0) {
            return splat(constant);
        } else {
            return {
                hn::MulAdd(evaluatePolynomial(x, higherCoefficients...).v, x.v, splat(constant).v)};
        }
    }

    /// Computes s * tanh(s * x) with a minimax rational approximation for |s * x| <= 8. Beyond that
    /// limit, |tanh| differs from 1 by less than 3e-7.
    static FloatVector computeScaledTanh(const FloatVector& unclamped, float s) {
        const float s2 = s * s;
        const float s4 = s2 * s2;
        const FloatVector x = clampVector(unclamped, -8.0F / s, 8.0F / s);
        const FloatVector square = x * x;
        const FloatVector numerator =
            evaluatePolynomial(square, 0.999999854F * s2, 0.129256647F * s4,
                               2.95102555e-3F * s4 * s2, 1.14284401e-5F * s4 * s4);
        const FloatVector denominator =
            evaluatePolynomial(square, 1.0F, 0.462588803F * s2, 2.38155617e-2F * s4,
                               2.38669404e-4F * s4 * s2, 2.45921574e-7F * s4 * s4);
        return x * (numerator / denominator);
    }
};
