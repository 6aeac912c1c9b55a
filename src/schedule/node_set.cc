#include "schedule/node_set.h"

#include <algorithm>

#include "schedule/kernels.h"

namespace kubestow::schedule {

NodeSet& NodeSet::operator&=(const NodeSet& other) {
  if (words_.size() > other.words_.size()) words_.resize(other.words_.size());
  std::transform(words_.begin(), words_.end(), other.words_.begin(), words_.begin(), std::bit_and());
  return *this;
}

NodeSet& NodeSet::operator|=(const NodeSet& other) {
  if (words_.size() < other.words_.size()) words_.resize(other.words_.size());
  std::transform(other.words_.begin(), other.words_.end(), words_.begin(), words_.begin(), std::bit_or());
  return *this;
}

NodeSet& NodeSet::operator-=(const NodeSet& other) {
  const std::span<std::uint64_t> mine = words().first(std::min(words_.size(), other.words_.size()));
  std::transform(mine.begin(), mine.end(), other.words_.begin(), mine.begin(),
                 [](std::uint64_t kept, std::uint64_t removed) { return kept & ~removed; });
  return *this;
}

NodeSet::Overlap NodeSet::overlap(const NodeSet& other) const {
  const std::span<const std::uint64_t> mine = words();
  const std::span<const std::uint64_t> theirs = other.words();
  const std::size_t shared = std::min(mine.size(), theirs.size());
  std::uint64_t inside = 0;
  std::uint64_t outside = 0;
  for (std::size_t word = 0; word < shared; ++word) {
    inside |= mine[word] & theirs[word];
    outside |= mine[word] & ~theirs[word];
  }
  for (const std::uint64_t word : mine.subspan(shared)) outside |= word;
  if (inside == 0) return Overlap::none;
  return outside == 0 ? Overlap::all : Overlap::some;
}

bool NodeSet::intersects(const NodeSet& other) const {
  const std::size_t shared = std::min(words_.size(), other.words_.size());
  for (std::size_t word = 0; word < shared; ++word) {
    if ((words_[word] & other.words_[word]) != 0) return true;
  }
  return false;
}

int NodeSet::size() const { return kernel::count_bits(words()); }

std::vector<NodeId> NodeSet::to_vector() const {
  std::vector<NodeId> nodes;
  for_each([&](NodeId node) { nodes.push_back(node); });
  return nodes;
}

}  // namespace kubestow::schedule
