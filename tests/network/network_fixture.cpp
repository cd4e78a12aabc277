#include "tests/network/network_fixture.h"

#include <QDir>
#include <QTest>
#include <cmath>

#include "tests/compute/backend_suite.h"

namespace mscred::testing {

NetworkFixture::NetworkFixture(const QString& name) {
    QFile file(":/fixtures/" + name + ".json");
    if (!file.open(QIODevice::ReadOnly)) qFatal("Cannot open the fixture %s", qPrintable(name));
    document_ = nlohmann::json::parse(file.readAll());
    const auto getInteger = [&](const char* key) { return document_.at(key).get<int>(); };

    const auto lengths = document_.at("lengths").get<std::vector<int>>();
    const int scaleCount = static_cast<int>(lengths.size());
    shape.network = {getInteger("sensors"), scaleCount, getInteger("steps"), getInteger("width"),
                     document_.at("selu_output").get<bool>()};
    shape.signature.scaleCount = scaleCount;
    shape.signature.kind = document_.at("correlation").get<bool>() ? SignatureKind::Correlation
                                                                   : SignatureKind::InnerProduct;
    for (int s = 0; s < scaleCount; ++s) shape.signature.scaleLengths[s] = lengths[s];
    shape.frameStride = getInteger("stride");
    learningRate = document_.at("learning_rate").get<float>();

    for (const double value :
         reference::generateNoise(getInteger("rows") * getInteger("sensors"), 0, 1.5F))
        series.push_back(static_cast<float>(value + 0.5));
    parameters.resize(countParameters(shape.network));
    for (const ParameterBlock& block : listParameterBlocks(shape.network)) {
        const nlohmann::json& noiseParameters = document_.at(block.name);
        const auto amplitude = noiseParameters.at("amplitude").get<float>();
        std::ranges::copy(reference::generateNoise(
                              block.elementCount, noiseParameters.at("seed").get<int>(), amplitude),
                          &parameters[block.offset]);
    }
    document_.at("windows").get_to(batches);
}

void NetworkFixture::addDataRows() {
    QTest::addColumn<QString>("name");
    for (const QFileInfo& file : QDir(":/fixtures").entryInfoList())
        QTest::newRow(qPrintable(file.baseName())) << file.baseName();
}

double NetworkFixture::computeError(const std::string& arrayName,
                                    reference::ValueSpan values) const {
    const nlohmann::json& arrayEntry = document_.at(arrayName);
    const auto expected = arrayEntry.at("samples").get<reference::Values>();
    reference::Values sampled;
    for (size_t i = 0; i < values.size(); i += arrayEntry.at("every").get<size_t>())
        sampled.push_back(values[i]);
    const double norm = std::sqrt(reference::computeDotProduct(values, values));
    return std::abs(norm / arrayEntry.at("norm").get<double>() - 1) +
           computeRelativeError(sampled, expected);
}

double NetworkFixture::getBfloat16Error(const std::string& arrayName) const {
    return document_.at(arrayName).at("bfloat16_error").get<double>();
}

}  // namespace mscred::testing
