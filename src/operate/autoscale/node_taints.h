#pragma once

#include "operate/shift.h"

// Each reads the node and writes it back unless another has come between. They throw RemoteError, but not for
// a node that is gone.
namespace kubestow {

// With the effect NoSchedule. If it also cordons the node, it notes that on it.
void add_taint(Shift& shift, const std::string& node, const std::string& key, const std::string& value,
               bool cordon);

// With `uncordon`, it also undoes a cordon that add_taint() has noted.
void remove_taint(Shift& shift, const std::string& node, const std::string& key, bool uncordon);

}  // namespace kubestow
