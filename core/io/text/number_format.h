#pragma once

#include <string>
#include <vector>

#include "core/io/text/text_layout.h"

namespace mscred {

/// The number format that all cells of one column share.
struct NumberFormat {
    char decimalMark = '.';
    /// Set by the user, or by a cell that parses only with this mark.
    bool isConfirmed = false;
    std::string unit;        ///< The unit suffix after each number.
    bool isIgnored = false;  ///< The column is excluded, so its content causes no error.
};

/// Returns one format for each column of `layout`. Throws InputError if nothing determines whether
/// the mark in a cell such as 1,234 is a decimal mark or a thousands separator.
std::vector<NumberFormat> detectNumberFormats(const TextLayout& layout, char delimiter,
                                              const ImportOptions& options);

/// Returns `cell` without the column's unit suffix.
std::string_view removeUnitSuffix(std::string_view cell, const NumberFormat& numberFormat);

}  // namespace mscred
