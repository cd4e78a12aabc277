#include "core/io/workbook/workbook.h"

#include <format>

#include "core/base/strings.h"
#include "core/io/cells/numbers.h"
#include "core/io/table/time_columns.h"
#include "core/io/text/record_reader.h"
#include "core/io/text/text_reader.h"
#include "core/io/text/text_sample.h"
#include "core/timeseries/limits.h"

namespace mscred {
namespace {

constexpr size_t kMaxSheetRowCount = 1'048'576;
constexpr size_t kMaxCellBytes = 4 * 32'767;

void parseToEnd(ZippedXmlReader& xml) {
    while (xml.parseNextChunk()) {
    }
}

/// Returns the letters and percent signs of the number format `code` in lower case, without
/// those in literals and bracketed modifiers.
std::string extractFormatLetters(std::string_view code) {
    std::string letters;
    for (size_t index = 0; index < code.size() && code[index] != ';'; ++index) {
        const bool isElapsedHours = code.substr(index).starts_with("[h");
        if (code[index] == '"' || (code[index] == '[' && !isElapsedHours)) {
            index = std::min(code.find(code[index] == '"' ? '"' : ']', index + 1), code.size());
        } else if (isOneOf(code.substr(index, 1), {"\\", "_", "*"})) {
            ++index;
        } else if (isLetter(code[index]) || code[index] == '%') {
            letters += code[index];
        }
    }
    return normaliseKeyword(letters);
}

/// Returns whether a number format ends with a quoted or escaped percent sign. `_%` only adds
/// padding.
bool showsLiteralPercent(std::string_view code) {
    code = code.substr(0, code.find(';'));
    return code.ends_with("%\"") || code.ends_with("\\%");
}

}  // namespace

/// Streams a sheet as tab-separated text, with one line per row.
class Workbook::SheetTextSource : public TextSource {
public:
    SheetTextSource(Workbook& workbook, const std::string& entry, char decimalMark)
        : workbook_(workbook), decimalMark_(decimalMark), xml_(workbook.archive_, entry) {
        workbook.percentCells_ = {};
        xml_.onStart = [this](const XmlElement& element) { handleStartElement(element); };
        xml_.onText = [this](std::string_view text) {
            if (inValue_ && value_.size() < kMaxCellBytes) value_ += text;
        };
        xml_.onEnd = [this](std::string_view name) {
            inValue_ = false;
            if (name == "c") appendCell();
            if (name == "row") text_ += '\n';
            if (name == "rPh") inPhonetic_ = false;
        };
    }

    bool readChunk(std::string& text) override {
        while (text_.size() < kTextChunkBytes && xml_.parseNextChunk()) {
        }
        text += text_;
        return !std::exchange(text_, {}).empty();
    }

    double getReadFraction() const override { return xml_.getReadFraction(); }

private:
    void handleStartElement(const XmlElement& element) {
        if (element.name == "c") {
            size_t column = 0;
            for (const char letter : element["r"].substr(0, 4)) {
                if (letter >= 'A' && letter <= 'Z') column = column * 26 + (letter - 'A' + 1);
            }
            column_ = std::max(column, column_ + 1);
            checkTableSize(1, column_);
            cellType_ = element["t"];
            styleIndex_ = parseLeadingNumber<size_t>(element["s"]);
            value_.clear();
        } else if (element.name == "row") {
            const size_t row = std::max(parseLeadingNumber<size_t>(element["r"]), row_ + 1);
            if (row > kMaxSheetRowCount)
                throw InputError(std::format(
                    "The sheet declares row {}; the maximum row of the .xlsx format is {}.", row,
                    kMaxSheetRowCount));
            text_.append(row - row_ - 1, '\n');
            row_ = row;
            column_ = 0;
            lastWrittenColumn_ = 1;
        }
        inPhonetic_ |= element.name == "rPh";
        inValue_ = (element.name == "v" || element.name == "t") && !inPhonetic_;
    }

    void appendCell() {
        if (value_.empty()) return;
        const size_t initialSize = text_.size();
        const size_t previousColumn = std::min(lastWrittenColumn_, column_);
        text_.append(column_ - previousColumn, '\t');
        lastWrittenColumn_ = column_;
        if (cellType_.empty() || cellType_ == "n") {
            appendNumber();
        } else {
            if (cellType_ == "s") value_ = getSharedString(parseLeadingNumber<size_t>(value_));
            if (cellType_ == "b") value_ = value_ == "0" ? "FALSE" : "TRUE";
            std::ranges::replace_if(value_, [](char c) { return c == '\n' || c == '\r'; }, ' ');
            appendEscapedField(text_, value_, "\t");
        }
        // Sparse cells and long shared strings expand far beyond their XML size. Extrapolating from
        // the part read so far rejects such a file before the memory is allocated.
        expandedBytes_ +=
            (text_.size() - initialSize) + (column_ - previousColumn) * sizeof(double);
        const double readFraction = std::max(xml_.getReadFraction(), 0.01);
        checkCompressionRatio(static_cast<double>(expandedBytes_) / readFraction,
                              workbook_.archive_.getFileBytes());
    }

