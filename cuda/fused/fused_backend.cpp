#include "cuda/fused/fused_backend.h"

#include "cuda/fused/layers.cuh"

namespace mscred::cuda {
namespace {

class FusedBackend final : public CudaBackend {
public:
    std::string getName() const override { return "cuda-fused"; }
    ElementType getActivationType() const override { return ElementType::Float16; }
    /// A batch of this size has about 1.3 GB of ConvLSTM states. Halving it reduces the throughput
    /// by 4%, and doubling it gains only 1%.
    int64_t getScoringBatchCellCount(int width) const override {
        return (int64_t{32} << 20) / roundUp(width, 8);
    }

    std::unique_ptr<ConvLayer> makeConvLayer(const ConvSpec& spec) override {
        return fused::makeFusedConvLayer(*this, spec);
    }
    std::unique_ptr<LstmLayer> makeLstmLayer(const LstmSpec& spec) override {
        return fused::makeFusedLstmLayer(*this, spec);
    }
};

}  // namespace

std::unique_ptr<CudaBackend> makeFusedBackend() {
    return std::make_unique<FusedBackend>();
}

}  // namespace mscred::cuda
