#include "core/base/thread_limit.h"

#include "core/base/thread_pool.h"

namespace mscred {
namespace {

std::atomic<int> threadLimit{0};

}  // namespace

void setThreadLimit(int maxThreadCount) {
    threadLimit = maxThreadCount;
}

int resolveThreadCount(int requestedCount) {
    const int count = requestedCount > 0 ? requestedCount : getUsableCoreCount();
    const int limit = threadLimit;
    return limit > 0 ? std::min(count, limit) : count;
}

std::launch getLaunchPolicy() {
    return threadLimit > 0 ? std::launch::deferred : std::launch::async;
}

}  // namespace mscred
