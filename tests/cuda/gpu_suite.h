#pragma once

#include "core/network/backends.h"
#include "tests/compute/backend_suite.h"

namespace mscred::testing {

/// A test suite that runs on every CUDA backend, and not on the cpu backend.
class GpuSuite : public BackendSuite {
protected:
    GpuSuite() : BackendSuite(listGpuBackends()) {}

private:
    static std::vector<BackendUnderTest> listGpuBackends() {
        std::vector<BackendUnderTest> backends = listBackendsUnderTest();
        std::erase_if(backends,
                      [](const BackendUnderTest& backend) { return backend.name == "cpu"; });
        return backends;
    }
};

}  // namespace mscred::testing
