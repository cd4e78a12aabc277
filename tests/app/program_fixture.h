#pragma once

#include <QDir>
#include <QProcess>
#include <QTemporaryDir>

namespace mscred::testing {

/// Runs the built program in a temporary working directory.
class ProgramFixture {
public:
    struct Result {
        int exitCode = -1;  ///< -1 after a crash or a timeout.
        QByteArray standardOutput;
        QString standardError;
    };

    QString getPath(const QString& name) const { return QDir(directory_.path()).filePath(name); }

    void startCommand(QProcess& process, const QString& arguments) const {
        process.setWorkingDirectory(directory_.path());
        process.start(MSCRED_PROGRAM, QProcess::splitCommand(arguments));
    }

    static Result waitForResult(QProcess& process) {
        const bool exited =
            (process.waitForFinished(120'000) || process.state() == QProcess::NotRunning) &&
            process.exitStatus() == QProcess::NormalExit;
        return {exited ? process.exitCode() : -1, process.readAllStandardOutput(),
                process.readAllStandardError()};
    }

    Result runCommand(const QString& arguments) const {
        QProcess process;
        startCommand(process, arguments);
        return waitForResult(process);
    }

    QByteArray readFile(const QString& name) const {
        QFile file(getPath(name));
        return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
    }

    /// Overwrites in place, as an editor may, so that extended attributes are kept.
    void writeFile(const QString& name, const QByteArray& content) const {
        QFile file(getPath(name));
        if (!file.open(QIODevice::WriteOnly) || file.write(content) != content.size())
            throw std::runtime_error("Cannot write " + name.toStdString());
    }

    /// Maps each file's name to its content, hidden files included.
    QMap<QString, QByteArray> readDirectory(const QString& name) const {
        QMap<QString, QByteArray> files;
        for (const QString& entry : QDir(getPath(name)).entryList(QDir::Files | QDir::Hidden))
            files[entry] = readFile(name + "/" + entry);
        return files;
    }

private:
    QTemporaryDir directory_;
};

}  // namespace mscred::testing
