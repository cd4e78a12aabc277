#include "core/io/model/model_file.h"

#include <QTemporaryDir>

#include "core/io/import.h"
#include "core/io/model/checksummed_file.h"
#include "core/io/model/model_layout.h"
#include "core/io/model/weights_file.h"
#include "tests/support/detection_helpers.h"
#include "tests/support/suites.h"

namespace mscred {

using namespace testing;

namespace {

constexpr const char* kFixtureDirectory = MSCRED_SOURCE_DIR "/tests/io/model/fixtures";

std::filesystem::path getFixturePath(const std::string& fileName) {
    return std::filesystem::path(kFixtureDirectory) / fileName;
}

/// Returns the fields that formats 1 and 2 do not store.
auto listAlgorithms(const DetectorConfig& config) {
    const ScoringConfig& scoring = config.scoring;
    return std::tuple(config.preprocessing, config.shape.signature.kind, config.training.objective,
                      config.training.schedule, scoring.cellError, scoring.sensorAggregation,
                      scoring.scaleNormalisation, scoring.scaleAggregation, scoring.thresholdMethod,
                      scoring.usesSlidingMinimum, scoring.smoothingRadius);
}

}  // namespace

class ModelFileTest : public QObject {
    Q_OBJECT

    QTemporaryDir temporaryDirectory_;
    Series plant_ = generateFaultFreeSeries(4, 600);
    Model model_;
    std::string image_;

    static std::string captureLoadError(std::string_view image) {
        return captureInputError([&] { deserialiseModel(image, "pump.h5"); });
    }

private slots:
    void initTestCase() {
        plant_.fileNames = {"pump.csv"};
        plant_.sensors[1].unit = "m³/h";
        TrainingRequest request = makeShortTrainingRequest(400);
        request.settings.width = 4;
        model_ = trainModel(plant_, request).model;
        model_.thresholdRule = parseThresholdRule("rate:0.02");
        image_ = serialiseModel(model_);
    }

    void savedModelGivesIdenticalScores() {
        const std::filesystem::path path = temporaryDirectory_.filePath("model.h5").toStdString();
        saveModel(model_, path);
        QVERIFY(isModelFile(path));
        const Model loaded = loadModel(path);
        QVERIFY(serialiseModel(loaded) == image_);
        QVERIFY(loaded.units[1] == "m³/h" && loaded.origin.fileNames == plant_.fileNames);
        QVERIFY(loaded.origin.end == plant_.formatRowTime(399));
        QCOMPARE(loaded.getThreshold(), model_.getThreshold());
        const Detection expected = detectOnCpu(model_, plant_);
        const Detection actual = detectOnCpu(loaded, plant_);
        QCOMPARE(actual.contributions, expected.contributions);
        QCOMPARE(actual.trainedRows, expected.trainedRows);
    }

    void loadWeightsFillsEmptySettingsAndRejectsDifferentOnes() {
        const std::filesystem::path path = temporaryDirectory_.filePath("weights.h5").toStdString();
        saveModel(model_, path);
        TrainingSettings settings;
        QCOMPARE(loadWeights(path, settings), model_.parameters);
        QCOMPARE(settings.width, std::optional(4));
        settings.sequenceLength = 2;
        const Diagnostic mismatch = captureDiagnostic([&] { loadWeights(path, settings); });
        QCOMPARE(mismatch.code, "weights-mismatch");
        QCOMPARE(mismatch.fields.at("option"), "steps");
        QCOMPARE(mismatch.fields.at("value"), "3");
    }

    void configurationThatDiffersFromItsPresetIsPreserved() {
        using Scoring = ScoringConfig;
        Model model = model_;
        DetectorConfig& config = model.config;
        config.shape.signature.kind = SignatureKind::InnerProduct;
        config.training.objective = TrainingConfig::Objective::Reconstruction;
        config.training.schedule = TrainingConfig::Schedule::Constant;
        config.scoring = {.sensorAggregation = Scoring::SensorAggregation::Sum,
                          .scaleNormalisation = Scoring::ScaleNormalisation::EqualMaxima,
                          .scaleAggregation = Scoring::ScaleAggregation::Shortest,
                          .thresholdMethod = Scoring::ThresholdMethod::MaximumMultiple,
                          .usesSlidingMinimum = false,
                          .smoothingRadius = 3};
        // With Preset::Paper, the preprocessing and the cell error differ from the preset.
        for (const Preset preset : {Preset::Default, Preset::Paper}) {
            config.preset = preset;
            const Model loaded = deserialiseModel(serialiseModel(model), "");
            QCOMPARE(loaded.config.preset, preset);
            QVERIFY(listAlgorithms(loaded.config) == listAlgorithms(config));
            QCOMPARE(detectOnCpu(loaded, plant_).contributions,
                     detectOnCpu(model, plant_).contributions);
            QCOMPARE(deserialiseNetwork(serialiseModel(model), "").shape.signature.kind,
                     SignatureKind::InnerProduct);
        }
    }

