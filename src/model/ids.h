#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kubestow::inline model {

// Typed indexes into the tables of a schedule::Cluster.
enum class NodeId : std::uint32_t {};
enum class PodId : std::uint32_t {};
enum class ShapeId : std::uint32_t {};
enum class CounterId : std::uint32_t {};
enum class ClaimId : std::uint32_t {};
// A column of a schedule::ResourceTable. Other resources get the following ids as they are first seen.
enum class ResourceId : std::uint32_t { pods, cpu, memory, ephemeral_storage };

template <typename Id>
constexpr std::size_t index_of(Id id) {
  return static_cast<std::size_t>(id);
}

// A vector that only the right kind of id can index.
template <typename Id, typename T>
class IdVector : public std::vector<T> {
 public:
  T& operator[](Id id) { return std::vector<T>::operator[](index_of(id)); }
  const T& operator[](Id id) const { return std::vector<T>::operator[](index_of(id)); }
  Id add(T value) {
    this->push_back(std::move(value));
    return static_cast<Id>(this->size() - 1);
  }
};

}  // namespace kubestow::inline model
