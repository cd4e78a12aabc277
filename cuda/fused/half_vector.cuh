#pragma once

#include <numbers>

#include "core/compute/cell_math.h"
#include "cuda/fused/ptx.cuh"
#include "cuda/fused/tiling.h"

namespace mscred::fused {

/// A vector of kCount float16 values that is loaded or stored with one instruction.
template <int kCount>
struct alignas(2 * kCount) HalfVector {
    uint32_t pairs[kCount / 2];

    __device__ static HalfVector loadFrom(const __half* source) {
        return *reinterpret_cast<const HalfVector*>(source);
    }

    __device__ static HalfVector convertFromFloats(const float (&values)[kCount]) {
        HalfVector halves;
#pragma unroll
        for (int i = 0; i < kCount / 2; ++i)
            halves.pairs[i] = packHalves(values[2 * i], values[2 * i + 1]);
        return halves;
    }

    __device__ void storeTo(__half* destination) const {
        *reinterpret_cast<HalfVector*>(destination) = *this;
    }

    __device__ float operator[](int i) const {
        return __half2float(__ushort_as_half(static_cast<uint16_t>(pairs[i / 2] >> (i % 2 * 16))));
    }
};

using HalfChunk = HalfVector<kChunkSize>;

template <int kCount>
__device__ __forceinline__ void storeAsHalves(__half* destination, const float (&values)[kCount]) {
    HalfVector<kCount>::convertFromFloats(values).storeTo(destination);
}

/// The activation functions for cell_math.h, approximated on the special function unit (SFU).
struct FastMath : ScalarMath {
    static __device__ float expm1(float x) {
        return approximateExp2(std::numbers::log2e_v<float> * x) - 1.0F;
    }
    static __device__ float tanh(float x) { return approximateTanh(x); }
};

/// sigmoid(x) = tanh(x / 2) / 2 + 1 / 2. The packed weights and bias of the gates that use it are
/// multiplied by this factor, which saves three multiplications for each cell.
inline constexpr float kSigmoidArgumentScale = 0.5F;

/// The policy for activateGates() on pre-activations from those weights. Its only constant is the
/// forget bias, which is also part of a sigmoid's argument.
struct PrescaledGateMath : FastMath {
    static __device__ float splat(float bias) { return kSigmoidArgumentScale * bias; }
    static __device__ float sigmoid(float scaledX) { return 0.5F * tanh(scaledX) + 0.5F; }
};

}  // namespace mscred::fused
