#include "operate/server_answers.h"

#include "kube/dry_run.h"
#include "kube/listing.h"
#include "manifest/workloads.h"

namespace kubestow::operate {
namespace {

constexpr std::chrono::seconds kFreshFor(30);
constexpr std::chrono::minutes kKeptFor(10);

// Returns the text of the DryRun for the pod's owner, or "" if there is none. The cache keeps too little of a
// template, so the owner is read again. An owner about which the server cannot be asked counts as refused.
std::string ask_about_owner(LeaderTerm& term, kube::DryRunner& runner, const Pod& pod) {
  for (kube::ApiKind& kind : kube::placement_kinds(manifest::WorkloadKinds())) {
    if (kind.kind != pod.owner.kind || !manifest::is_built_in_workload(kind.group, kind.kind)) continue;
    kind.field_selector = "metadata.name=" + pod.owner.name;
    const std::vector<Json> owners =
        kube::list_all(term.client, kind, pod.ns, manifest::as_json, term.stop_token());
    if (owners.empty()) break;
    const kube::DryRunner::Answer answer = runner.ask(kind.kind, pod.ns, owners.front());
    if (!answer.gap.empty())
      return manifest::json_text(kube::refused_dry_run(kind.kind, pod.ns, pod.owner.name, answer.gap));
    if (!answer.dry_run.is_null()) return manifest::json_text(answer.dry_run);
  }
  return "";
}

}  // namespace

bool ServerAnswers::refresh(std::span<const PodPtr> pods) {
  if (!term_.settings.ask_server) return false;
  kube::DryRunner runner(term_.client);
  std::map<std::string, std::string> texts;
  for (const PodPtr& pod : pods) {
    const std::string owner = pod->owner.kind + "/" + pod->ns + "/" + pod->owner.name;
    const auto known = answers_.find(owner);
    if (!texts.contains(owner) && (known == answers_.end() || known->second.time + kFreshFor < Clock::now()))
      texts[owner] = ask_about_owner(term_, runner, *pod);
  }
  bool has_changed = false;
  for (auto& [owner, text] : texts) {
    has_changed = has_changed || answers_[owner].text != text;
    answers_[owner] = {std::move(text), Clock::now()};
  }
  if (has_changed) supply();
  return has_changed;
}

void ServerAnswers::forget_old() {
  if (std::erase_if(answers_, [](const auto& entry) { return entry.second.time + kKeptFor < Clock::now(); }) >
      0)
    supply();
}

void ServerAnswers::supply() {
  std::string text;
  for (const auto& [owner, answer] : answers_) text += answer.text;
  term_.cache.supply(source(), std::move(text));
}

}  // namespace kubestow::operate
