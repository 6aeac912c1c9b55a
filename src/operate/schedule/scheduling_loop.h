#pragma once

#include "operate/leader_term.h"

namespace kubestow::operate {

// Lets the /debug/state handler read the scheduler's state. The scheduling loop holds `mutex` during each
// step, and `dump_state` may only be used while holding it.
struct EngineInspector {
  std::mutex mutex;
  std::function<Json()> dump_state;  // empty unless this replica leads `--schedule`
};

// Runs `--schedule` until the term ends: binds the pods that name kubestow as their scheduler.
void schedule_pods(LeaderTerm& term, EngineInspector& inspector);

}  // namespace kubestow::operate
