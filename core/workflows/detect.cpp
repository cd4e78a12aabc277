#include "core/workflows/detect.h"

#include "core/io/model/column_migration.h"

namespace mscred {

Detection detectAnomalies(const Series& series, std::shared_ptr<const Model> model,
                          const DetectionOptions& options, const JobControl& job) {
    return scoreSeries(series, migrateModelColumns(std::move(model), series), options, job);
}

}  // namespace mscred
