#pragma once

#include <span>

#include "operate/leader_term.h"

namespace kubestow::operate {

// The dry runs of `--ask-server` for one mode. Only the makers of pods that are about to be evicted are asked
// about, and the answers are supplied to the cache, so that the next plan sees them.
class ServerAnswers {
 public:
  explicit ServerAnswers(LeaderTerm& term) : term_(term) {}
  ServerAnswers(const ServerAnswers&) = delete;
  ServerAnswers& operator=(const ServerAnswers&) = delete;
  ~ServerAnswers() { term_.cache.supply(source(), ""); }

  // Makes sure that there is a recent answer for the owner of each pod. Returns true if an answer has
  // changed, so that the plan which named these pods must be made again. Does nothing without `--ask-server`.
  // Throws RemoteError.
  bool refresh(std::span<const PodPtr> pods);
  // Drops the answers that nobody has needed for a while, so that a refused workload gets another chance.
  void forget_old();

 private:
  struct Answer {
    std::string text;
    Clock::time_point time;
  };

  [[nodiscard]] std::string source() const { return "<dry runs of " + term_.state_name() + ">"; }
  void supply();

  LeaderTerm& term_;
  std::map<std::string, Answer> answers_;  // by Kind/namespace/name
};

}  // namespace kubestow::operate
