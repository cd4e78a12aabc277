#include "tests/support/suites.h"

#include <vector>

#include "app/cuda_module_directory.h"
#include "core/network/backends.h"

namespace mscred::testing {
namespace {

std::vector<SuiteFactory>& getSuiteFactories() {
    static std::vector<SuiteFactory> factories;
    return factories;
}

}  // namespace

bool registerSuite(SuiteFactory factory) noexcept {
    getSuiteFactories().push_back(factory);
    return true;
}

int runSuites(int argc, char** argv) {
    setCudaModuleDirectory(findCudaModuleDirectory());
    QStringList arguments;
    for (int i = 0; i < argc; ++i) arguments << QString::fromLocal8Bit(argv[i]);
    const bool hasSuiteName = argc > 1 && !arguments[1].startsWith('-');
    const QString requestedSuiteName = hasSuiteName ? arguments.takeAt(1) : QString();

    int executedSuiteCount = 0;
    int failureCount = 0;
    for (const SuiteFactory factory : getSuiteFactories()) {
        const auto suite = factory();
        if (hasSuiteName &&
            QString(suite->metaObject()->className()).section("::", -1) != requestedSuiteName)
            continue;
        failureCount += QTest::qExec(suite.get(), arguments);
        ++executedSuiteCount;
    }
    return executedSuiteCount == 0 || failureCount > 0 ? 1 : 0;
}

}  // namespace mscred::testing
