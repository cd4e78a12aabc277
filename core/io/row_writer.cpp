#include "core/io/row_writer.h"

#include "core/base/thread_pool.h"

namespace mscred {

void writeRows(AtomicFile& file, int64_t rowCount, const JobControl& job,
               const std::function<void(std::string& text, int64_t row)>& appendRow) {
    constexpr int64_t kChunkBytes = 1 << 18;
    if (rowCount == 0) return;
    std::string firstRowText;
    appendRow(firstRowText, 0);
    file.writeBytes(firstRowText);

    const int64_t chunkRowCount = 1 + kChunkBytes / (std::ssize(firstRowText) + 1);
    ThreadPool pool(rowCount > chunkRowCount ? 0 : 1);
    const int64_t batchChunkCount = int64_t{2} * pool.getWorkerCount();
    // Double buffering: task 0 writes the previous batch of chunks while the other tasks format the
    // next batch.
    std::vector<std::string> formattedChunks(batchChunkCount);
    std::vector<std::string> pendingChunks(batchChunkCount);
    for (int64_t batchFirstRow = 1; batchFirstRow < rowCount + batchChunkCount * chunkRowCount;
         batchFirstRow += batchChunkCount * chunkRowCount) {
        job.reportProgress("Writing", std::min(1.0, static_cast<double>(batchFirstRow) / rowCount));
        pool.runTasks(1 + batchChunkCount, [&](int64_t taskIndex, int) {
            if (taskIndex == 0) {
                for (const std::string& chunk : formattedChunks) file.writeBytes(chunk);
                return;
            }
            // Appending to a local string avoids false sharing between adjacent vector elements.
            std::string chunk = std::move(pendingChunks[taskIndex - 1]);
            chunk.clear();
            const int64_t endRow = std::min(batchFirstRow + taskIndex * chunkRowCount, rowCount);
            for (int64_t row = batchFirstRow + (taskIndex - 1) * chunkRowCount; row < endRow; ++row)
                appendRow(chunk, row);
            pendingChunks[taskIndex - 1] = std::move(chunk);
        });
        formattedChunks.swap(pendingChunks);
    }
}

}  // namespace mscred
