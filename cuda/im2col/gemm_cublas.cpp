// The cuda-cublas backend. NVIDIA's float32 GEMM is the baseline for the two other GEMM variants.

#include <cublas_v2.h>
#include <dlfcn.h>

#include "core/base/errors.h"
#include "cuda/im2col/im2col_backend.h"

namespace mscred::cuda {
namespace {

/// The cuBLAS shared library. It is loaded on first use, so that the other backends run without it.
class CublasLibrary {
    void* library_ = openLibrary();

    static void* openLibrary() {
        const std::string fileName = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
        void* library = dlopen(fileName.c_str(), RTLD_LAZY | RTLD_LOCAL);
        if (library == nullptr)
            throw BackendError(std::string("cuBLAS cannot be loaded: ") + dlerror());
        return library;
    }

    template <typename Function>
    Function* findSymbol(const char* functionName) const {
        void* symbol = dlsym(library_, functionName);
        if (symbol == nullptr) throw BackendError(dlerror());
        return reinterpret_cast<Function*>(symbol);
    }

public:
    static const CublasLibrary& getInstance() {
        static const CublasLibrary instance;
        return instance;
    }

    /// Calls the cuBLAS function `functionName` of type Function, and throws BackendError if it
    /// fails.
    template <typename Function, typename... Arguments>
    void callFunction(const char* functionName, Arguments... arguments) const {
        const cublasStatus_t status = findSymbol<Function>(functionName)(arguments...);
        if (status == CUBLAS_STATUS_SUCCESS) return;
        throw BackendError(
            std::string(functionName) + " failed: " +
            findSymbol<decltype(cublasGetStatusString)>("cublasGetStatusString")(status));
    }

    decltype(&cublasDestroy) destroyHandle =
        findSymbol<decltype(cublasDestroy)>("cublasDestroy_v2");
};

class CublasBackend final : public Im2colBackend {
public:
    CublasBackend() { cublas_.callFunction<decltype(cublasCreate)>("cublasCreate_v2", &handle_); }
    ~CublasBackend() override { cublas_.destroyHandle(handle_); }
    CublasBackend(const CublasBackend&) = delete;
    CublasBackend& operator=(const CublasBackend&) = delete;

private:
    std::string getName() const override { return "cuda-cublas"; }

    void runGemm(const GemmProblem& problem, Workspace workspace) override {
        // The stream is set first, because cublasSetStream resets the workspace.
        cublas_.callFunction<decltype(cublasSetStream)>("cublasSetStream_v2", handle_, getStream());
        cublas_.callFunction<decltype(cublasSetWorkspace)>("cublasSetWorkspace_v2", handle_,
                                                           workspace.data,
                                                           workspace.elementCount * sizeof(float));
        // cuBLAS is column-major, so it reads each matrix as its transpose and computes
        // c^T = b^T a^T.
        const float alpha = 1;
        const float beta = problem.accumulate ? 1 : 0;
        cublas_.callFunction<decltype(cublasSgemm)>(
            "cublasSgemm_v2", handle_, CUBLAS_OP_N,
            problem.isTransposed ? CUBLAS_OP_T : CUBLAS_OP_N, problem.n, problem.m, problem.k,
            &alpha, problem.b.data, problem.b.pitch, problem.a.data, problem.a.pitch, &beta,
            problem.c.data, problem.c.pitch);
    }

    const CublasLibrary& cublas_ = CublasLibrary::getInstance();
    cublasHandle_t handle_ = nullptr;
};

}  // namespace

void requireCublas() {
    CublasLibrary::getInstance();
}

std::unique_ptr<CudaBackend> makeCublasBackend() {
    return std::make_unique<CublasBackend>();
}

}  // namespace mscred::cuda
