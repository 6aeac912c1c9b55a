#pragma once

#include <atomic>

namespace kubestow::inline model {

// Set once the user has asked the process to stop. A long search then ends as if its budget had run out, so
// that what it has established can still be reported. It is safe to set from a signal handler.
inline std::atomic<bool> interruption = false;

inline bool is_interrupted() { return interruption.load(std::memory_order_relaxed); }

}  // namespace kubestow::inline model
