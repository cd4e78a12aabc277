#pragma once

#include <memory>
#include <vector>

#include "core/base/atomic_file.h"
#include "core/base/job_control.h"
#include "core/workflows/output_kind.h"

namespace mscred {

struct Output {
    OutputKind kind;
    std::filesystem::path path;  ///< Empty if the output was not requested.
};

/// Which existing files an output may replace. An input is never replaced. OutputKind::Units
/// always follows SameKindOnly, because the user has not named its path.
enum class ReplacePolicy { SameKindOnly, AnyFile };

/// The files that one command writes, at most one of each kind. They are validated before the
/// computation, written to temporary files, and replace their targets together.
class OutputSet {
public:
    /// Calls addOutput() for each of `outputs`.
    OutputSet(std::vector<std::filesystem::path> inputs, const std::vector<Output>& outputs,
              ReplacePolicy policy);

    /// Ignores an output with an empty path. Throws as checkOutputPaths() does, and InputError for
    /// an existing file that the policy protects.
    void addOutput(const Output& output);

    /// Returns an empty path if the set has no such output.
    std::filesystem::path getPath(OutputKind kind) const;
    bool contains(OutputKind kind) const { return !getPath(kind).empty(); }

    /// Opens the temporary file of an output, for the next commit.
    AtomicFile& stageFile(OutputKind kind);

    /// Replaces the targets of the staged files, under an exclusive lock on their directories.
    /// The targets are validated again, because they may have been edited in the meantime.
    void commit(const JobControl& job);

    /// Commits only if no output other than the staged files and the checkpoint exists, so that
    /// a partial result is never mixed with the files of another run. Returns whether it committed.
    bool commitUnlessOthersExist();

private:
    void checkTarget(const Output& output, const AtomicFile* staged) const;
    void replaceTargets();

    struct StagedFile {
        Output output;
        std::unique_ptr<AtomicFile> file;
    };

    std::vector<std::filesystem::path> inputs_;
    std::vector<Output> outputs_;
    ReplacePolicy policy_;
    uint64_t inputPathsDigest_ = 0;
    std::vector<StagedFile> stagedFiles_;
};

}  // namespace mscred
