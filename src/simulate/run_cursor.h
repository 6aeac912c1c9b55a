#pragma once

#include <vector>

#include "simulate/state_loader.h"

namespace kubestow::simulate {

// The latest state of one run. It remembers which participants the actions have touched, so that listing the
// next actions and loading the state need not look at every slot. Nothing else may load another state into
// the loader meanwhile.
class RunCursor {
 public:
  explicit RunCursor(StateLoader& loader) : loader_(loader), state_(loader.transitions().initial_state()) {}

  [[nodiscard]] const State& state() const { return state_; }
  // These three work as Transitions::apply(), Transitions::actions() and StateLoader::load().
  bool apply(const Action& action);
  std::vector<Action> actions();
  void load();

 private:
  // The participants whose slots may have changed since some moment, or that anything may have.
  struct Touched {
    bool everything = true;
    std::vector<std::size_t> participants;

    // Returns the participants in order and without repeats, and starts again from none.
    std::vector<std::size_t> take();
  };

  StateLoader& loader_;
  State state_;
  std::vector<std::uint32_t> busy_;  // the slots that were not at rest at the last listing
  Touched since_listing_;
  Touched since_loading_;
};

}  // namespace kubestow::simulate
