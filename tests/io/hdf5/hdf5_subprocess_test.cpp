#include "core/io/hdf5/hdf5_subprocess.h"

#include <unistd.h>

#include "tests/io/sample_files.h"

namespace mscred::testing {

class Hdf5Subprocess : public QObject {
    Q_OBJECT

private slots:
    void preservesCodeAndFieldsOfError() {
        const Diagnostic expected = makeDiagnostic("some-code", "The count is {count}.",
                                                   {{"count", 3}, {"option", "layout"}});
        const auto throwError = [&](const JobControl&) { throw InputError(expected); };
        QVERIFY(captureDiagnostic([&] {
                    hdf5::readInSubprocess(getFixturePath("layouts.h5"), {}, throwError, {});
                }) == expected);
    }

    void cancelsBlockedRead() {
        std::stop_source stopSource;
        const JobControl job{stopSource.get_token(),
                             [&](std::string_view, double) { stopSource.request_stop(); }};
        const auto blockIndefinitely = [](const JobControl& childJob) {
            childJob.reportProgress("Reading", 0);
            pause();
        };
        QVERIFY_THROWS_EXCEPTION(
            CancelledError,
            hdf5::readInSubprocess(getFixturePath("layouts.h5"), job, blockIndefinitely, {}));
    }
};

MSCRED_REGISTER_SUITE(Hdf5Subprocess)

}  // namespace mscred::testing

#include "hdf5_subprocess_test.moc"
