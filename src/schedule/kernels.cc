#include "schedule/kernels.h"

#include <array>
#include <bit>
#include <cstring>

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "schedule/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kubestow::schedule::kernel::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Reals = hn::CappedTag<double, kBlock>;
using Amounts = hn::RebindToSigned<Reals>;
using Scores = hn::CappedTag<std::int32_t, 16>;
using RealVector = hn::Vec<Reals>;
constexpr std::size_t kWordBits = 64;

template <typename Tag>
HWY_INLINE hn::Mask<Tag> mask_from(Tag tag, std::uint64_t bits) {
  return hn::LoadMaskBits(tag, std::bit_cast<std::array<std::uint8_t, 8>>(bits).data());
}

// The mask is read byte by byte, because one wide load of what a narrow store has just written stalls the
// processor.
template <typename Tag>
HWY_INLINE std::uint64_t bits_of(Tag tag, hn::Mask<Tag> mask) {
  std::array<std::uint8_t, 8> bytes;
  const std::size_t count = hn::StoreMaskBits(tag, mask, bytes.data());
  return count > 1 ? bytes[0] | std::uint64_t{bytes[1]} << 8 : bytes[0];
}

HWY_INLINE RealVector constant(double value) { return hn::Set(Reals(), value); }

// One resource on a vector of nodes, as it would be with the incoming pod added.
struct Load {
  RealVector allocatable;   // 1 where the node has none, to avoid a division by zero
  RealVector used;          // including the incoming pod's request
  hn::Mask<Reals> offered;  // the nodes that have any of the resource
};

HWY_INLINE Load load_at(const Demand& demand, std::size_t node) {
  const RealVector allocatable = hn::ConvertTo(Reals(), hn::LoadU(Amounts(), demand.allocatable + node));
  const auto used = hn::Add(hn::LoadU(Amounts(), demand.used + node), hn::Set(Amounts(), demand.request));
  return {hn::Max(allocatable, constant(1)), hn::ConvertTo(Reals(), used), hn::Gt(allocatable, constant(0))};
}

HWY_INLINE void add_weighted(RealVector score, int weight, std::int32_t* scores) {
  const hn::Rebind<std::int32_t, Reals> narrow;
  const auto weighted = hn::DemoteTo(narrow, hn::Mul(score, constant(weight)));
  hn::StoreU(hn::Add(hn::LoadU(narrow, scores), weighted), narrow, scores);
}

HWY_INLINE RealVector share_of(const Load& load) {
  return hn::IfThenElseZero(load.offered, hn::Min(hn::Div(load.used, load.allocatable), constant(1)));
}

HWY_INLINE std::uint64_t nodes_with_score(const std::int32_t* scores, std::size_t word, std::int32_t score) {
  std::uint64_t bits = 0;
  for (std::size_t lane = 0; lane < kWordBits; lane += hn::Lanes(Scores())) {
    const auto equal =
        hn::Eq(hn::LoadU(Scores(), scores + word * kWordBits + lane), hn::Set(Scores(), score));
    bits |= bits_of(Scores(), equal) << lane;
  }
  return bits;
}

int count_bits(std::span<const std::uint64_t> words) {
  std::size_t count = 0;
  for (const std::uint64_t word : words) count += hwy::PopCount(word);
  return static_cast<int>(count);
}

void keep_nodes_with_room(const Demand& demand, const std::int64_t* assured_room,
                          std::span<std::uint64_t> nodes) {
  const auto request = hn::Set(Amounts(), demand.request);
  for (std::size_t word = 0; word < nodes.size(); ++word) {
    if (demand.request <= assured_room[word]) continue;
    std::uint64_t lacking = 0;
    for (std::size_t lane = 0; lane < kWordBits; lane += hn::Lanes(Amounts())) {
      const std::size_t node = word * kWordBits + lane;
      const auto free =
          hn::Sub(hn::LoadU(Amounts(), demand.allocatable + node), hn::LoadU(Amounts(), demand.used + node));
      lacking |= bits_of(Amounts(), hn::Gt(request, free)) << lane;
    }
    nodes[word] &= ~lacking;
  }
}

