#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

#include "model/snapshot.h"

namespace kubestow::test {

// Within a property. Shrinking a seed would only give an unrelated case.
std::uint64_t any_seed();

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  int between(int least, int most) {
    return least + static_cast<int>(engine_() % static_cast<unsigned>(most - least + 1));
  }
  bool percent(int chance) { return between(0, 99) < chance; }
  template <typename T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[between(0, static_cast<int>(options.size()) - 1)];
  }

 private:
  std::mt19937_64 engine_;
};

// Seeded nodes and pods that mix every rule that the twin knows.
class RandomModel {
 public:
  explicit RandomModel(std::uint64_t seed) : dice_(seed) {}

  // Namespaces, Services and bound claims, without nodes or pods.
  static Snapshot surroundings();
  std::shared_ptr<Node> node();
  // A pod of a new shape.
  std::shared_ptr<Pod> pod();

 private:
  std::string topology_key();
  std::optional<Selector> selector(const std::string& own_app);
  NodeSelector node_selector();
  Container container();
  AffinityTerm affinity_term(const std::string& own_app);
  PodSpec spec(const std::string& own_app);

  Dice dice_;
  int made_ = 0;
};

}  // namespace kubestow::test
