#include <QFileDialog>
#include <QPushButton>
#include <QRegularExpression>

#include "tests/support/suites.h"
#include "tests/ui/gui_driver.h"

namespace mscred::ui {

class FileDialogs : public QObject {
    Q_OBJECT

    /// Matches the selected filter case-sensitively, as GTK does.
    static bool isListed(const QFileDialog& dialog, const QString& fileName) {
        const QString patterns = dialog.nameFilters().front().section('(', 1).chopped(1);
        return std::ranges::any_of(patterns.split(' '), [&](const QString& pattern) {
            return QRegularExpression::fromWildcard(pattern, Qt::CaseSensitive)
                .match(fileName)
                .hasMatch();
        });
    }

private slots:
    void confirmsReplacementAfterAppendingSuffix() {
        GuiDriver driver;
        driver.openData(writeGeneratedCsv(driver.getTemporaryPath("plant.csv"), 3, 1200));
        const QString path = writeFileBytes(driver.getTemporaryPath("week1.mscred"), "earlier");

        // selectFileInDialog() disables the dialog's own confirmation, which GTK skips for this
        // name.
        driver.triggerAction("save");
        driver.selectFileInDialog(driver.getTemporaryPath("week1"));
        QVERIFY(driver.waitForDialog<QMessageBox>().button(QMessageBox::Cancel) ==
                driver.waitForDialog<QMessageBox>().defaultButton());
        QVERIFY(driver.clickMessageBoxButton("Cancel").contains("week1.mscred"));
        driver.waitUntilIdle();
        QCOMPARE(readFileBytes(path), "earlier");

        driver.triggerAction("save");
        driver.selectFileInDialog(driver.getTemporaryPath("week1"));
        driver.clickMessageBoxButton("Replace");
        driver.waitUntilIdle();
        QVERIFY(readFileBytes(path).startsWith("MSCRED-PROJECT"));
        QVERIFY(!QFile::exists(driver.getTemporaryPath("week1")));
    }

    void appendsSuffixToNewNameWithoutConfirmation() {
        GuiDriver driver;
        driver.openData(writeGeneratedCsv(driver.getTemporaryPath("plant.csv"), 3, 1200));
        driver.triggerAction("save");
        QVERIFY(isListed(driver.waitForDialog<QFileDialog>(), "WEEK1.MSCRED"));
        driver.selectFileInDialog(driver.getTemporaryPath("week2"));
        driver.waitUntilIdle();
        QVERIFY(
            readFileBytes(driver.getTemporaryPath("week2.mscred")).startsWith("MSCRED-PROJECT"));
    }

    void listsSuffixesInAnyLetterCase() {
        GuiDriver driver;
        driver.triggerAction("open");
        const auto& dialog = driver.waitForDialog<QFileDialog>();
        for (const char* name : {"logger.csv", "LOGGER.CSV", "Export.Xlsx", "PLANT.H5", "a.mscred"})
            QVERIFY2(isListed(dialog, name), name);
        QVERIFY(!isListed(dialog, "photo.jpg"));
    }
};

MSCRED_REGISTER_SUITE(FileDialogs)

}  // namespace mscred::ui

#include "file_dialogs_test.moc"
