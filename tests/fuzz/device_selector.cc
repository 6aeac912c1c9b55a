#include "fuzz/targets.h"
#include "manifest/cel/selector.h"

namespace kubestow::fuzz {

void device_selector(const std::string& bytes) {
  const Device device{.driver = "d",
                      .attributes = {{"d/index", std::int64_t{1}},
                                     {"d/model", std::string("a100")},
                                     {"d/on", true},
                                     {"d/v", VersionText{"1.2.3"}}},
                      .capacity = {{"d/memory", Quantity::units(8)}}};
  try {
    const DeviceSelector::Result plain = manifest::cel::compile_selector(bytes)->evaluate(device);
    const DeviceSelector::Result negated =
        manifest::cel::compile_selector("!(" + bytes + "\n)")->evaluate(device);
    require(
        plain.index() == negated.index() && (plain != negated || std::holds_alternative<std::string>(plain)),
        "a negation gives the opposite answer, or an error too");
  } catch (const manifest::cel::UnsupportedExpression&) {
    return;
  }
}

}  // namespace kubestow::fuzz