HWY_INLINE RealVector percentage_of(const Load& load, FitStrategy strategy) {
  RealVector part = hn::Min(load.used, load.allocatable);
  if (strategy == FitStrategy::least_allocated) part = hn::Sub(load.allocatable, part);
  return hn::Floor(hn::Div(hn::Mul(part, constant(100)), load.allocatable));
}

// This is the fast path for two resources of equal weight, as in the default profile. Divisions limit the
// speed of these loops, and the mean of two scores needs none.
HWY_INLINE void add_fit_scores_of_pair(Demand first, Demand second, FitStrategy strategy, int weight,
                                       Range range, std::int32_t* scores) {
  for (std::size_t node = range.begin; node < range.end; node += hn::Lanes(Reals())) {
    const Load a = load_at(first, node);
    const Load b = load_at(second, node);
    const RealVector sum = hn::Add(hn::IfThenElseZero(a.offered, percentage_of(a, strategy)),
                                   hn::IfThenElseZero(b.offered, percentage_of(b, strategy)));
    add_weighted(hn::IfThenElse(hn::And(a.offered, b.offered), hn::Floor(hn::Mul(sum, constant(0.5))), sum),
                 weight, scores + node);
  }
}

void add_fit_scores(std::span<const Demand> demands, FitStrategy strategy, const double* curve, int weight,
                    Range range, std::int32_t* scores) {
  const bool curved = strategy == FitStrategy::requested_to_capacity;
  if (!curved && demands.size() == 2 && demands[0].weight == demands[1].weight && demands[0].weight > 0)
    return add_fit_scores_of_pair(demands[0], demands[1], strategy, weight, range, scores);
  for (std::size_t node = range.begin; node < range.end; node += hn::Lanes(Reals())) {
    RealVector sum = constant(0);
    RealVector weights = constant(0);
    for (const Demand& demand : demands) {
      const Load load = load_at(demand, node);
      RealVector score = percentage_of(load, strategy);
      auto counts = load.offered;
      if (curved) {
        score = hn::GatherIndex(Reals(), curve, hn::ConvertTo(Amounts(), score));
        counts = hn::And(counts, hn::Gt(score, constant(0)));
      }
      const RealVector counted_weight = hn::IfThenElseZero(counts, constant(demand.weight));
      sum = hn::Add(sum, hn::Mul(score, counted_weight));
      weights = hn::Add(weights, counted_weight);
    }
    // Only RequestedToCapacityRatio rounds the mean to the nearest integer. The other strategies round down.
    const RealVector mean = hn::Div(sum, hn::Max(weights, constant(1)));
    add_weighted(hn::Floor(hn::Add(mean, constant(curved ? 0.5 : 0))), weight, scores + node);
  }
}

// The standard deviation of two shares is half the gap between them. It is 0 if the node lacks a resource.
HWY_INLINE RealVector deviation_of_pair(const Demand& first, const Demand& second, std::size_t node) {
  const Load a = load_at(first, node);
  const Load b = load_at(second, node);
  const RealVector half_gap = hn::Abs(hn::Mul(hn::Sub(share_of(a), share_of(b)), constant(0.5)));
  return hn::IfThenElseZero(hn::And(a.offered, b.offered), half_gap);
}

HWY_INLINE RealVector deviation_of_many(std::span<const Demand> demands, std::size_t node) {
  RealVector total = constant(0);
  RealVector count = constant(0);
  RealVector lowest = constant(1);
  RealVector highest = constant(0);
  for (const Demand& demand : demands) {
    const Load load = load_at(demand, node);
    const RealVector share = share_of(load);
    total = hn::Add(total, share);
    count = hn::Add(count, hn::IfThenElseZero(load.offered, constant(1)));
    lowest = hn::IfThenElse(load.offered, hn::Min(lowest, share), lowest);
    highest = hn::Max(highest, share);
  }
  count = hn::Max(count, constant(1));
  const RealVector mean = hn::Div(total, count);
  RealVector squares = constant(0);
  for (const Demand& demand : demands) {
    const Load load = load_at(demand, node);
    const RealVector gap = hn::Sub(share_of(load), mean);
    squares = hn::Add(squares, hn::IfThenElseZero(load.offered, hn::Mul(gap, gap)));
  }
  return hn::IfThenElse(hn::Eq(count, constant(2)), hn::Mul(hn::Sub(highest, lowest), constant(0.5)),
                        hn::Sqrt(hn::Div(squares, count)));
}

