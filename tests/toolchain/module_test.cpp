#include <dlfcn.h>

#include <QProcess>
#include <QScopeGuard>
#include <exception>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "core/base/errors.h"
#include "tests/support/suites.h"
#include "tests/toolchain/throwing_module.h"

using namespace mscred;

/// Returns a path in the directory of the test program, so that the binaries can be copied to a
/// machine with a GPU.
static QString getSiblingPath(const char* fileName) {
    return std::filesystem::read_symlink("/proc/self/exe").replace_filename(fileName).c_str();
}

/// The program and the module each contain a static copy of libstdc++.
class ModuleExceptionsTest : public QObject {
    Q_OBJECT

    template <typename Function>
    Function* findFunction(const char* name) {
        return reinterpret_cast<Function*>(dlsym(module_, name));
    }

    void* module_ = nullptr;

private slots:
    void initTestCase() {
        const QString path = getSiblingPath("libthrowing_module.so");
        module_ = dlopen(qPrintable(path), RTLD_NOW | RTLD_LOCAL);
        QVERIFY2(module_ != nullptr, dlerror());
    }

    void preservesTypeMessageAndUncaughtCount() {
        std::string message;
        int countWhileUnwinding = -1;
        try {
            const QScopeGuard guard([&] { countWhileUnwinding = std::uncaught_exceptions(); });
            findFunction<decltype(mscredThrowBackendError)>("mscredThrowBackendError")("no device");
        } catch (const BackendError& error) {
            message = error.what();
        }
        QCOMPARE(message, "no device");
        QCOMPARE(countWhileUnwinding, 1);
        QCOMPARE(std::uncaught_exceptions(), 0);
    }

    void catchesStandardLibraryException() {
        const auto throwLengthError =
            findFunction<decltype(mscredThrowLengthError)>("mscredThrowLengthError");
        QVERIFY_THROWS_EXCEPTION(std::length_error, throwLengthError());
    }

    void propagatesProgramExceptionThroughModule() {
        const auto invokeCallback =
            findFunction<decltype(mscredInvokeCallback)>("mscredInvokeCallback");
        int catchCount = 0;
        QVERIFY_THROWS_EXCEPTION(CancelledError,
                                 invokeCallback([] { throw CancelledError(); }, &catchCount));
        QCOMPARE(catchCount, 1);
        QCOMPARE(std::uncaught_exceptions(), 0);
    }
};
MSCRED_REGISTER_SUITE(ModuleExceptionsTest)

class BackendAvailabilityTest : public QObject {
    Q_OBJECT

    /// With both variables set, the driver ignores machine code and does not compile PTX, so no
    /// kernel loads. That is also the state of a GPU for which the module was not compiled.
    static nlohmann::json runProgram(const QStringList& arguments, bool disableKernels) {
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        if (disableKernels) {
            environment.insert("CUDA_FORCE_PTX_JIT", "1");
            environment.insert("CUDA_DISABLE_PTX_JIT", "1");
            environment.insert("CUDA_CACHE_DISABLE", "1");
        }
        QProcess process;
        process.setProcessEnvironment(environment);
        process.setProcessChannelMode(QProcess::ForwardedErrorChannel);
        process.start(getSiblingPath("mscred"), arguments);
        process.waitForFinished(-1);
        return nlohmann::json::parse(process.readAllStandardOutput());
    }

private slots:
    void selectsCpuWhenNoKernelLoads() {
        const nlohmann::json normalStatuses = runProgram({"backends", "--json"}, false);
        QCOMPARE(normalStatuses.size(), 5U);
        if (!normalStatuses.at(1).at("available").get<bool>()) {
            const auto reason = normalStatuses.at(1).at("detail").get<std::string>();
            QVERIFY2(qEnvironmentVariable("MSCRED_REQUIRE_GPU") != "1", reason.c_str());
            QSKIP(reason.c_str());
        }
        const nlohmann::json statuses = runProgram({"backends", "--json"}, true);
        QCOMPARE(statuses.size(), 5U);
        for (const auto& status : statuses)
            QCOMPARE(status.at("available").get<bool>(), status.at("name") == "cpu");
        const nlohmann::json result =
            runProgram({"bench", "--backend", "auto", "--sensors", "4", "--json"}, true);
        QCOMPARE(result.at("backend").get<std::string>(), "cpu");
    }
};
MSCRED_REGISTER_SUITE(BackendAvailabilityTest)

#include "module_test.moc"
