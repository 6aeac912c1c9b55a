#include "simulate/run_cursor.h"

#include <absl/algorithm/container.h>

namespace kubestow::simulate {

std::vector<std::size_t> RunCursor::Touched::take() {
  absl::c_sort(participants);
  std::vector<std::size_t> distinct(participants.begin(),
                                    std::unique(participants.begin(), participants.end()));
  participants.clear();
  everything = false;
  return distinct;
}

bool RunCursor::apply(const Action& action) {
  if (!loader_.transitions().apply(state_, action)) return false;
  const bool is_about_one_pod =
      action.kind < ActionKind::add_nodes && action.kind != ActionKind::scale_down_old;
  for (Touched* touched : {&since_listing_, &since_loading_}) {
    touched->everything = touched->everything || !is_about_one_pod;
    if (touched->everything) continue;
    touched->participants.push_back(loader_.layout().slot_class(action.slot).participant);
    for (const std::uint32_t victim : action.victims)
      touched->participants.push_back(loader_.layout().slot_class(victim).participant);
  }
  return true;
}

std::vector<Action> RunCursor::actions() {
  const auto add_busy = [&](SlotRange range) {
    for (const std::uint32_t slot : range) {
      if (!state_.slots[slot].is_at_rest()) busy_.push_back(slot);
    }
  };
  if (since_listing_.everything) {
    since_listing_.take();
    busy_.clear();
    add_busy({0, static_cast<std::uint32_t>(state_.slots.size())});
  } else {
    std::erase_if(busy_, [&](std::uint32_t slot) { return state_.slots[slot].is_at_rest(); });
    for (const std::size_t participant : since_listing_.take())
      add_busy(loader_.layout().participants[participant].slots);
    absl::c_sort(busy_);
    busy_.erase(std::unique(busy_.begin(), busy_.end()), busy_.end());
  }
  return loader_.transitions().actions(state_, busy_);
}

void RunCursor::load() {
  const bool is_whole = since_loading_.everything;
  const std::vector<std::size_t> participants = since_loading_.take();
  if (is_whole) return loader_.load(state_);
  for (const std::size_t participant : participants)
    loader_.load_slots(state_, loader_.layout().participants[participant].slots);
}

}  // namespace kubestow::simulate
