#pragma once

#include "core/detector/events/events.h"
#include "core/evaluation/plant_simulator.h"
#include "core/workflows/detect.h"
#include "core/workflows/train.h"
#include "tests/support/assertions.h"

namespace mscred::testing {

/// Returns a request with default settings that trains on the first `normalRowCount` rows with the
/// cpu backend.
inline TrainingRequest makeTrainingRequest(int64_t normalRowCount) {
    return {.settings = {.normalRows = {{0, normalRowCount - 1}}}, .compute = {.backend = "cpu"}};
}

/// Returns a request for 2 epochs with a batch size of 4, for tests that do not depend on the
/// accuracy of the network.
inline TrainingRequest makeShortTrainingRequest(int64_t normalRowCount) {
    TrainingRequest request = makeTrainingRequest(normalRowCount);
    request.settings.epochCount = 2;
    request.settings.batchSize = 4;
    return request;
}

inline Series generateFaultFreeSeries(int sensorCount, int64_t rowCount, uint64_t seed = 0) {
    return simulatePlant(
               {.sensorCount = sensorCount, .rowCount = rowCount, .seed = seed, .hasFaults = false})
        .series;
}

inline Detection detectOnCpu(const Model& model, const Series& series,
                             MissingSensors missingSensors = MissingSensors::Reject) {
    return detectAnomalies(series, std::make_shared<Model>(model),
                           {.compute = {.backend = "cpu"}, .missingSensors = missingSensors});
}

inline std::vector<Event> findEventsAtModelThreshold(const Detection& detection) {
    return findEvents(detection, detection.model->getThreshold());
}

/// Returns the fraction of all rows that belong to an event.
inline double computeAlarmFraction(const Detection& detection) {
    double alarmRowCount = 0;
    for (const Event& event : findEventsAtModelThreshold(detection))
        alarmRowCount += event.rows.getRowCount();
    return alarmRowCount / detection.getRowCount();
}

}  // namespace mscred::testing