    std::string getSharedString(size_t index) const {
        const std::vector<size_t>& offsets = workbook_.sharedStringOffsets_;
        if (index >= offsets.size() - 1)
            throw InputError(std::format(
                "The workbook is damaged: row {} refers to a shared string that does not exist.",
                row_));
        return workbook_.sharedStringData_.substr(offsets[index],
                                                  offsets[index + 1] - offsets[index]);
    }

    void applyPercentFormat(CellFormat format) {
        constexpr double kMaxSentinelValue = -999;
        const auto number = parseLeadingNumber<double>(value_);
        // A sentinel such as -9999 and a plain 0 are valid in a column of either format.
        if (number <= kMaxSentinelValue || (number == 0 && format == CellFormat::Number)) return;
        workbook_.percentCells_.recordCell(row_, column_, format != CellFormat::Number);
        // Excel keeps 15 significant digits; more would expose the rounding error of the product.
        if (format == CellFormat::Percent) value_ = std::format("{:.15g}", number * 100);
    }

    void appendNumber() {
        const CellFormat format = styleIndex_ < workbook_.cellFormats_.size()
                                      ? workbook_.cellFormats_[styleIndex_]
                                      : CellFormat::Number;
        const bool isTime = format == CellFormat::Date || format == CellFormat::TimeOfDay;
        if (!isTime) applyPercentFormat(format);
        const size_t pointIndex = value_.find('.');
        const auto days = isTime ? parseNumber(value_, '.') : std::nullopt;
        if (!days || days->value < 0) {
            if (pointIndex != std::string::npos) value_[pointIndex] = decimalMark_;
            appendEscapedField(text_, value_, "\t");
            // The exponent prevents the point in 1.234 from being parsed as a thousands separator.
            if (pointIndex + 4 == value_.size() && std::ranges::none_of(value_, isLetter))
                text_ += "e0";
            return;
        }
        constexpr double kDaysTo1904 = 1462;
        const bool hasFewDecimals =
            pointIndex == std::string::npos || value_.size() - pointIndex <= 8;
        const Duration resolution = hasFewDecimals ? 1s : 1ms;
        const bool hasDate = days->value >= (format == CellFormat::TimeOfDay ? 1000 : 1);
        const Time time = convertSerialDate(
            days->value + (hasDate && workbook_.uses1904Epoch_ ? kDaysTo1904 : 0), resolution);
        if (time == kNoTime) {
            text_ += "#NUM!";
        } else if (hasDate) {
            appendTime(text_, time, TimeKind::Local);
        } else {
            const std::chrono::hh_mm_ss timeOfDay(time - kSerialDateOrigin);
            text_ += std::format("{}:{:02}:{:02}.{:03}", timeOfDay.hours().count(),
                                 timeOfDay.minutes().count(), timeOfDay.seconds().count(),
                                 timeOfDay.subseconds() / 1ms);
        }
    }

