#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "model/profile.h"

// The SIMD loops over all nodes. They are compiled for several instruction sets, and the widest one that the
// CPU has is chosen at run time. A column is an array with one entry for each node, and a word is the 64
// nodes that share one word of a NodeSet. Every column must be padded to a whole number of words.
namespace kubestow::schedule::kernel {

// A Range that is passed to a score kernel must begin and end on a multiple of this number.
inline constexpr std::size_t kBlock = 8;

// The incoming pod's request for one resource, with that resource's columns and its weight in the score.
struct Demand {
  const std::int64_t* allocatable;
  const std::int64_t* used;
  std::int64_t request;
  int weight;
};

// A half-open range of node indexes.
struct Range {
  std::size_t begin;
  std::size_t end;
};

int count_bits(std::span<const std::uint64_t> words);

// Clears the bit of each node that has less than the request free. `assured_room` has, for each word, an
// amount that all its nodes have free, so a word is skipped if the request is within that amount.
void keep_nodes_with_room(const Demand& demand, const std::int64_t* assured_room,
                          std::span<std::uint64_t> nodes);

// These two functions add `weight` times the score of NodeResourcesFit or NodeResourcesBalancedAllocation to
// `scores`. They divide in doubles, which equals kube-scheduler's integer division while allocatable is below
// 2^46 (64 TiB). `curve` maps each whole percentage of use to a score, and is read only for
// FitStrategy::requested_to_capacity.
void add_fit_scores(std::span<const Demand> demands, FitStrategy strategy, const double* curve, int weight,
                    Range range, std::int32_t* scores);
void add_balance_scores(std::span<const Demand> demands, int weight, Range range, std::int32_t* scores);

// A Demand in single precision. `per_unit` is the column of 1 / allocatable, with 0 where a node has none.
struct FloatDemand {
  const float* per_unit;
  const float* used;
  float request;
};
using FloatDemandPair = std::array<FloatDemand, 2>;

// These two functions add upper bounds on what add_fit_scores() and add_balance_scores() would add, and the
// bounds are nearly always exact. They are faster because they do not divide. They need two resources of
// equal weight and no curve. `count` is the number of nodes, padded to whole words.
void add_fit_bounds(const FloatDemandPair& demands, FitStrategy strategy, int weight, std::size_t count,
                    std::int32_t* scores);
void add_balance_bounds(const FloatDemandPair& demands, int weight, std::size_t count, std::int32_t* scores);

// A score for each node, and the highest score of each word. A search skips the words whose peak is too low.
struct ScoreColumn {
  const std::int32_t* scores;
  const std::int32_t* peaks;
};

// Recomputes the peak of each word that the range touches.
void update_peaks(const std::int32_t* scores, Range range, std::int32_t* peaks);

// Returns the highest score among `nodes`, or -1 if the set is empty. Scores are never negative.
std::int32_t highest_score(ScoreColumn column, std::span<const std::uint64_t> nodes);

// Returns the first of `nodes` that has this score, searching from `start` and wrapping around. Such a node
// must exist, or the search never ends.
std::size_t find_score(ScoreColumn column, std::span<const std::uint64_t> nodes, std::int32_t score,
                       std::size_t start);

}  // namespace kubestow::schedule::kernel
