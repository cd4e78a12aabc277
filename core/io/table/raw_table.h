#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/job_control.h"
#include "core/io/cells/timestamps.h"
#include "core/io/import_options.h"
#include "core/io/source_traits.h"

namespace mscred {

inline constexpr double kMissingCell = std::numeric_limits<double>::quiet_NaN();

/// Encodes the dictionary `index` of a token (a non-numeric cell text) in the payload of a NaN. A
/// cell is thus a number, kMissingCell for a blank, or a token. One parsing pass therefore handles
/// sensors, states, tags and comments, and column roles are assigned afterwards.
inline double encodeTokenCell(uint32_t index) {
    return std::bit_cast<double>(std::bit_cast<uint64_t>(kMissingCell) + index + 1);
}

/// Returns the dictionary index encoded in `cell`. For a number or a blank, the result exceeds the
/// size of any dictionary.
inline uint64_t decodeTokenIndex(double cell) {
    return std::bit_cast<uint64_t>(cell) - std::bit_cast<uint64_t>(kMissingCell) - 1;
}

/// A column as a file reader parsed it, before a role is assigned.
struct RawColumn {
    enum class Kind {
        Cells,         ///< Uses `cells` and `tokens`.
        Timestamps,    ///< Uses `dates`, and `times` as times of day on 1970-01-01.
        DecodedTimes,  ///< Uses `times`, whose unit and epoch the file declares.
    };

    std::string name;
    std::string unit;
    bool hasName = true;
    Kind kind = Kind::Cells;

    std::vector<double> cells;
    /// The dictionary. Once it is full, its last entry represents all new tokens.
    std::vector<std::string> tokens;
    std::map<std::string, uint32_t, std::less<>> tokenIndices;

    std::vector<DateFields> dates;
    std::vector<Time> times;  ///< kNoTime for a row without a time.
    TimeKind timeKind = TimeKind::None;

    struct CellExample {
        int64_t row = 0;
        std::string text;
    };
    std::optional<CellExample> firstTimestamp;
    /// Contains digits, but does not parse as a time.
    std::optional<CellExample> firstInvalidTimestamp;
    /// The first timestamp that has a UTC offset while firstTimestamp has none, or vice versa.
    std::optional<CellExample> firstUtcOffsetMismatch;
    bool hasTimeOfDay = false;
    bool hasUtcOffset = false;
    bool isHourMissing = false;

    /// The offset from UTC that applies from `firstRow` until the next run.
    struct OffsetRun {
        int64_t firstRow = 0;
        Duration offset{};
    };
    std::vector<OffsetRun> offsetRuns;

    void recordUtcOffset(int64_t row, Duration offset);
    void appendToken(std::string_view token);
    void appendTimestamp(std::string_view text);
    bool isDictionaryFull() const;
    bool hasNumbers() const;
    void reserve(size_t rowCount);
    int64_t getRowCount() const {
        return kind == Kind::Cells ? std::ssize(cells) : std::ssize(times);
    }
};

struct RawTable {
    std::vector<RawColumn> columns;
    std::vector<Diagnostic> notices;
    ImportOptions resolvedOptions;
    bool isComplete = true;  ///< False if the reader stopped at ReadRequest::maxRowCount.

    /// The number of leading columns that come from datasets beside a matrix. The matrix's unnamed
    /// columns are numbered without them.
    int matrixColumnOffset = 0;
    SourceTraits traits;
    std::vector<UtcOffsetSpan> utcOffsets;  ///< Filled by extractTimeColumns().

    /// For text files, the line number of each row that does not start on the line after the
    /// previous row.
    std::map<int64_t, int64_t> lineNumberByRow;

    int64_t getRowCount() const { return columns.empty() ? 0 : columns.front().getRowCount(); }
    void markTransposed();

    /// Returns "Line 12" for an error message, or "Row 11" for a format without lines.
    std::string formatRowLocation(int64_t row) const;
};

/// The parameters common to all file readers.
struct ReadRequest {
    const ImportOptions& options;
    const JobControl& job;
    /// The reader may stop after this many rows.
    int64_t maxRowCount = std::numeric_limits<int64_t>::max();
};

/// Infers from the shape whether a table without names or times has one sensor per row. Throws
/// InputError if the shape is inconclusive.
bool isTransposedShape(int64_t rowCount, int64_t columnCount, const ImportOptions& options);

}  // namespace mscred
