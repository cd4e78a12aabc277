#include "core/io/text/text_reader.h"

#include <format>
#include <set>

#include "core/base/strings.h"
#include "core/base/thread_pool.h"
#include "core/io/cells/keywords.h"
#include "core/io/text/block_splitter.h"
#include "core/io/text/column_builder.h"
#include "core/io/text/line_tracker.h"
#include "core/timeseries/limits.h"

namespace mscred {
namespace {

constexpr std::string_view kReadingActivity = "Reading";

class TextTableReader {
public:
    TextTableReader(const TextSample& sample, const ReadRequest& request, bool allowRaggedRows)
        : request_(request),
          sample_(sample),
          layout_(detectLayout(sample, request.options)),
          numberFormats_(detectNumberFormats(layout_, sample.delimiter, request.options)),
          allowRaggedRows_(allowRaggedRows) {}

    /// Returns nullopt if a cell contradicts an assumed decimal mark; the next call uses the
    /// corrected mark.
    std::optional<RawTable> tryReadTable(TextSource& source) {
        RawTable table{.columns = std::vector<RawColumn>(numberFormats_.size()),
                       .notices = layout_.notices};
        std::vector<ColumnBuilder> builders;
        const RowSchema schema = prepareColumns(table, builders);
        LineTracker lineTracker(layout_, schema.delimiter, request_.options);
        BlockSplitter splitter(source, schema.delimiter, layout_.dataRecords.front().offset);

        ThreadPool pool(source.getReadFraction() < 1 ? 0 : 1);
        std::vector<TextBlock> blocks(2 * pool.getWorkerCount());
        std::vector<std::string> prefetchedTexts(blocks.size());
        int64_t reservedRowCount = 0;
        for (size_t blockCount = splitter.readBlocks(prefetchedTexts); blockCount > 0;) {
            if (lineTracker.getRowCount() >= request_.maxRowCount) {
                table.isComplete = false;
                break;
            }
            const std::span<TextBlock> batch(blocks.data(), blockCount);
            pool.runTasks(std::ssize(batch), [&](int64_t block, int) {
                batch[block].text.swap(prefetchedTexts[block]);
                batch[block].parseRecords(schema);
            });
            for (const TextBlock& block : batch) lineTracker.recordLines(block, table);

            const int64_t expectedRowCount =
                estimateRowCount(lineTracker.getRowCount(), source.getReadFraction());
            // Over-reserve, because untouched pages use no physical memory, whereas reallocation
            // would copy every column.
            if (lineTracker.getRowCount() > reservedRowCount)
                reservedRowCount =
                    expectedRowCount + (expectedRowCount - lineTracker.getRowCount()) / 5;
            // Task 0 prefetches the next blocks while the other tasks each append a range of
            // columns.
            const size_t columnTaskCount = std::min<size_t>(builders.size(), 64);
            pool.runTasks(1 + columnTaskCount, [&](size_t taskIndex, int) {
                if (taskIndex == 0) {
                    blockCount = splitter.readBlocks(prefetchedTexts);
                    return;
                }
                const size_t endColumn = builders.size() * taskIndex / columnTaskCount;
                for (size_t column = builders.size() * (taskIndex - 1) / columnTaskCount;
                     column < endColumn; ++column) {
                    table.columns[column].reserve(reservedRowCount);
                    for (const TextBlock& block : batch)
                        builders[column].appendBlock(block, column);
                }
            });
            request_.job.reportProgress(kReadingActivity, source.getReadFraction());
        }
        if (splitter.hasOversizedRecord()) {
            throw InputError(std::format(
                "Line {} is longer than the limit of {} MB, or opens a quote that is not closed.",
                lineTracker.getLineNumber(), kMaxLineBytes >> 20));
        }

        if (std::ranges::count_if(builders, &ColumnBuilder::reviseDecimalMark) > 0) return {};
        lineTracker.appendNotices(table.notices);
        for (const ColumnBuilder& builder : builders)
            builder.finaliseColumn(table, request_.options);
        recordResolvedOptions(table.resolvedOptions);
        return table;
    }

private:
    /// Extrapolates the total row count from the `rowCount` rows in the first `readFraction` of the
    /// text. Throws InputError if even half of the estimate exceeds the limits, so that an
    /// oversized file fails early.
    int64_t estimateRowCount(int64_t rowCount, double readFraction) const {
        checkTableSize(rowCount, numberFormats_.size());
        if (rowCount >= request_.maxRowCount || readFraction >= 1) return rowCount;
        const auto extrapolatedRowCount =
            static_cast<int64_t>(static_cast<double>(rowCount) / std::max(readFraction, 1e-6));
        checkTableSize(extrapolatedRowCount / 2, numberFormats_.size());
        const int64_t expectedRowCount = extrapolatedRowCount / 2 < request_.maxRowCount
                                             ? extrapolatedRowCount
                                             : 2 * request_.maxRowCount;
        checkFreeMemory((expectedRowCount - rowCount) / 2, numberFormats_.size());
        return expectedRowCount;
    }

