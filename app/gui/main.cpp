#include <QApplication>
#include <QCommandLineParser>

#include "app/cuda_module_directory.h"
#include "core/network/backends.h"
#include "ui/main_window.h"

int main(int argc, char** argv) {
    mscred::setCudaModuleDirectory(mscred::findCudaModuleDirectory());
    QCommandLineParser parser;
    parser.setApplicationDescription(
        "Find when, and through which sensors, a plant left normal operation.");
    const QCommandLineOption helpOption = parser.addHelpOption();
    const QCommandLineOption versionOption = parser.addVersionOption();
    parser.addPositionalArgument("files", "Data files to join in time, or a project.",
                                 "[DATA... | PROJECT]");
    parser.addOption({"model", "Score the data with this model.", "FILE"});
    // --help and --version must work without a display.
    parser.parse({argv, argv + argc});
    if (parser.isSet(helpOption) || parser.isSet(versionOption))
        qputenv("QT_QPA_PLATFORM", "minimal");

    const QApplication application(argc, argv);
    mscred::ui::setUpApplication();
    parser.process(application);

    mscred::ui::MainWindow mainWindow;
    mainWindow.show();
    mainWindow.openCommandLineFiles(parser.positionalArguments(), parser.value("model"));
    return QApplication::exec();
}
