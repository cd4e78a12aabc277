#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/io/table/raw_table.h"
#include "core/io/text/text_source.h"
#include "core/io/workbook/percent_cells.h"
#include "core/io/workbook/zipped_xml_reader.h"

namespace mscred {

/// An .xlsx file. Each sheet is converted to delimited text, so that titles, units, missing-value
/// keywords and textual dates are interpreted as in a CSV file.
class Workbook {
public:
    explicit Workbook(const std::filesystem::path& path);

    /// Returns the names of the visible sheets.
    std::vector<std::string> listSheetNames() const;

    /// Returns whether at least 10 sampled rows of the sheet contain a number, which excludes
    /// sheets of notes.
    bool containsTable(const std::string& name, const JobControl& job);

    RawTable readSheet(const std::string& name, const ReadRequest& request);

private:
    class SheetTextSource;

    struct Sheet {
        std::string name;
        std::string entry;
        bool isHidden = false;
    };

    enum class CellFormat : uint8_t {
        Number,
        Date,
        TimeOfDay,
        Percent,         ///< Shows the stored number multiplied by 100.
        LiteralPercent,  ///< Shows the stored number unchanged, followed by a quoted percent sign.
    };

    TextSourceFactory openSheet(const std::string& name, char decimalMark, const JobControl& job);
    void readSharedStrings(const JobControl& job);
    void readCellFormats();

    ZipArchive archive_;
    std::vector<Sheet> sheets_;
    bool uses1904Epoch_ = false;
    bool hasLoadedSharedData_ = false;
    std::string sharedStringData_;
    std::vector<size_t> sharedStringOffsets_;
    std::vector<CellFormat> cellFormats_;
    PercentCells percentCells_;  ///< Of the sheet that was opened last.
};

}  // namespace mscred
