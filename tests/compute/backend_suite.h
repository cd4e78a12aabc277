#pragma once

#include <QObject>
#include <map>

#include "core/compute/backend.h"
#include "tests/reference/feature_maps.h"

namespace mscred::testing {

/// A named backend factory. `createBackend` throws BackendError if the backend is unavailable.
struct BackendUnderTest {
    std::string name;
    std::function<std::unique_ptr<Backend>()> createBackend;
};

/// Returns the backends in the comma-separated list MSCRED_TEST_BACKENDS, or all backends of
/// listBackends() if that variable is empty.
std::vector<BackendUnderTest> listBackendsUnderTest();

inline constexpr double kFloat32Tolerance = 1e-4;
inline constexpr double kBfloat16Tolerance = 1.0 / 256;

/// Returns ||actual - expected|| / ||expected|| in the Euclidean norm, or NaN if any value is NaN.
double computeRelativeError(reference::ValueSpan actual, reference::ValueSpan expected);

/// Collects the failed expectations of one backend in one test case. A failure does not abort the
/// test case.
struct FailureCollector {
    /// Expects a relative error of at most `tolerance`, and an absolute error of at most
    /// 4 * tolerance * max|expected| in every element.
    void expectClose(const std::string& label, reference::ValueSpan actual,
                     reference::ValueSpan expected, double tolerance);
    void expectWithin(const std::string& label, double error, double tolerance);
    void expectTrue(bool condition, const std::string& message);

    std::vector<std::string> messages;
    double maxErrorRatio = 0;  ///< The maximum of error / tolerance.
};

/// The base class of suites that run every test case on each backend of a list.
class BackendSuite : public QObject {
    Q_OBJECT

protected:
    explicit BackendSuite(std::vector<BackendUnderTest> backends)
        : backends_(std::move(backends)) {}

    /// Runs `checkBackend` on each available backend, and then fails the test with all collected
    /// messages, if there are any.
    void runOnEachBackend(const std::function<void(Backend&, FailureCollector&)>& checkBackend);

private slots:
    /// Reports a skip for each unavailable CUDA backend, or a failure if MSCRED_REQUIRE_GPU=1.
    void initialisesBackend_data();
    void initialisesBackend();
    void cleanupTestCase();

private:
    std::vector<BackendUnderTest> backends_;
    std::map<std::string, double> maxErrorRatios_;
};

/// Returns whether `backend` multiplies in 16-bit precision, in which case its tolerances are the
/// errors of bfloat16.
inline bool isHalfPrecision(const Backend& backend) {
    return backend.getActivationType() == ElementType::Float16;
}

}  // namespace mscred::testing
