#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "model/profile.h"

// The loops over all nodes, compiled for several instruction sets; the widest one that the CPU has is
// chosen at run time. Every column must be padded to a whole number of 64-node words.
namespace kubestow::schedule::kernel {

// Ranges given to the score kernels begin and end on a multiple of this.
inline constexpr std::size_t kBlock = 8;

struct Demand {
  const std::int64_t* allocatable;
  const std::int64_t* used;
  std::int64_t request;
  int weight;
};

struct Range {
  std::size_t begin;
  std::size_t end;
};

int count_bits(std::span<const std::uint64_t> words);

// Clears the bit of each node that has less than the request free. All nodes of a word have `assured_room`.
void keep_nodes_with_room(const Demand& demand, const std::int64_t* assured_room,
                          std::span<std::uint64_t> nodes);

// These add weight times the plugin's score to `scores`. They divide in doubles, which equals
// kube-scheduler's integer division while allocatable is below 2^46 (64 TiB).
// `curve` maps each whole percentage of use to a score, for FitStrategy::requested_to_capacity.
void add_fit_scores(std::span<const Demand> demands, FitStrategy strategy, const double* curve, int weight,
                    Range range, std::int32_t* scores);
void add_balance_scores(std::span<const Demand> demands, int weight, Range range, std::int32_t* scores);

struct RoughDemand {
  const float* per_unit;
  const float* used;
  float request;
};
using RoughPair = std::array<RoughDemand, 2>;

// For two resources of equal weight and no curve, these add at least what the two above would, and nearly
// always the same. They are faster, as they do not divide. `count` is a whole number of words.
void add_fit_bounds(const RoughPair& demands, FitStrategy strategy, int weight, std::size_t count,
                    std::int32_t* scores);
void add_balance_bounds(const RoughPair& demands, int weight, std::size_t count, std::int32_t* scores);

// A score for each node, and the highest of each 64, by which a search passes over most of them.
struct ScoreColumn {
  const std::int32_t* scores;
  const std::int32_t* peaks;
};

// For the words that the range touches.
void update_peaks(const std::int32_t* scores, Range range, std::int32_t* peaks);

// Scores are never negative, so -1 means that there is no node.
std::int32_t highest_score(ScoreColumn column, std::span<const std::uint64_t> nodes);

// The first of `nodes` with this score, from `start` on and wrapping around. There must be one.
std::size_t find_score(ScoreColumn column, std::span<const std::uint64_t> nodes, std::int32_t score,
                       std::size_t start);

}  // namespace kubestow::schedule::kernel
