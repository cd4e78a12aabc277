#pragma once

#include <memory>

#include "core/detector/model.h"
#include "core/io/series.h"

namespace mscred {

/// Returns `model`, or a copy whose sensor names match `series`.
///
/// Models of formats 1 and 2 were trained on data from an import that counted the time and label
/// datasets when it numbered the columns of an unnamed HDF5 matrix, and that read the percent cells
/// of a workbook as fractions. The column numbers are corrected if exactly one offset fits
/// `series`. Throws InputError if they cannot be, or if the model expects such fractions.
std::shared_ptr<const Model> migrateModelColumns(std::shared_ptr<const Model> model,
                                                 const Series& series);

}  // namespace mscred
