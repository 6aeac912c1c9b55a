#include <cmath>

#include "schedule/scores/score.h"

namespace kubestow::schedule {
namespace {

std::string with_tag(const std::string& image) {
  const std::size_t last = image.find_last_of(":/");
  return last != std::string::npos && image[last] == ':' ? image : image + ":latest";
}

// kube-scheduler's ImageLocality score, which prefers nodes that already have the pod's images.
class ImageScore final : public NodeScore {
 public:
  explicit ImageScore(const IncomingPod& incoming) {
    if (!incoming.cluster.nodes().has_images()) return;
    for (const auto* containers : {&incoming.spec.init_containers, &incoming.spec.containers}) {
      for (const Container& container : *containers) {
        add_image(incoming.cluster, with_tag(container.image));
        most_bytes_ += 1000 * kMebibyte;
      }
    }
    const KubernetesVersion& version = incoming.cluster.snapshot().version;
    for (const std::string& image : incoming.spec.image_volumes) {
      if (version.has(Feature::scores_image_volumes)) add_image(incoming.cluster, with_tag(image));
      if (version.has(Feature::image_volumes_raise_threshold)) most_bytes_ += 1000 * kMebibyte;
    }
  }

  void add_to(std::int32_t* scores, kernel::Range range, int weight) const override {
    constexpr std::int64_t kLeastBytes = 23 * kMebibyte;
    for (std::size_t node = range.begin; node < std::min(range.end, bytes_.size()); ++node) {
      if (bytes_[node] <= kLeastBytes) continue;
      const auto bytes = static_cast<std::int64_t>(std::min(bytes_[node], static_cast<double>(most_bytes_)));
      scores[node] +=
          weight * static_cast<std::int32_t>(100 * (bytes - kLeastBytes) / (most_bytes_ - kLeastBytes));
    }
  }

  [[nodiscard]] Reads reads() const override { return Reads::node; }
  [[nodiscard]] std::optional<ScoreSwing> swing(int /*percent*/) const override { return ScoreSwing{}; }

 private:
  // The fewer nodes have an image, the less it counts, so that its pods do not pile up on those nodes.
  void add_image(const Cluster& cluster, const std::string& image) {
    const NodeSet& present = cluster.nodes().present();
    std::vector<NodeIndex::ImageHolder> holders;
    for (const NodeIndex::ImageHolder& holder : cluster.nodes().holders_of(image)) {
      if (present.contains(holder.node)) holders.push_back(holder);
    }
    if (holders.empty()) return;
    const double share = static_cast<double>(holders.size()) / present.size();
    bytes_.resize(cluster.nodes().slot_count());
    for (const NodeIndex::ImageHolder& holder : holders) {
      bytes_[index_of(holder.node)] += std::trunc(static_cast<double>(holders.front().bytes) * share);
    }
  }

  std::vector<double> bytes_;  // by node; empty if no node has any of the images
  std::int64_t most_bytes_ = 0;
};

}  // namespace

std::unique_ptr<NodeScore> make_images_score(const IncomingPod& incoming) {
  return std::make_unique<ImageScore>(incoming);
}

}  // namespace kubestow::schedule
