#include "ui/document/remedies.h"

#include "core/io/import_options.h"
#include "tests/support/suites.h"
#include "ui/style/widgets.h"

namespace mscred::ui {

class Remedies : public QObject {
    Q_OBJECT

    static QString describeWithFields(std::initializer_list<DiagnosticField> fields) {
        return describeDiagnostic(makeDiagnostic("test", "Cause.", fields));
    }

private slots:
    void namesLabelOfEveryImportOption() {
        for (const ImportOptionDescriptor& descriptor : getImportOptionDescriptors()) {
            QCOMPARE(describeWithFields({{"option", descriptor.key}}),
                     "Cause. Change “" + toQString(descriptor.label) + "” in the import options.");
            QVERIFY(!descriptor.help.contains("--"));
        }
    }

    void suggestsValueForLastOption() {
        QCOMPARE(describeWithFields({{"option", "learning-rate,epochs"}, {"value", "5"}}),
                 "Cause. Change “Learning rate” in the Model panel. Or set “Epochs” to “5” in the "
                 "Model panel.");
    }

    void omitsOptionWithoutControl() {
        QCOMPARE(describeWithFields({{"option", "replace"}}), "Cause.");
        QCOMPARE(describeWithFields({}), "Cause.");
    }
};

MSCRED_REGISTER_SUITE(Remedies)

}  // namespace mscred::ui

#include "remedies_test.moc"
