#include "ui/style/icons.h"

#include <QScopeGuard>

#include "tests/support/suites.h"
#include "ui/style/theme.h"

namespace mscred::ui {

class Icons : public QObject {
    Q_OBJECT

    static bool containsColour(const QImage& image, const QColor& colour) {
        for (int y = 0; y < image.height(); ++y) {
            for (int x = 0; x < image.width(); ++x)
                if (image.pixel(x, y) == colour.rgba()) return true;
        }
        return false;
    }

private slots:
    void rendersEveryIconInThemeColour() {
        const auto restoreTheme =
            qScopeGuard([wasDark = getTheme().isDark] { applyTheme(wasDark); });
        for (const bool isDark : {false, true}) {
            applyTheme(isDark);
            for (int index = 0; index <= static_cast<int>(IconId::Question); ++index) {
                const auto iconId = static_cast<IconId>(index);
                QColor expected = getTheme().text;
                if (iconId == IconId::Warning) expected = getTheme().warning;
                if (iconId == IconId::Question) expected = getTheme().accent;
                const QImage image = makeIcon(iconId).pixmap(QSize(16, 16), 4.0).toImage();
                QCOMPARE(image.size(), QSize(64, 64));
                QVERIFY2(containsColour(image, expected), qPrintable(QString::number(index)));
            }
        }
    }
};

MSCRED_REGISTER_SUITE(Icons)

}  // namespace mscred::ui

#include "icons_test.moc"
