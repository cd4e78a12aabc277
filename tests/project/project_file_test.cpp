#include "core/project/project_file.h"

#include <QTemporaryDir>
#include <format>

#include "core/base/atomic_file.h"
#include "core/base/errors.h"
#include "core/project/encoding.h"
#include "tests/support/suites.h"

namespace mscred {

using namespace std::chrono_literals;

class ProjectFile : public QObject {
    Q_OBJECT

    /// One row a minute from time 0, whose clock is set back by `clockOffset` at row 100.
    static Series makeSeries(Duration clockOffset) {
        Series series{.sensors = {{.values = std::vector<double>(300)}},
                      .timeKind = TimeKind::Local};
        for (int row = 0; row < 300; ++row) series.times.emplace_back(row * 1min);
        if (clockOffset != 0s) series.clockChanges = {{Time(100min), clockOffset}};
        return series;
    }

    std::filesystem::path getPath(const char* name) const {
        return directory_.filePath(name).toStdString();
    }

    /// A project as release 0.2.0 wrote it, with one range from minute 200 to minute 210.
    Project loadFormat1Project() const {
        const std::string body = R"({
            "compare_pca": true, "excluded": [], "import": {"delimiter": "tab"},
            "files": [{"bytes": 5, "path": "/a.csv", "relative_path": "a.csv", "xxh3": "01"}],
            "judgements": [{"note": "Seal", "rows": [200, 210], "verdict": "false"}],
            "layout": {"cursor": 7, "from": 1, "to": 2.5, "logarithmic": false, "panels": "AP8=",
                       "plots": "", "scale_errors": true},
            "left_out": ["flow"], "normal": [[200, 210]], "normal_is_suggested": false,
            "row_times_ns": [[200, 12000000000000], [210, 12600000000000]],
            "settings": {"learning_rate": 0.5, "preset": "paper", "scales": [3], "seed": 9},
            "threshold": "paper", "training_notices": ["Stopped."]})";
        writeFileAtomically(
            getPath("old.mscred"),
            std::format("MSCRED-PROJECT 1 {} {}\n{}", body.size(), computeSha256(body), body));
        return loadProject(getPath("old.mscred"));
    }

    QTemporaryDir directory_;

private slots:
    void encodesKnownVectors() {
        QCOMPARE(encodeBase64("fooba"), "Zm9vYmE=");
        QCOMPARE(decodeBase64("Zm9vYmE="), "fooba");
        QVERIFY_THROWS_EXCEPTION(InputError, decodeBase64("Zm9*"));
        QCOMPARE(computeSha256("abc"),
                 "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    }

    void restoresEveryField() {
        const ProjectState state{
            .settings = {.samplingInterval = 1min,
                         .runningCondition = "'Speed [rpm]' > 100",
                         .settlingTime = 20min,
                         .definitions = {{"dT", "A - B"}},
                         .scaleLengths = {3, 9},
                         .learningRate = 1e-4F,
                         .seed = 7},
            .trainingRanges = {{{0, 49}}, {{120, 130}}, true},
            .excludedSensors = {"flow", "level"},
            .trainingNotices = {{"stored-notice", "First."}, {"stored-notice", "Second."}},
            .thresholdRule = parseThresholdRule("rate:0.02"),
            .comparePca = true,
            .annotations = {{{5, 9}, EventDisposition::Real, "80 °C\n", 1.7F, {"a", "b"}}}};
        Project project = createProject({{getPath("a.csv"), 5, "01"}}, {.delimiter = "tab"}, state,
                                        makeSeries(1h));
        project.layout = {std::string("\0\xff", 2), "plots", 1, 2.5, 7, false, true};
        project.autosaveSource = "";
        saveProject(project, getPath("new.mscred"));
        const Project loaded = loadProject(getPath("new.mscred"));
        QCOMPARE(loaded.state, state);
        QCOMPARE(loaded.rowTimestamps, project.rowTimestamps);
        QCOMPARE(loaded.layout, project.layout);
        QCOMPARE(loaded.autosaveSource, project.autosaveSource);
        QCOMPARE(loaded.importOptions.delimiter, "tab");
        QCOMPARE(loaded.files.at(0).path, getPath("a.csv"));
    }

    void migratesFormat1() {
        const Project project = loadFormat1Project();
        const ProjectState expected{.settings = {.preset = Preset::Paper,
                                                 .scaleLengths = {3},
                                                 .learningRate = 0.5F,
                                                 .seed = 9},
                                    .trainingRanges = {{{200, 210}}},
                                    .excludedSensors = {"flow"},
                                    .trainingNotices = {{"stored-notice", "Stopped."}},
                                    .thresholdRule = parseThresholdRule("paper"),
                                    .comparePca = true,
                                    .annotations = {{{200, 210}, EventDisposition::False, "Seal"}}};
        QCOMPARE(project.state, expected);
        QCOMPARE(project.layout.value(),
                 (WorkspaceLayout{std::string("\0\xff", 2), "", 1, 2.5, 7, false, true}));
        // Its timestamps are on the axis, so a clock change before the range does not move it.
        QCOMPARE(restoreProjectState(project, makeSeries(1h), project.files).state, expected);
    }

    void keepsClockTimesWhenClockChangeAppears() {
        const ProjectState state{.trainingRanges = {{{170, 180}}}};
        const Project project = createProject({}, {}, state, makeSeries(0s));
        for (const Duration clockOffset : {1h, -1h}) {
            const int64_t shift = clockOffset / 1min;
            QCOMPARE(restoreProjectState(project, makeSeries(clockOffset), {})
                         .state.trainingRanges.normal.at(0),
                     (RowRange{170 + shift, 180 + shift}));
        }
    }
};

MSCRED_REGISTER_SUITE(ProjectFile)

}  // namespace mscred

#include "project_file_test.moc"