void add_balance_scores(std::span<const Demand> demands, int weight, Range range, std::int32_t* scores) {
  for (std::size_t node = range.begin; node < range.end; node += hn::Lanes(Reals())) {
    const RealVector deviation = demands.size() == 2 ? deviation_of_pair(demands[0], demands[1], node)
                                                     : deviation_of_many(demands, node);
    add_weighted(hn::Floor(hn::Mul(hn::Sub(constant(1), deviation), constant(100))), weight, scores + node);
  }
}

using Rough = hn::RebindToFloat<Scores>;
// This margin, in score points, is added before rounding down so that a bound is never below the exact score.
// The error of single precision is less than a quarter of it.
constexpr float kRoughMargin = 1.0F / 4096;

HWY_INLINE hn::Vec<Rough> rough(float value) { return hn::Set(Rough(), value); }

// Adds `weight` times what `bound` returns for the used shares of the two resources. A node that lacks one of
// them gets 100, which is an upper bound on any score.
template <typename Bound>
HWY_INLINE void add_bounds(FloatDemandPair demands, int weight, std::size_t count, std::int32_t* scores,
                           Bound bound) {
  const auto [a, b] = demands;
  for (std::size_t node = 0; node < count; node += hn::Lanes(Rough())) {
    const auto unit_a = hn::LoadU(Rough(), a.per_unit + node);
    const auto unit_b = hn::LoadU(Rough(), b.per_unit + node);
    const auto share_a = hn::Mul(hn::Add(hn::LoadU(Rough(), a.used + node), rough(a.request)), unit_a);
    const auto share_b = hn::Mul(hn::Add(hn::LoadU(Rough(), b.used + node), rough(b.request)), unit_b);
    const auto score =
        hn::IfThenElse(hn::RebindMask(Scores(), hn::Gt(hn::Min(unit_a, unit_b), rough(0))),
                       bound(hn::Min(share_a, rough(1)), hn::Min(share_b, rough(1))), hn::Set(Scores(), 100));
    hn::StoreU(hn::Add(hn::LoadU(Scores(), scores + node), hn::Mul(score, hn::Set(Scores(), weight))),
               Scores(), scores + node);
  }
}

HWY_INLINE hn::Vec<Scores> points_at_most(hn::Vec<Rough> share, float slope, float base) {
  return hn::ConvertTo(Scores(), hn::MulAdd(share, rough(slope), rough(base + kRoughMargin)));
}

void add_fit_bounds(const FloatDemandPair& demands, FitStrategy strategy, int weight, std::size_t count,
                    std::int32_t* scores) {
  const float base = strategy == FitStrategy::least_allocated ? 100 : 0;
  const float slope = strategy == FitStrategy::least_allocated ? -100 : 100;
  add_bounds(demands, weight, count, scores, [=](auto a, auto b) HWY_ATTR {
    return hn::ShiftRight<1>(hn::Add(points_at_most(a, slope, base), points_at_most(b, slope, base)));
  });
}

void add_balance_bounds(const FloatDemandPair& demands, int weight, std::size_t count, std::int32_t* scores) {
  add_bounds(demands, weight, count, scores,
             [](auto a, auto b) HWY_ATTR { return points_at_most(hn::AbsDiff(a, b), -50, 100); });
}

HWY_INLINE std::int32_t highest_in_word(const std::int32_t* scores, std::size_t word, std::uint64_t nodes) {
  auto best = hn::Set(Scores(), -1);
  for (std::size_t lane = 0; lane < kWordBits; lane += hn::Lanes(Scores())) {
    const auto candidates = hn::LoadU(Scores(), scores + word * kWordBits + lane);
    best = hn::IfThenElse(mask_from(Scores(), nodes >> lane), hn::Max(best, candidates), best);
  }
  return hn::GetLane(hn::MaxOfLanes(Scores(), best));
}

