#include "manifest/update_strategy.h"

namespace kubestow::manifest {

void read_rolling_update(Value fields, Controller controller, UpdateStrategy& update) {
  if (!fields) return;
  update.line = fields.line();
  if (controller == Controller::stateful_set) {
    update.max_unavailable = read_count_or_percent(fields["maxUnavailable"]).value_or(update.max_unavailable);
    update.partition = fields["partition"].integer().value_or(0);
    return;
  }
  update.max_surge = read_count_or_percent(fields["maxSurge"]).value_or(update.max_surge);
  update.max_unavailable = read_count_or_percent(fields["maxUnavailable"]).value_or(update.max_unavailable);
  if (update.max_unavailable.percent && update.max_unavailable.value > 100)
    fields["maxUnavailable"].reject("must not be greater than 100%");
  if (update.max_surge.value == 0 && update.max_unavailable.value == 0)
    fields["maxUnavailable"].reject("may not be 0 when maxSurge is 0");
  if (controller == Controller::daemon_set && update.max_surge.value != 0 &&
      update.max_unavailable.value != 0)
    fields["maxSurge"].reject("a DaemonSet that surges needs maxUnavailable: 0");
}

UpdateStrategy read_update_strategy(Value strategy, Controller controller, Warnings& warnings) {
  using Type = UpdateStrategy::Type;
  const bool deployment = controller == Controller::deployment;
  const Value rolling = strategy["rollingUpdate"];
  strategy.warn_of_unknown_fields({"type", "rollingUpdate"}, warnings);
  rolling.warn_of_unknown_fields(
      {controller == Controller::stateful_set ? "partition" : "maxSurge", "maxUnavailable"}, warnings);
  const Type type = strategy["type"].choice<Type>(
      {{"", Type::rolling},
       {"RollingUpdate", Type::rolling},
       {deployment ? "Recreate" : "OnDelete", deployment ? Type::recreate : Type::on_delete}});
  if (type != Type::rolling) {
    if (rolling && controller != Controller::daemon_set)
      rolling.reject("works only with the type RollingUpdate");
    return {.type = type, .line = strategy.line()};
  }
  UpdateStrategy update = deployment ? UpdateStrategy::of_deployment() : UpdateStrategy{};
  read_rolling_update(rolling, controller, update);
  return update;
}

}  // namespace kubestow::manifest
