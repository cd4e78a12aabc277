#pragma once

#include <future>

namespace mscred {

/// Limits the size of each ThreadPool that the process creates from now on to `maxThreadCount`
/// threads, the calling thread included. 0 removes the limit.
void setThreadLimit(int maxThreadCount);

/// Returns the size of a pool for which `requestedCount` threads are requested, where 0 requests
/// one for each usable core.
int resolveThreadCount(int requestedCount);

/// Returns the policy for a std::async task that would run concurrently with a ThreadPool. It is
/// `deferred` under a thread limit, because the pool alone may use the whole limit.
std::launch getLaunchPolicy();

}  // namespace mscred