void update_peaks(const std::int32_t* scores, Range range, std::int32_t* peaks) {
  for (std::size_t word = range.begin / kWordBits; word * kWordBits < range.end; ++word)
    peaks[word] = highest_in_word(scores, word, ~std::uint64_t{0});
}

std::int32_t highest_score(ScoreColumn column, std::span<const std::uint64_t> nodes) {
  std::int32_t best = -1;
  for (std::size_t word = 0; word < nodes.size(); ++word) {
    if (column.peaks[word] > best && nodes[word] != 0)
      best = std::max(best, highest_in_word(column.scores, word, nodes[word]));
  }
  return best;
}

std::size_t find_score(ScoreColumn column, std::span<const std::uint64_t> nodes, std::int32_t score,
                       std::size_t start) {
  std::size_t word = start / kWordBits;
  std::uint64_t allowed = ~std::uint64_t{0} << (start % kWordBits);
  for (;; ++word, allowed = ~std::uint64_t{0}) {
    if (word >= nodes.size()) {
      word = 0;
      allowed = ~std::uint64_t{0};
    }
    if (column.peaks[word] < score || (nodes[word] & allowed) == 0) continue;
    const std::uint64_t found = nodes_with_score(column.scores, word, score) & nodes[word] & allowed;
    if (found != 0) return word * kWordBits + static_cast<std::size_t>(std::countr_zero(found));
  }
}

}  // namespace kubestow::schedule::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kubestow::schedule::kernel {

HWY_EXPORT(count_bits);
HWY_EXPORT(keep_nodes_with_room);
HWY_EXPORT(add_fit_scores);
HWY_EXPORT(add_balance_scores);
HWY_EXPORT(add_fit_bounds);
HWY_EXPORT(add_balance_bounds);
HWY_EXPORT(update_peaks);
HWY_EXPORT(highest_score);
HWY_EXPORT(find_score);

int count_bits(std::span<const std::uint64_t> words) { return HWY_DYNAMIC_DISPATCH(count_bits)(words); }

void keep_nodes_with_room(const Demand& demand, const std::int64_t* assured_room,
                          std::span<std::uint64_t> nodes) {
  HWY_DYNAMIC_DISPATCH(keep_nodes_with_room)(demand, assured_room, nodes);
}

void add_fit_scores(std::span<const Demand> demands, FitStrategy strategy, const double* curve, int weight,
                    Range range, std::int32_t* scores) {
  HWY_DYNAMIC_DISPATCH(add_fit_scores)(demands, strategy, curve, weight, range, scores);
}

void add_balance_scores(std::span<const Demand> demands, int weight, Range range, std::int32_t* scores) {
  HWY_DYNAMIC_DISPATCH(add_balance_scores)(demands, weight, range, scores);
}

void add_fit_bounds(const FloatDemandPair& demands, FitStrategy strategy, int weight, std::size_t count,
                    std::int32_t* scores) {
  HWY_DYNAMIC_DISPATCH(add_fit_bounds)(demands, strategy, weight, count, scores);
}

void add_balance_bounds(const FloatDemandPair& demands, int weight, std::size_t count, std::int32_t* scores) {
  HWY_DYNAMIC_DISPATCH(add_balance_bounds)(demands, weight, count, scores);
}

void update_peaks(const std::int32_t* scores, Range range, std::int32_t* peaks) {
  HWY_DYNAMIC_DISPATCH(update_peaks)(scores, range, peaks);
}

std::int32_t highest_score(ScoreColumn column, std::span<const std::uint64_t> nodes) {
  return HWY_DYNAMIC_DISPATCH(highest_score)(column, nodes);
}

std::size_t find_score(ScoreColumn column, std::span<const std::uint64_t> nodes, std::int32_t score,
                       std::size_t start) {
  return HWY_DYNAMIC_DISPATCH(find_score)(column, nodes, score, start);
}

}  // namespace kubestow::schedule::kernel
#endif