    RowSchema prepareColumns(RawTable& table, std::vector<ColumnBuilder>& builders) {
        using Kind = TextSample::Kind;
        const auto isData = [](Kind kind) {
            return kind == Kind::Number || kind == Kind::Timestamp;
        };
        const ImportOptions& options = request_.options;
        const bool hasValueColumn =
            std::ranges::any_of(layout_.columns, [](const TextLayout::Column& column) {
                return classifyColumnName(column.name) == ColumnNameHint::Value;
            });

        RowSchema schema{.delimiter = sample_.delimiter,
                         .startsWithData = isData(layout_.columns[0].kind)};
        for (size_t i = 0; i < numberFormats_.size(); ++i) {
            const auto& [name, unit, kind] = layout_.columns[i];
            RawColumn& column = table.columns[i];
            column.name = name;
            column.unit = unit;
            if (kind == Kind::Timestamp) column.kind = RawColumn::Kind::Timestamps;
            const bool isTagColumn =
                options.tagColumn.empty()
                    ? hasValueColumn && classifyColumnName(name) == ColumnNameHint::Tag &&
                          options.layout != "wide"
                    : normaliseKeyword(name) == normaliseKeyword(options.tagColumn);
            builders.emplace_back(column, numberFormats_[i], isTagColumn);
            schema.names.push_back(name);
            schema.decimalMarks.push_back(
                isTagColumn || kind == Kind::Timestamp ? '\0' : numberFormats_[i].decimalMark);
            // With the whitespace delimiter, the position of a missing field is unknown, so blank
            // columns are required too.
            const bool isRequired =
                isData(kind) || (sample_.delimiter == kWhitespaceDelimiter && kind == Kind::Blank);
            if (isRequired && !allowRaggedRows_) schema.requiredFieldCount = i + 1;
        }
        return schema;
    }

    void recordResolvedOptions(ImportOptions& resolvedOptions) const {
        resolvedOptions = request_.options;
        resolvedOptions.delimiter = getDelimiterName(sample_.delimiter);
        resolvedOptions.headerLine =
            layout_.headerLine > 0 ? std::to_string(layout_.headerLine) : "none";
        resolvedOptions.dataLine = std::to_string(layout_.dataRecords.front().line);
        std::set<char> decimalMarks;
        for (size_t i = 0; i < numberFormats_.size(); ++i) {
            if (layout_.columns[i].kind == TextSample::Kind::Number)
                decimalMarks.insert(numberFormats_[i].decimalMark);
        }
        if (decimalMarks.size() == 1)
            resolvedOptions.decimal = decimalMarks.contains(',') ? "comma" : "point";
    }

    const ReadRequest& request_;
    const TextSample& sample_;
    TextLayout layout_;
    std::vector<NumberFormat> numberFormats_;
    bool allowRaggedRows_;
};

RawTable readWithSample(const TextSourceFactory& openSource, const TextSample& sample,
                        const ReadRequest& request, bool allowRaggedRows) {
    TextTableReader reader(sample, request, allowRaggedRows);
    for (;;) {
        if (std::optional<RawTable> table = reader.tryReadTable(*openSource()))
            return std::move(*table);
    }
}

RawTable readTransposed(const TextSourceFactory& openSource, char delimiter,
                        const TextSample::Record& firstRecord, const ReadRequest& request) {
    const TextSourceFactory openTransposedSource = [&] {
        std::string text;
        for (const auto source = openSource(); source->readChunk(text);) {
            request.job.reportProgress(kReadingActivity, source->getReadFraction());
            checkTableSize(text.size() / sizeof(double) / kMaxColumnCount, kMaxColumnCount);
        }
        text.erase(0, firstRecord.offset);
        return createTransposedSource(std::move(text), delimiter);
    };
    ImportOptions options = request.options;
    options.delimiter = getDelimiterName(delimiter);
    RawTable table =
        readWithSample(openTransposedSource, readTextSample(*openTransposedSource(), options),
                       {options, request.job, request.maxRowCount}, false);
    table.markTransposed();
    if (firstRecord.line > 1)
        table.notices.push_back(makeDiagnostic("preamble-skipped",
                                               "Skipped the text before line {line}.",
                                               {{"line", firstRecord.line}}));
    return table;
}

}  // namespace

RawTable readTextTable(const TextSourceFactory& openSource, const ReadRequest& request,
                       bool allowRaggedRows) {
    const TextSample sample = readTextSample(*openSource(), request.options);
    if (const TextSample::Record* firstRecord = findTransposedTable(sample, request.options)) {
        return readTransposed(openSource, sample.delimiter, *firstRecord, request);
    }
    return readWithSample(openSource, sample, request, allowRaggedRows);
}

}  // namespace mscred
