#include "core/io/workbook/zipped_xml_reader.h"

#include <format>

#include "core/base/errors.h"
#include "core/timeseries/limits.h"

namespace mscred {
namespace {

std::string_view removeNamespacePrefix(std::string_view name) {
    return name.substr(name.find(':') + 1);
}

[[noreturn]] void throwCorruptWorkbook(std::string_view location, std::string_view cause) {
    throw InputError(
        std::format("The workbook is truncated or damaged ({}: {}).", location, cause));
}

}  // namespace

ZipArchive::ZipArchive(const std::filesystem::path& path)
    : archive_(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard),
      fileBytes_(std::filesystem::file_size(path)) {
    if (!archive_) throwCorruptWorkbook("zip", "the central directory cannot be read");
}

bool ZipArchive::hasEntry(const std::string& entry) const {
    return zip_name_locate(archive_.get(), entry.c_str(), ZIP_FL_NOCASE) >= 0;
}

std::string_view XmlElement::operator[](std::string_view attribute) const {
    for (const char** pair = attributes; *pair != nullptr; pair += 2) {
        if (removeNamespacePrefix(pair[0]) == attribute) return pair[1];
    }
    return {};
}

// Stores any exception from `callback`, because exceptions must not unwind through expat's C
// frames.
void ZippedXmlReader::invokeCallback(void* userData, const auto& callback) {
    auto& xml = *static_cast<ZippedXmlReader*>(userData);
    try {
        if (!xml.pendingException_) callback(xml);
    } catch (...) {
        xml.pendingException_ = std::current_exception();
        XML_StopParser(xml.parser_.get(), XML_FALSE);
    }
}

ZippedXmlReader::ZippedXmlReader(const ZipArchive& archive, std::string entry)
    : entry_(std::move(entry)),
      file_(zip_fopen(archive.archive_.get(), entry_.c_str(), ZIP_FL_NOCASE), zip_fclose),
      parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
    zip_stat_t status;
    if (!file_ || zip_stat(archive.archive_.get(), entry_.c_str(), ZIP_FL_NOCASE, &status) != 0) {
        throwCorruptWorkbook(entry_, zip_strerror(archive.archive_.get()));
    }
    uncompressedBytes_ = status.size;
    checkCompressionRatio(static_cast<double>(uncompressedBytes_), archive.fileBytes_);

    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(
        parser_.get(),
        [](void* userData, const char* name, const char** attributes) {
            invokeCallback(userData, [&](ZippedXmlReader& xml) {
                if (++xml.depth_ > 64)
                    throwCorruptWorkbook(xml.entry_,
                                         "elements are nested more than 64 levels deep");
                xml.onStart({removeNamespacePrefix(name), attributes});
            });
        },
        [](void* userData, const char* name) {
            invokeCallback(userData, [&](ZippedXmlReader& xml) {
                --xml.depth_;
                if (xml.onEnd) xml.onEnd(removeNamespacePrefix(name));
            });
        });
    XML_SetCharacterDataHandler(parser_.get(), [](void* userData, const char* text, int length) {
        invokeCallback(userData, [&](ZippedXmlReader& xml) {
            if (xml.onText) xml.onText({text, static_cast<size_t>(length)});
        });
    });
    XML_SetStartDoctypeDeclHandler(
        parser_.get(), [](void* userData, const char*, const char*, const char*, int) {
            invokeCallback(userData, [](ZippedXmlReader& xml) {
                throwCorruptWorkbook(xml.entry_, "a DOCTYPE, which the format forbids");
            });
        });
}

bool ZippedXmlReader::parseNextChunk() {
    if (isAtEnd_) return false;
    constexpr int kChunkBytes = 1 << 17;
    void* buffer = XML_GetBuffer(parser_.get(), kChunkBytes);
    if (buffer == nullptr) throw std::bad_alloc();
    const zip_int64_t length = zip_fread(file_.get(), buffer, kChunkBytes);
    if (length < 0) throwCorruptWorkbook(entry_, zip_file_strerror(file_.get()));
    bytesRead_ += length;
    isAtEnd_ = length == 0;
    if (bytesRead_ > uncompressedBytes_)
        throwCorruptWorkbook(entry_, "the entry exceeds its declared size");

    const XML_Status status =
        XML_ParseBuffer(parser_.get(), static_cast<int>(length), isAtEnd_ ? 1 : 0);
    if (pendingException_) std::rethrow_exception(pendingException_);
    if (status != XML_STATUS_OK)
        throwCorruptWorkbook(entry_, XML_ErrorString(XML_GetErrorCode(parser_.get())));
    // expat rescans an incomplete tag with each chunk, so its length is limited to avoid quadratic
    // time.
    if (bytesRead_ >
        static_cast<uint64_t>(XML_GetCurrentByteIndex(parser_.get()) + 1) + 32 * kChunkBytes)
        throwCorruptWorkbook(entry_, "a tag is longer than 4 MB");
    return true;
}

}  // namespace mscred