    void defaultPresetOfFormats1And2MigratesToItsAlgorithms() {
        using Scoring = ScoringConfig;
        for (const char* fileName : {"v1-default.h5", "v2-default.h5"}) {
            const DetectorConfig config = loadModel(getFixturePath(fileName)).config;
            QCOMPARE(config.shape.signature.scaleLengths[0], 5);
            QVERIFY(listAlgorithms(config) ==
                    std::tuple(PreprocessingMethod::Innovation, SignatureKind::Correlation,
                               TrainingConfig::Objective::Denoising,
                               TrainingConfig::Schedule::Cosine, Scoring::CellError::Standardised,
                               Scoring::SensorAggregation::RootMeanSquare,
                               Scoring::ScaleNormalisation::UnitMean,
                               Scoring::ScaleAggregation::Maximum,
                               Scoring::ThresholdMethod::TailMargin, true, 1));
        }
    }

    void paperPresetOfFormat1MigratesToItsAlgorithms() {
        using Scoring = ScoringConfig;
        const DetectorConfig config = loadModel(getFixturePath("v1-paper.h5")).config;
        QVERIFY(listAlgorithms(config) ==
                std::tuple(
                    PreprocessingMethod::MinMax, SignatureKind::InnerProduct,
                    TrainingConfig::Objective::Reconstruction, TrainingConfig::Schedule::Constant,
                    Scoring::CellError::Count, Scoring::SensorAggregation::Sum,
                    Scoring::ScaleNormalisation::EqualMaxima, Scoring::ScaleAggregation::Shortest,
                    Scoring::ThresholdMethod::MaximumMultiple, false, 0));
    }

    void rejectsFlippedBitAtAnyOffset() {
        std::string image = image_;
        for (size_t byte = 0; byte < image.size(); byte += byte + 200 < image.size() ? 173 : 1) {
            image[byte] ^= 1 << byte % 8;
            VERIFY_CONTAINS(captureLoadError(image), "checksum");
            image[byte] = image_[byte];
        }
    }

    void rejectsTruncatedFile() {
        for (const size_t size :
             {size_t{20}, image_.size() / 2, image_.size() - 16, image_.size() - 1})
            VERIFY_CONTAINS(captureLoadError(image_.substr(0, size)), "truncated");
    }

    void rejectsOtherFormatAndNewerVersion() {
        VERIFY_CONTAINS(captureLoadError(""), "pump.h5. It is not an MSCRED model");
        VERIFY_CONTAINS(captureLoadError(hdf5::getFileImage(hdf5::createMemoryFile())),
                        "not an MSCRED model");
        VERIFY_CONTAINS(
            captureLoadError(serialiseWithChecksum({"mscred-model", "", 999}, [](hid_t) {})),
            "newer");
    }

    void rejectsWrongArraySizeWithValidChecksum() {
        const std::string image = serialiseWithChecksum({"mscred-model", "", 3}, [&](hid_t root) {
            writeModelGroups(root, model_);
            H5Ldelete(root, "preparation/mixing", H5P_DEFAULT);
            hdf5::writeNumbers<float>(root, "preparation/mixing", std::vector<float>(3));
        });
        VERIFY_CONTAINS(captureLoadError(image), "\"mixing\"");
    }

    void allFormatsReproduceStoredScores_data() {
        QTest::addColumn<QString>("name");
        for (const char* name : {"v1-default", "v1-paper", "v2-default", "v3-default"})
            QTest::newRow(name) << name;
    }

    /// The fixtures must never be regenerated, because they represent models that users have
    /// stored.
    void allFormatsReproduceStoredScores() {
        QFETCH(QString, name);
        const std::filesystem::path file = getFixturePath(name.toStdString() + ".h5");
        QVERIFY(isModelFile(file));
        // Serialising the model converts it to the current format.
        const Model model = deserialiseModel(serialiseModel(loadModel(file)), "");
        const Detection detection = detectOnCpu(model, importSeries({getFixturePath("plant.csv")}));
        const Series expected = importSeries({getFixturePath("scores.csv")});
        const std::vector<double>& scores =
            expected.sensors.at(expected.findSensor(name.toStdString()).value_or(-1)).values;
        QCOMPARE(detection.getRowCount(), std::ssize(scores));
        int64_t mismatchCount = 0;
        for (int64_t row = 0; row < detection.getRowCount(); ++row) {
            QCOMPARE(detection.isScored(row), !std::isnan(scores[row]));
            mismatchCount +=
                std::abs(detection.scores[row] - scores[row]) > 1e-3 * scores[row] ? 1 : 0;
        }
        // Under the paper preset, a rounding error can move a cell across the count threshold.
        QVERIFY(mismatchCount <= (detection.model->config.preset == Preset::Paper ? 2 : 0));
    }
};

MSCRED_REGISTER_SUITE(ModelFileTest)

}  // namespace mscred

#include "model_file_test.moc"
