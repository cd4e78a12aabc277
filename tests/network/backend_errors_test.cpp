#include "core/network/backends.h"
#include "core/network/memory_plan.h"
#include "tests/support/assertions.h"
#include "tests/support/suites.h"

namespace mscred::testing {

class BackendErrorsTest : public QObject {
    Q_OBJECT

private slots:
    void unknownNameIsAnInputError() {
        const Diagnostic diagnostic = captureDiagnostic([] { makeBackend("gpu"); });
        QCOMPARE(diagnostic.code, "unknown-backend");
        VERIFY_CONTAINS(diagnostic.message, "auto, cpu, cuda-global");
    }

    void unavailableBackendSuggestsCpu() {
        if (listBackends().back().isAvailable) QSKIP("cuda-fused is available");
        const Diagnostic diagnostic =
            captureDiagnostic<BackendError>([] { makeBackend("cuda-fused"); });
        QCOMPARE(diagnostic.code, "backend-unavailable");
        QCOMPARE(diagnostic.fields.at("backend"), "cuda-fused");
        QCOMPARE(diagnostic.fields.at("option"), "backend");
        QCOMPARE(diagnostic.fields.at("value"), "cpu");
    }

    void insufficientHostMemorySuggestsNoBackend() {
        const Diagnostic diagnostic = captureDiagnostic<BackendError>(
            [] { requireAvailableMemory(*makeBackend("cpu"), size_t{1} << 60); });
        QCOMPARE(diagnostic.code, "insufficient-memory");
        QCOMPARE(diagnostic.fields.at("backend"), "cpu");
        QVERIFY(!diagnostic.fields.contains("option"));
    }
};

MSCRED_REGISTER_SUITE(BackendErrorsTest)

}  // namespace mscred::testing

#include "backend_errors_test.moc"