    Workbook& workbook_;
    char decimalMark_;
    ZippedXmlReader xml_;
    std::string text_;
    uint64_t expandedBytes_ = 0;
    size_t row_ = 0;  ///< Row and column numbers are 1-based.
    size_t column_ = 0;
    size_t lastWrittenColumn_ = 1;
    std::string cellType_;
    size_t styleIndex_ = 0;
    std::string value_;
    bool inValue_ = false;
    bool inPhonetic_ = false;
};

Workbook::Workbook(const std::filesystem::path& path) : archive_(path) {
    if (!archive_.hasEntry("xl/workbook.xml")) {
        throw InputError(
            "The file is a zip archive but not an .xlsx workbook. Extract it, or save the table as "
            ".xlsx, CSV or .npy.");
    }
    std::map<std::string, std::string, std::less<>> entries;
    ZippedXmlReader relationships(archive_, "xl/_rels/workbook.xml.rels");
    relationships.onStart = [&](const XmlElement& element) {
        std::string_view target = element["Target"];
        if (!element["Type"].ends_with("/worksheet")) return;
        const std::string directoryPrefix = consumePrefix(target, "/") ? "" : "xl/";
        entries.emplace(element["Id"], directoryPrefix + std::string(target));
    };
    parseToEnd(relationships);

    ZippedXmlReader workbook(archive_, "xl/workbook.xml");
    workbook.onStart = [&](const XmlElement& element) {
        if (element.name == "workbookPr")
            uses1904Epoch_ |= isOneOf(element["date1904"], {"1", "true"});
        const auto entry = entries.find(element["id"]);
        if (element.name != "sheet" || entry == entries.end()) return;
        sheets_.push_back({std::string(element["name"]), entry->second,
                           !isOneOf(element["state"], {"", "visible"})});
        entries.erase(entry);
    };
    parseToEnd(workbook);
}

std::vector<std::string> Workbook::listSheetNames() const {
    std::vector<std::string> names;
    for (const Sheet& sheet : sheets_) {
        if (!sheet.isHidden) names.push_back(sheet.name);
    }
    return names;
}

void Workbook::readSharedStrings(const JobControl& job) {
    const std::string entry = "xl/sharedStrings.xml";
    sharedStringOffsets_ = {0};
    if (!archive_.hasEntry(entry)) return;
    bool inText = false;
    bool inPhonetic = false;
    ZippedXmlReader xml(archive_, entry);
    xml.onStart = [&](const XmlElement& element) {
        inPhonetic |= element.name == "rPh";
        inText = element.name == "t" && !inPhonetic;
    };
    xml.onText = [&](std::string_view text) {
        if (inText && sharedStringData_.size() - sharedStringOffsets_.back() < kMaxCellBytes)
            sharedStringData_ += text;
    };
    xml.onEnd = [&](std::string_view name) {
        inText = false;
        if (name == "rPh") inPhonetic = false;
        if (name == "si") sharedStringOffsets_.push_back(sharedStringData_.size());
    };
    while (xml.parseNextChunk())
        job.reportProgress("Reading shared strings", xml.getReadFraction());
}

void Workbook::readCellFormats() {
    const std::string entry = "xl/styles.xml";
    if (!archive_.hasEntry(entry)) return;
    std::map<size_t, CellFormat> formats;
    for (const size_t builtInFormatId : {14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 57, 58})
        formats[builtInFormatId] = CellFormat::Date;
    for (const size_t builtInFormatId : {18, 19, 20, 21, 32, 33, 45, 46, 47})
        formats[builtInFormatId] = CellFormat::TimeOfDay;
    for (const size_t builtInFormatId : {9, 10, 67, 68})
        formats[builtInFormatId] = CellFormat::Percent;

    bool inCellFormats = false;
    ZippedXmlReader xml(archive_, entry);
    xml.onStart = [&](const XmlElement& element) {
        const size_t id = parseLeadingNumber<size_t>(element["numFmtId"]);
        inCellFormats |= element.name == "cellXfs";
        if (element.name == "xf" && inCellFormats) cellFormats_.push_back(formats[id]);
        if (element.name != "numFmt") return;
        const std::string letters = extractFormatLetters(element["formatCode"]);
        const auto containsAnyOf = [&](const char* characters) {
            return letters.find_first_of(characters) != std::string::npos;
        };
        formats[id] = letters == "standard"                        ? CellFormat::Number
                      : containsAnyOf("dy")                        ? CellFormat::Date
                      : containsAnyOf("hs")                        ? CellFormat::TimeOfDay
                      : containsAnyOf("%")                         ? CellFormat::Percent
                      : showsLiteralPercent(element["formatCode"]) ? CellFormat::LiteralPercent
                                                                   : CellFormat::Number;
    };
    xml.onEnd = [&](std::string_view name) { inCellFormats &= name != "cellXfs"; };
    parseToEnd(xml);
}

TextSourceFactory Workbook::openSheet(const std::string& name, char decimalMark,
                                      const JobControl& job) {
    const auto sheet = findByName(sheets_, name);
    if (sheet == sheets_.end())
        throwInvalidOptionValue("dataset",
                                std::format("The sheet {} does not exist; the sheets are {}.",
                                            quoteText(name), quoteList(listSheetNames())));
    if (!std::exchange(hasLoadedSharedData_, true)) {
        readSharedStrings(job);
        readCellFormats();
    }
    return
        [=, this] { return std::make_unique<SheetTextSource>(*this, sheet->entry, decimalMark); };
}

bool Workbook::containsTable(const std::string& name, const JobControl& job) {
    const TextSample sample = readTextSample(*openSheet(name, '.', job)(), {.delimiter = "tab"});
    return std::ranges::count_if(sample.records, [](const TextSample::Record& record) {
               return record.countCells(TextSample::Kind::Number) > 0;
           }) >= 10;
}

RawTable Workbook::readSheet(const std::string& name, const ReadRequest& request) {
    ImportOptions options = request.options;
    options.delimiter = "tab";
    RawTable table =
        readTextTable(openSheet(name, options.decimal == "comma" ? ',' : '.', request.job),
                      {options, request.job, request.maxRowCount}, true);
    table.resolvedOptions.delimiter.clear();
    percentCells_.assignUnits(table, options);
    return table;
}

}  // namespace mscred
