#include "core/io/hdf5/netcdf_values.h"

#include <cmath>
#include <format>

#include "core/base/strings.h"
#include "core/io/cells/numbers.h"
#include "core/io/hdf5/hdf5_column_reader.h"
#include "core/timeseries/limits.h"

namespace mscred {
namespace {

/// A numeric attribute's values; empty if the attribute is absent.
struct NumericAttribute {
    std::vector<double> values;
    bool isFloatingPoint = false;
};

NumericAttribute readNumericAttribute(hid_t dataset, const std::string& name) {
    if (!hdf5::hasAttribute(dataset, name)) return {};
    const hdf5::Handle attribute = hdf5::openAttribute(dataset, name);
    const hdf5::Handle type = hdf5::getDatatype(attribute);
    if (isNumericType(type))
        return {hdf5::readNumbers<double>(attribute, kMaxColumnCount),
                H5Tget_class(type) == H5T_FLOAT};
    const auto number = parseNumber(trimWhitespace(readStringAttribute(dataset, name)), '.');
    return number ? NumericAttribute{{number->value}} : NumericAttribute{};
}

std::optional<double> readScalarAttribute(hid_t dataset, const std::string& name) {
    const std::vector<double> values = readNumericAttribute(dataset, name).values;
    return values.size() == 1 ? std::optional(values.front()) : std::nullopt;
}

bool isInNetcdfFile(hid_t dataset) {
    std::string path(std::max<ssize_t>(H5Fget_name(dataset, nullptr, 0), 0), '\0');
    H5Fget_name(dataset, path.data(), path.size() + 1);
    const hdf5::Handle root = hdf5::openObject(dataset, "/");
    return hdf5::hasAttribute(root, "_NCProperties") || hdf5::hasAttribute(root, "_nc3_strict") ||
           hdf5::hasAttribute(dataset, "_Netcdf4Coordinates") ||
           isOneOf(toLowerCase(std::filesystem::path(path).extension().string()), {".nc", ".nc4"});
}

/// Returns the value that netCDF stores in unwritten elements of a variable without `_FillValue`.
/// The integer ones are ordinary values in other HDF5 files.
std::optional<double> getDefaultFillValue(hid_t dataset, hid_t type) {
    if (H5Tget_class(type) == H5T_FLOAT) return 9.969209968386869e36;
    if (H5Tget_class(type) != H5T_INTEGER || !isInNetcdfFile(dataset)) return {};
    const int bitCount = 8 * static_cast<int>(H5Tget_size(type));
    // The 64-bit values differ from these by 1, which a double does not resolve.
    return H5Tget_sign(type) == H5T_SGN_NONE ? std::ldexp(1, bitCount) - 1
                                             : 1 - std::ldexp(1, bitCount - 1);
}

/// How a dataset encodes its values. Missing values and bounds are in the stored, packed domain.
class ValueEncoding {
public:
    ValueEncoding(hid_t dataset, bool usesDefaultFill) {
        const hdf5::Handle type = hdf5::getDatatype(dataset);
        isInteger_ = H5Tget_class(type) == H5T_INTEGER;
        isFloat32_ = H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) == sizeof(float);
        if (isInteger_ && toLowerCase(readStringAttribute(dataset, "_Unsigned")) == "true")
            unsignedModulus_ = std::ldexp(1, 8 * static_cast<int>(H5Tget_size(type)));
        scale_ = readScalarAttribute(dataset, "scale_factor").value_or(1);
        offset_ = readScalarAttribute(dataset, "add_offset").value_or(0);

        std::optional<double> fill = readScalarAttribute(dataset, "_FillValue");
        if (!fill && usesDefaultFill) fill = getDefaultFillValue(dataset, type);
        if (fill) missingValues_.push_back(convertToStoredType(*fill));
        for (const double value : readNumericAttribute(dataset, "missing_value").values)
            missingValues_.push_back(convertToStoredType(value));

        const NumericAttribute range = readNumericAttribute(dataset, "valid_range");
        if (range.values.size() == 2) {
            setBound(range.values[0], range.isFloatingPoint, true);
            setBound(range.values[1], range.isFloatingPoint, false);
            return;
        }
        for (const bool isMinimum : {true, false}) {
            const NumericAttribute bound =
                readNumericAttribute(dataset, isMinimum ? "valid_min" : "valid_max");
            if (bound.values.size() == 1)
                setBound(bound.values[0], bound.isFloatingPoint, isMinimum);
        }
    }

    bool isPacked() const { return scale_ != 1 || offset_ != 0; }

    double decodeValue(double stored) const {
        if (stored < 0) stored += unsignedModulus_;
        if (stored < minimum_ || stored > maximum_ || std::ranges::contains(missingValues_, stored))
            return kMissingCell;
        return isPacked() ? stored * scale_ + offset_ : stored;
    }

private:
    /// An attribute may have a wider type than the dataset.
    double convertToStoredType(double value) const {
        if (isFloat32_) return static_cast<float>(value);
        return value < 0 ? value + unsignedModulus_ : value;
    }

    /// A floating-point bound on packed integers is in the unpacked domain.
    void setBound(double value, bool isFloatingPoint, bool isMinimum) {
        if (isFloatingPoint && isInteger_ && isPacked()) {
            (isMinimum == (scale_ > 0) ? minimum_ : maximum_) =
                std::round((value - offset_) / scale_);
        } else {
            (isMinimum ? minimum_ : maximum_) = convertToStoredType(value);
        }
    }

    bool isInteger_ = false;
    bool isFloat32_ = false;
    double unsignedModulus_ = 0;  ///< 2^bits if a signed type stores unsigned values, else 0.
    double scale_ = 1;
    double offset_ = 0;
    double minimum_ = -std::numeric_limits<double>::infinity();
    double maximum_ = std::numeric_limits<double>::infinity();
    std::vector<double> missingValues_;
};

}  // namespace

void decodeNetcdfValues(hid_t dataset, const std::string& name, const ImportOptions& options,
                        std::span<RawColumn> columns, std::vector<Diagnostic>& notices) {
    const ValueEncoding encoding(dataset, options.missing != "none");
    int64_t maskedCount = 0;
    for (RawColumn& column : columns) {
        for (double& cell : column.cells) {
            if (std::isnan(cell)) continue;
            cell = encoding.decodeValue(cell);
            maskedCount += std::isnan(cell) ? 1 : 0;
        }
    }
    if (encoding.isPacked())
        notices.push_back(makeDiagnostic("values-unpacked",
                                         "Applied the scale_factor and add_offset of {dataset}.",
                                         {{"dataset", quoteText(name)}}));
    if (maskedCount > 0) {
        notices.push_back(makeDiagnostic(
            "fill-values-masked",
            "{dataset} has a fill value, a missing_value or a value outside its valid range in "
            "{cells}, read as missing.",
            {{"dataset", quoteText(name)}, {"cells", formatCount(maskedCount, "cell")}}));
    }
}

}  // namespace mscred
