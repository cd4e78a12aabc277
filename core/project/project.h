#pragma once

#include <map>
#include <optional>

#include "core/project/data_file.h"
#include "core/project/project_state.h"

namespace mscred {

/// The format that saveProject() writes.
inline constexpr int kProjectFormat = 2;

/// The time of a row, independent of the clock changes that the rest of its file contains.
struct RowTimestamp {
    Time clockTime;  ///< As the file's clock showed it.
    /// The time since the clock first showed `clockTime`: one hour in the second pass through an
    /// hour that a clock change repeats, and 0 elsewhere.
    Duration repeatOffset{};

    bool operator==(const RowTimestamp&) const = default;
};

/// The arrangement of the main window, which the core stores but does not interpret.
struct WorkspaceLayout {
    std::string panelState;  ///< Opaque bytes, as is `plotState`.
    std::string plotState;
    double visibleFrom = 0;  ///< A position on the time axis, as is `visibleTo`.
    double visibleTo = 0;
    int64_t cursorRow = 0;
    bool isLogarithmic = true;
    bool showsScaleErrors = false;

    bool operator==(const WorkspaceLayout&) const = default;
};

/// The contents of a project file.
struct Project {
    std::vector<DataFile> files;
    ImportOptions importOptions;
    ProjectState state;
    /// For the first and last row of each range and annotation in `state`. Empty without times.
    std::map<int64_t, RowTimestamp> rowTimestamps;
    /// The format of the file that was read. Format 1 stored values of Series::times, and other
    /// column numbers. Their migration needs the data, so restoreProjectState() performs it.
    int format = kProjectFormat;
    std::optional<WorkspaceLayout> layout;
    /// Set only in an autosave: the project file that was open, or an empty path if there was none.
    std::optional<std::filesystem::path> autosaveSource;
};

/// Records the timestamps of the rows of `series` that `state` refers to.
Project createProject(std::vector<DataFile> files, ImportOptions importOptions, ProjectState state,
                      const Series& series);

struct RestoredState {
    ProjectState state;
    int droppedRangeCount = 0;  ///< Ranges and annotations that lie outside the data.
};

/// Maps the project's ranges and annotations to the rows of `series` that have their timestamps.
/// `files` are the files from which `series` was read.
RestoredState restoreProjectState(const Project& project, const Series& series,
                                  std::span<const DataFile> files);

bool haveSameContents(std::span<const DataFile> left, std::span<const DataFile> right);

}  // namespace mscred
