#pragma once

#include "operate/leader_term.h"

namespace kubestow::operate {

// Lets another thread look at the engine between two of the loop's steps.
struct EngineInspector {
  std::mutex mutex;
  std::function<Json()> look;  // empty unless this replica schedules
};

// Binds the pods that name kubestow as their scheduler, until the shift ends.
void schedule_pods(LeaderTerm& term, EngineInspector& window);

}  // namespace kubestow::operate
