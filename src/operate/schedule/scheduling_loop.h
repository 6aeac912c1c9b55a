#pragma once

#include "operate/shift.h"

namespace kubestow::operate {

// Lets another thread look at the engine between two of the loop's steps.
struct EngineWindow {
  std::mutex mutex;
  std::function<Json()> look;  // empty unless this replica schedules
};

// Binds the pods that name kubestow as their scheduler, until the shift ends.
void schedule_pods(Shift& shift, EngineWindow& window);

}  // namespace kubestow::operate
