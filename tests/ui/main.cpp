#include "tests/support/suites.h"
#include "tests/ui/gui_driver.h"
#include "tests/ui/recovery_test.h"

int main(int argc, char** argv) {
    using namespace mscred::ui;
    const bool isChildProcess = argc == 3 && qstrcmp(argv[1], kAnnotateUntilKilledOption) == 0;
    const QTemporaryDir homeDirectory;
    if (!isChildProcess)
        isolateUserDirectories(homeDirectory);  // A child inherits its parent's directories.
    if (isChildProcess) QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    const QApplication application(argc, argv);
    setUpApplication();
    return isChildProcess ? annotateUntilKilled(argv[2]) : mscred::testing::runSuites(argc, argv);
}
