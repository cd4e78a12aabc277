#include "core/compute/cuda_module.h"
#include "cuda/cuda_backends.h"

const mscred::CudaModule* mscredCudaModule() {
    using namespace mscred;
    // The stop token in BackendOptions is unused, because each GPU operation is short.
    static const CudaModule module{
        cuda::describeBackend,
        [](std::string_view name, const BackendOptions& /*options*/) -> std::unique_ptr<Backend> {
            return cuda::makeBackend(name);
        }};
    return &module;
}
