#include "advise/edit.h"

#include <absl/algorithm/container.h>

namespace kubestow::advise {

Edit edit_pod_spec(const PodSpecLocation& where, std::string summary, std::function<void(Json&)> change,
                   std::string tradeoff) {
  return {where.object, std::move(summary),
          [pointer = Json::json_pointer(where.pointer), change = std::move(change)](Json& object) {
            change(object[pointer]);
          },
          std::move(tradeoff)};
}

Edit edit_each(const PodSpecLocation& where, const std::string& list, std::string summary,
               std::function<void(Json&)> change) {
  return edit_pod_spec(where, std::move(summary),
                       [pointer = Json::json_pointer(list), change = std::move(change)](Json& spec) {
                         if (spec.contains(pointer) && spec[pointer].is_array())
                           absl::c_for_each(spec[pointer], change);
                       });
}

}  // namespace kubestow::advise
