#include <QTemporaryDir>
#include <algorithm>

#include "core/io/model/model_file.h"
#include "tests/support/detection_helpers.h"
#include "tests/support/suites.h"

namespace mscred {

using namespace testing;

class TrainingTest : public QObject {
    Q_OBJECT

    Series plant_ = generateFaultFreeSeries(5, 1500);

    static TrainingRequest makeFourEpochRequest() {
        TrainingRequest request = makeShortTrainingRequest(1000);
        request.settings.epochCount = 4;
        return request;
    }

    /// Cancels the training once its progress reaches `fraction`.
    TrainingResult trainUntil(const TrainingRequest& request, double fraction,
                              const std::filesystem::path& checkpointPath = {}) {
        std::stop_source stopSource;
        return trainModel(plant_, request,
                          {stopSource.get_token(),
                           [&](std::string_view activity, double progress) {
                               if (activity == "Training" && progress >= fraction)
                                   stopSource.request_stop();
                           }},
                          checkpointPath);
    }

private slots:
    void isDeterministicForSeed() {
        TrainingRequest request = makeFourEpochRequest();
        const std::string bytes = serialiseModel(trainModel(plant_, request).model);
        QVERIFY(serialiseModel(trainModel(plant_, request).model) == bytes);
        request.settings.seed = 1;
        QVERIFY(serialiseModel(trainModel(plant_, request).model) != bytes);
    }

    void keepsBestEpochAndReportsProgress() {
        TrainingRequest request = makeFourEpochRequest();
        std::vector<TrainingProgress> reports;
        request.onEpoch = [&](const TrainingProgress& progress) { reports.push_back(progress); };
        const Model model = trainModel(plant_, request).model;
        const auto best = std::ranges::min_element(model.epochLosses, {}, &EpochLoss::validation);
        QCOMPARE(model.bestEpoch, best - model.epochLosses.begin() + 1);
        QVERIFY(best->validation < model.epochLosses[0].validation);
        QCOMPARE(reports.size(), 5U);
        QCOMPARE(reports.back().fraction, 1.0);
        QVERIFY(reports.back().stageTimes[Stage::Backward] > 0);
    }

    void keepsBestModelWhenCancelled() {
        const TrainingResult result = trainUntil(makeFourEpochRequest(), 0.6);
        QVERIFY(result.isCancelled);
        QCOMPARE(result.model.epochLosses.size(), 2U);
        QVERIFY(computeAlarmFraction(detectOnCpu(result.model, plant_)) < 0.01);
        QVERIFY_THROWS_EXCEPTION(CancelledError, trainUntil(makeFourEpochRequest(), 0.1));
    }

    void resumesToUninterruptedResult() {
        const QTemporaryDir directory;
        TrainingRequest request = makeFourEpochRequest();
        const std::string uninterrupted = serialiseModel(trainModel(plant_, request).model);
        const std::filesystem::path checkpointPath = directory.filePath("checkpoint").toStdString();
        QVERIFY(trainUntil(request, 0.6, checkpointPath).isCancelled);
        const TrainingResult resumed = trainModel(plant_, request, {}, checkpointPath);
        VERIFY_CONTAINS(resumed.notices.back().message, "resumed after epoch 2");
        QVERIFY(serialiseModel(resumed.model) == uninterrupted);

        request.settings.seed = 1;
        const auto restarted = trainModel(plant_, request, {}, checkpointPath);
        VERIFY_CONTAINS(restarted.notices.back().message, "afresh");
    }

    void keepsModelWhenCheckpointFails() {
        const QTemporaryDir directory;
        TrainingRequest request = makeFourEpochRequest();
        const std::filesystem::path checkpointPath =
            directory.filePath("absent/checkpoint").toStdString();
        const TrainingResult result = trainUntil(request, 0.6, checkpointPath);
        QCOMPARE(result.model.epochLosses.size(), 2U);
        VERIFY_CONTAINS(result.notices.at(result.notices.size() - 2).message,
                        "No checkpoint was kept");
    }

    void rejectsFailedTraining() {
        TrainingRequest request = makeFourEpochRequest();
        request.settings.preset = Preset::Paper;
        request.settings.width = 4;
        for (const float rate : {1e-10F, 1e5F}) {
            request.settings.learningRate = rate;
            VERIFY_CONTAINS(captureInputError([&] { trainModel(plant_, request); }),
                            "learning rate");
        }
    }

    void calibratesInitialWeightsUnchanged() {
        TrainingRequest request = makeFourEpochRequest();
        const Model trained = trainModel(plant_, request).model;
        request.settings.epochCount = 0;
        request.initialParameters = trained.parameters;
        QCOMPARE(trainModel(plant_, request).model.computeIdentity(), trained.computeIdentity());
    }

    void paperPresetCountsCellsWithoutLookAhead() {
        TrainingRequest request = makeFourEpochRequest();
        request.settings.preset = Preset::Paper;
        request.settings.width = 8;
        const Model model = trainModel(plant_, request).model;
        QCOMPARE(model.config.getLookAhead(), 0);
        QCOMPARE(model.getThreshold(), 1.5F * model.calibration.quantiles.back());
        Series series = plant_;
        std::fill_n(series.sensors[2].values.begin() + 1300, 60, 20.0);
        const Detection detection = detectOnCpu(model, series);
        QVERIFY(!detection.isScored(98) && detection.isScored(99));
        QVERIFY(detection.scores[1330] >= 9);  // The sensor's row and column.
        QCOMPARE(detection.scores[1330], std::round(detection.scores[1330]));
    }
};

MSCRED_REGISTER_SUITE(TrainingTest)

}  // namespace mscred

#include "training_test.moc"
