#include "core/workflows/output_set.h"

#include <sys/xattr.h>

#include <algorithm>
#include <format>
#include <ranges>

#include "core/base/directory_lock.h"
#include "core/detector/hash.h"
#include "core/project/data_file.h"
#include "core/workflows/output_paths.h"

namespace mscred {
namespace {

/// A series has the format of any data file, so it is tagged with this extended attribute: a
/// digest of its content and one of its input paths. An edit or other inputs invalidate the tag.
constexpr const char* kProvenanceAttribute = "user.mscred.provenance";

std::string computeContentDigest(const std::filesystem::path& path) {
    return identifyFiles({path}).front().contentHash;
}

std::string computeProvenance(const std::filesystem::path& path, uint64_t inputPathsDigest) {
    return std::format("{} {:016x}", computeContentDigest(path), inputPathsDigest);
}

bool hasValidProvenance(const std::filesystem::path& path, uint64_t inputPathsDigest) {
    char stored[64];
    const ssize_t length = ::getxattr(path.c_str(), kProvenanceAttribute, stored, sizeof stored);
    return length > 0 &&
           std::string_view(stored, length) == computeProvenance(path, inputPathsDigest);
}

/// A failure is ignored: without the tag, only identical content replaces the file.
void recordProvenance(const std::filesystem::path& path, uint64_t inputPathsDigest) {
    const std::string provenance = computeProvenance(path, inputPathsDigest);
    ::setxattr(path.c_str(), kProvenanceAttribute, provenance.data(), provenance.size(), 0);
}

/// Whether replacing `path` would discard any bytes.
bool hasStoredContent(const std::filesystem::path& path) {
    return !isStandardOutput(path) && std::filesystem::is_regular_file(path) &&
           !std::filesystem::is_empty(path);
}

std::vector<std::filesystem::path> listOutputDirectories(const std::vector<Output>& outputs) {
    std::vector<std::filesystem::path> directories;
    directories.reserve(outputs.size());
    for (const Output& output : outputs)
        directories.push_back(std::filesystem::absolute(output.path).parent_path());
    return directories;
}

}  // namespace

OutputSet::OutputSet(std::vector<std::filesystem::path> inputs, const std::vector<Output>& outputs,
                     ReplacePolicy policy)
    : inputs_(std::move(inputs)), policy_(policy) {
    for (const std::filesystem::path& input : inputs_) {
        if (input.empty()) continue;
        inputPathsDigest_ = computeHash(
            std::filesystem::absolute(input).lexically_normal().native(), inputPathsDigest_);
    }
    for (const Output& output : outputs) addOutput(output);
}

void OutputSet::addOutput(const Output& output) {
    if (output.path.empty()) return;
    outputs_.push_back(output);
    checkOutputPaths(
        inputs_, outputs_ | std::views::transform(&Output::path) | std::ranges::to<std::vector>());
    checkTarget(output, nullptr);
}

std::filesystem::path OutputSet::getPath(OutputKind kind) const {
    const auto output = std::ranges::find(outputs_, kind, &Output::kind);
    return output == outputs_.end() ? std::filesystem::path() : output->path;
}

AtomicFile& OutputSet::stageFile(OutputKind kind) {
    const Output output{kind, getPath(kind)};
    return *stagedFiles_.emplace_back(output, std::make_unique<AtomicFile>(output.path)).file;
}

void OutputSet::commit(const JobControl& job) {
    const DirectoryLock lock(listOutputDirectories(outputs_));
    job.throwIfCancelled();
    replaceTargets();
}

bool OutputSet::commitUnlessOthersExist() {
    const DirectoryLock lock(listOutputDirectories(outputs_));
    const bool othersExist = std::ranges::any_of(outputs_, [&](const Output& output) {
        const bool isStaged = std::ranges::any_of(stagedFiles_, [&](const StagedFile& staged) {
            return staged.output.kind == output.kind;
        });
        return !isStaged && output.kind != OutputKind::Checkpoint && hasStoredContent(output.path);
    });
    if (othersExist) stagedFiles_.clear();
    replaceTargets();
    return !othersExist;
}

/// `staged` is null before the computation, when the new content is not yet known.
void OutputSet::checkTarget(const Output& output, const AtomicFile* staged) const {
    const bool followsPolicy = output.kind != OutputKind::Units;
    if ((followsPolicy && policy_ == ReplacePolicy::AnyFile) || !hasStoredContent(output.path))
        return;
    std::optional<std::string> reason = findKindMismatch(output.path, output.kind);
    if (!reason && output.kind == OutputKind::Series && staged != nullptr &&
        !hasValidProvenance(output.path, inputPathsDigest_) &&
        computeContentDigest(output.path) != computeContentDigest(staged->getTemporaryPath()))
        reason = "the existing file contains other data";
    if (!reason) return;
    constexpr std::string_view kPattern = "Cannot write {path}: {reason}.";
    const DiagnosticField pathField("path", output.path.string());
    const DiagnosticField reasonField("reason", *reason);
    throw InputError(
        followsPolicy ? makeDiagnostic("output-exists", kPattern,
                                       {pathField, reasonField, {"option", "replace"}})
                      : makeDiagnostic("units-path-occupied", kPattern, {pathField, reasonField}));
}

void OutputSet::replaceTargets() {
    std::vector<AtomicFile*> files;
    for (const auto& [output, file] : stagedFiles_) {
        files.push_back(file.get());
        if (file->getTemporaryPath().empty()) continue;
        checkTarget(output, file.get());
        if (output.kind == OutputKind::Series)
            recordProvenance(file->getTemporaryPath(), inputPathsDigest_);
    }
    AtomicFile::commitAll(files);
    stagedFiles_.clear();
}

}  // namespace mscred
