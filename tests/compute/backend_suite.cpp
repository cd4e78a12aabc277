#include "tests/compute/backend_suite.h"

#include <QTest>
#include <cmath>

#include "core/base/errors.h"
#include "core/network/backends.h"

namespace mscred::testing {
namespace {

std::unique_ptr<Backend> tryCreateBackend(const BackendUnderTest& backendUnderTest,
                                          std::string& reason) {
    try {
        return backendUnderTest.createBackend();
    } catch (const BackendError& error) {
        reason = error.what();
        return nullptr;
    }
}

}  // namespace

std::vector<BackendUnderTest> listBackendsUnderTest() {
    std::vector<std::string> names;
    for (const QString& name :
         qEnvironmentVariable("MSCRED_TEST_BACKENDS").split(',', Qt::SkipEmptyParts))
        names.push_back(name.toStdString());
    if (names.empty())
        for (const BackendStatus& status : listBackends()) names.push_back(status.name);

    std::vector<BackendUnderTest> backends;
    backends.reserve(names.size());
    for (const std::string& name : names)
        backends.push_back({name, [name] { return makeBackend(name); }});
    return backends;
}

double computeRelativeError(reference::ValueSpan actual, reference::ValueSpan expected) {
    if (actual.size() != expected.size()) return NAN;
    double squaredErrorSum = 0;
    for (size_t i = 0; i < actual.size(); ++i)
        squaredErrorSum += std::pow(actual[i] - expected[i], 2);
    const double squaredNorm = reference::computeDotProduct(expected, expected);
    return std::sqrt(squaredNorm > 0 ? squaredErrorSum / squaredNorm : squaredErrorSum);
}

void FailureCollector::expectClose(const std::string& label, reference::ValueSpan actual,
                                   reference::ValueSpan expected, double tolerance) {
    expectWithin(label, computeRelativeError(actual, expected), tolerance);
    if (actual.size() != expected.size()) return;
    double maxMagnitude = 0;
    for (const double value : expected) maxMagnitude = std::max(maxMagnitude, std::abs(value));
    const double elementTolerance = 4 * tolerance * (maxMagnitude > 0 ? maxMagnitude : 1);
    size_t mismatchCount = 0;
    size_t firstMismatchIndex = 0;
    for (size_t i = 0; i < actual.size(); ++i)
        if (!(std::abs(actual[i] - expected[i]) <= elementTolerance) && mismatchCount++ == 0)
            firstMismatchIndex = i;
    if (mismatchCount == 0) return;
    messages.push_back(
        QString::asprintf("%s: %zu of %zu elements exceed the tolerance; [%zu] is %g, expected %g",
                          label.c_str(), mismatchCount, actual.size(), firstMismatchIndex,
                          actual[firstMismatchIndex], expected[firstMismatchIndex])
            .toStdString());
}

void FailureCollector::expectWithin(const std::string& label, double error, double tolerance) {
    if (error > 0) maxErrorRatio = std::max(maxErrorRatio, error / tolerance);
    expectTrue(error <= tolerance, QString::asprintf("%s: error %.3g exceeds tolerance %.3g",
                                                     label.c_str(), error, tolerance)
                                       .toStdString());
}

void FailureCollector::expectTrue(bool condition, const std::string& message) {
    if (!condition) messages.push_back(message);
}

void BackendSuite::runOnEachBackend(
    const std::function<void(Backend&, FailureCollector&)>& checkBackend) {
    QString report;
    bool hasRunBackend = false;
    for (const BackendUnderTest& backendUnderTest : backends_) {
        std::string reason;
        const auto backend = tryCreateBackend(backendUnderTest, reason);
        if (!backend) {
            // If this backend was available earlier, a previous test case has left it unusable.
            if (maxErrorRatios_.contains(backendUnderTest.name))
                report += QString::fromStdString("\n  " + backendUnderTest.name + ": " + reason);
            continue;
        }
        hasRunBackend = true;
        FailureCollector failures;
        try {
            checkBackend(*backend, failures);
        } catch (const std::exception& error) {
            failures.messages.emplace_back(error.what());
        }
        double& maxErrorRatio = maxErrorRatios_[backendUnderTest.name];
        maxErrorRatio = std::max(maxErrorRatio, failures.maxErrorRatio);
        for (const std::string& message : failures.messages)
            report += QString::fromStdString("\n  " + backendUnderTest.name + ": " + message);
    }
    if (!report.isEmpty()) QFAIL(qPrintable(report));
    if (!hasRunBackend) QSKIP("None of the backends under test is available");
}

void BackendSuite::initialisesBackend_data() {
    QTest::addColumn<size_t>("index");
    for (size_t i = 0; i < backends_.size(); ++i) QTest::newRow(backends_[i].name.c_str()) << i;
}

void BackendSuite::initialisesBackend() {
    QFETCH(size_t, index);
    std::string reason;
    if (tryCreateBackend(backends_[index], reason)) return;
    const bool needsGpu = backends_[index].name.starts_with("cuda");
    if (!needsGpu || qEnvironmentVariableIntValue("MSCRED_REQUIRE_GPU") != 0) QFAIL(reason.c_str());
    QSKIP(reason.c_str());
}

void BackendSuite::cleanupTestCase() {
    for (const auto& [name, errorRatio] : maxErrorRatios_)
        qInfo("%s: the maximum ratio of error to tolerance was %.3g", name.c_str(), errorRatio);
}

}  // namespace mscred::testing
