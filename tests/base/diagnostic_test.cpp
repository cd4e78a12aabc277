#include "core/base/errors.h"
#include "tests/support/suites.h"

namespace mscred::testing {

class DiagnosticTest : public QObject {
    Q_OBJECT

private slots:
    void substitutesFieldsOnce() {
        const Diagnostic diagnostic =
            makeDiagnostic("code", "{name} has {count} rows.", {{"name", "{count}"}, {"count", 3}});
        QCOMPARE(diagnostic.message, "{count} has 3 rows.");
        QCOMPARE(diagnostic.fields.at("count"), "3");
    }

    void prefixPreservesCodeAndFields() {
        const InputError cause(makeDiagnostic("code", "Cause.", {{"option", "width"}}));
        const InputError error = prefixErrorMessage("Context. ", cause);
        QCOMPARE(error.what(), "Context. Cause.");
        QCOMPARE(error.getDiagnostic().code, "code");
        QVERIFY(error.getDiagnostic().fields == cause.getDiagnostic().fields);
    }
};

MSCRED_REGISTER_SUITE(DiagnosticTest)

}  // namespace mscred::testing

#include "diagnostic_test.moc"
