#include "advise/fix/fix.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include "advise/common_edits.h"
#include "advise/findings/kinds.h"
#include "advise/fix/default_spreads.h"
#include "advise/fix/independent_workloads.h"
#include "advise/fix/upgrade_fixes.h"
#include "advise/fix/validator.h"
#include "model/interruption.h"
#include "model/phrases.h"

namespace kubestow::advise {
namespace {

constexpr const char* kInterrupted = "the command was interrupted before an edit was shown to work";

// Returns the edits that may have to accompany another edit, so that it can be rolled out and harms nothing
// else.
std::vector<Edit> companions_for(const PodTemplateRef& pod_template) {
  if (pod_template.set == nullptr) return {};
  return {honor_taints(pod_template.spec_location()), spread_per_revision(pod_template),
          let_old_pods_go_first(pod_template, false)};
}

std::string why_no_edit(const Finding& finding) {
  const std::string_view certain = kind_of(finding.code).why_no_edit;
  return certain.empty()
             ? fmt::format("{}. That takes a choice of yours. {}", finding.message, finding.advice)
             : fmt::format("{}; {}", certain, finding.advice);
}

// One object with some edits applied: first the main edit, and then its companions.
struct Candidate {
  std::vector<const Edit*> edits;
  Json after;
  FixValidator::Validation validation;

  [[nodiscard]] const std::string& object() const { return edits.front()->object; }
};

// Searches greedily for fixes, one workload and one finding at a time. Each adopted edit goes into
// `objects_`, and later edits are validated on top of it.
class Fixer {
 public:
  Fixer(EditedInput& input, const FixOptions& options) : input_(input), options_(options) {}

  void cure_findings() {
    CheckContext context(input_.original(), options_.effort, options_.is_asked);
    CheckResult review = check(context);
    result.warnings = std::move(review.warnings);
    // One workload's fix can cure another's finding, clear the way for its fix, or bring it to light.
    constexpr int kMostPasses = 4;
    std::vector<Finding> findings = review.findings;
    for (int pass = 0; pass < kMostPasses; ++pass) {
      const EditedObjects before = objects_;
      std::vector<std::string> workloads;
      for (const Finding& finding : findings) {
        if (finding.severity != Severity::note && !absl::c_linear_search(workloads, finding.workload))
          workloads.push_back(finding.workload);
      }
      const std::vector<Unfixed> earlier = std::exchange(result.unfixed, {});
      for (std::size_t index = 0; index < workloads.size(); ++index) {
        if (!is_interrupted()) cure_in_its_part(workloads[index], findings, review.findings);
        if (is_interrupted()) leave_unfixed(workloads[index], findings, earlier);
        if (options_.on_progress)
          options_.on_progress(static_cast<double>(index + 1) / static_cast<double>(workloads.size()));
      }
      if (is_interrupted()) return;
      if (objects_ == before) break;
      const Snapshot snapshot = input_.snapshot(objects_);
      CheckContext again(snapshot, options_.effort, options_.is_asked);
      findings = check(again).findings;
      for (const Unfixed& each : result.unfixed) findings.push_back(each.finding);
    }
    std::erase_if(result.unfixed,
                  [&](const Unfixed& each) { return goes_with_another_rollout(each.finding); });
  }

  void spread(bool strict) {
    const CheckContext context(input_.original(), options_.effort, options_.is_asked);
    const bool has_zones =
        absl::c_any_of(context.baseline().zones(), [](const std::string& zone) { return !zone.empty(); });
    bool found = false;
    for (const PodTemplateRef& pod_template : context.templates()) {
      if (!context.is_asked(pod_template.workload) || pod_template.group == nullptr ||
          !pod_template.group->can_scale())
        continue;
      found = true;
      const std::vector<Edit> edits = default_spreads(pod_template, strict, strict || has_zones);
      // If one of the edits changes nothing, the workload already has the result of an earlier `fix
      // --spread`.
      if (candidates(edits, {}).size() < edits.size()) continue;
      const std::vector<Edit> companions = companions_for(pod_template);
      Assessments assessments(input_, pod_template.workload, options_.effort);
      const std::string objection = try_edits(assessments, "", edits, {companions.back()});
      if (!objection.empty() && (result.unfixed.empty() || result.unfixed.back().reason != objection))
        result.unfixed.push_back({{.workload = pod_template.workload,
                                   .source = pod_template.example->source,
                                   .severity = Severity::error,
                                   .code = kSpreadNotGuaranteed.code},
                                  objection});
    }
    if (!found)
      throw InputError("--spread needs a workload with replicas and a pod template, such as a Deployment");
  }

  Fixes result;

 private:
  // Calls cure_findings_of() on as small a part of the input as will do. `latest` has the findings with the
  // edits of the earlier passes.
  void cure_in_its_part(const std::string& workload, const std::vector<Finding>& latest,
                        const std::vector<Finding>& as_written) {
    const bool stays_local = absl::c_all_of(latest, [&](const Finding& finding) {
      return finding.workload != workload || finding.severity == Severity::note ||
             kind_of(finding.code).edits_stay_local;
    });
    if (stays_local && !independent_ && input_.original().has_assumed_nodes())
      independent_.emplace(simulate::Baseline(input_.snapshot(objects_)));
    if (!stays_local || !independent_ || !independent_->knows(workload)) {
      if (!stays_local) independent_.reset();
      return cure_findings_of(input_, workload, as_written);
    }
    EditedObjects set_aside;
    const EditedInput part = input_.part([&](const Workload& other) {
      if (!independent_->can_leave_out(other, workload)) return true;
      set_aside.insert(objects_.extract(other.full_name()));
      return false;
    });
    cure_findings_of(part, workload, as_written);
    objects_.merge(set_aside);
  }

  // Cures the workload's findings one by one, causes first, and records those that remain. `as_written` has
  // the findings of the unedited input.
  void cure_findings_of(const EditedInput& input, const std::string& workload,
                        const std::vector<Finding>& as_written) {
    // Each round removes a finding, but a fix may bring a warning that another fix removes, so the rounds
    // need a limit.
    constexpr int kMostRounds = 32;
    std::vector<Unfixed> left;
    Assessments assessments(input, workload, options_.effort);
    for (int round = 0; round < kMostRounds; ++round) {
      Assessment& now =
          assessments.of(objects_, objects_.contains(workload) ? EditedInput::RolloutStage::afterwards
                                                               : EditedInput::RolloutStage::as_checked);
      std::vector<Finding> findings = now.findings();
      std::erase_if(findings, [](const Finding& finding) { return finding.severity == Severity::note; });
      absl::c_stable_sort(
          findings, [](const Finding& a, const Finding& b) { return rank_of(a.code) < rank_of(b.code); });
      left.clear();
      const bool cured = absl::c_any_of(findings, [&](const Finding& finding) {
        std::string reason = cure(finding, now.context(), assessments);
        if (reason.empty()) return true;
        left.push_back({finding, std::move(reason)});
        return false;
      });
      if (is_interrupted()) return;
      if (!cured) break;
      left.clear();
    }
    for (const Finding& finding : as_written) {
      if (finding.workload != workload || finding.severity == Severity::note) continue;
      const auto same =
          absl::c_find_if(left, [&](const Unfixed& each) { return each.finding.code == finding.code; });
      if (same == left.end() && kind_of(finding.code).is_about_running_pods) {
        left.push_back({finding, "the rollout of the fix replaces its pods; check again afterwards"});
        continue;
      }
      if (same == left.end()) credit(workload, finding.code);
      // An edited object is read back from JSON, so only the original finding has the line in the user's
      // file.
      if (same != left.end() && objects_.contains(workload)) same->finding.source = finding.source;
    }
    absl::c_move(left, std::back_inserter(result.unfixed));
  }

  // Records the workload's errors and warnings that no fix is known to cure. Those that the pass before could
  // not fix, which are in `earlier`, keep their reasons.
  void leave_unfixed(const std::string& workload, const std::vector<Finding>& findings,
                     const std::vector<Unfixed>& earlier) {
    std::set<std::string_view> settled;
    for (const Unfixed& each : earlier) {
      if (each.finding.workload == workload) settled.insert(result.unfixed.emplace_back(each).finding.code);
    }
    for (const Fix& fix : result.fixes) {
      if (fix.workload == workload) settled.insert(fix.codes.begin(), fix.codes.end());
    }
    for (const Finding& finding : findings) {
      if (finding.workload == workload && finding.severity != Severity::note &&
          !settled.contains(finding.code))
        result.unfixed.push_back({finding, kInterrupted});
    }
  }

  // Returns whether the finding goes once another workload's fix is rolled out, and if so notes that in the
  // fix. Until that workload's running pods are replaced, they keep their old rule.
  bool goes_with_another_rollout(const Finding& finding) {
    for (Fix& fix : result.fixes) {
      if (!kind_of(finding.code).may_come_from_others || fix.workload == finding.workload ||
          absl::c_none_of(fix.codes, [](const std::string& code) { return kind_of(code).fix_frees_others; }))
        continue;
      const Snapshot snapshot =
          input_.snapshot(objects_, fix.workload, EditedInput::RolloutStage::afterwards);
      CheckContext context(snapshot, options_.effort,
                           [&](const std::string& each) { return each == finding.workload; });
      if (absl::c_any_of(check(context).findings,
                         [&](const Finding& left) { return left.code == finding.code; }))
        continue;
      fix.steps.push_back(fmt::format("once that is rolled out, {} can run", finding.workload));
      return true;
    }
    return false;
  }

  // Lists the code under the workload's first fix, unless one of its fixes has it already. A fix for one
  // finding often removes another.
  void credit(const std::string& workload, std::string_view code) {
    const auto is_its = [&](const Fix& fix) { return fix.workload == workload; };
    const auto has_it = [&](const Fix& fix) { return is_its(fix) && absl::c_linear_search(fix.codes, code); };
    if (const auto fix = absl::c_find_if(result.fixes, is_its);
        fix != result.fixes.end() && absl::c_none_of(result.fixes, has_it))
      fix->codes.emplace_back(code);
  }

  // Tries to cure the finding. Returns an empty string on success, and otherwise the reason for the failure.
  std::string cure(const Finding& finding, const CheckContext& context, Assessments& assessments) {
    const std::vector<Edit>& edits = finding.edits;
    const PodTemplateRef* pod_template = context.template_of(finding.workload);
    const std::vector<Edit> companions = pod_template != nullptr && finding.budgets.empty()
                                             ? companions_for(*pod_template)
                                             : std::vector<Edit>{};
    if (candidates(edits, {}).empty()) return why_no_edit(finding);
    return try_edits(assessments, finding.code, edits, companions);
  }

  const Json* current(const std::string& object) {
    const auto edited = objects_.find(object);
    return edited != objects_.end() ? &edited->second : input_.object(object);
  }

  // Returns each edit combined with each subset of the companions, with the fewest edits first. It leaves out
  // a combination in which some edit changes nothing, or whose result equals an earlier one.
  std::vector<Candidate> candidates(const std::vector<Edit>& edits, const std::vector<Edit>& companions) {
    std::vector<Candidate> all;
    for (unsigned choice = 0; choice < 1U << companions.size(); ++choice) {
      for (const Edit& edit : edits) {
        const Json* object = current(edit.object);
        if (object == nullptr) continue;
        Candidate candidate{{&edit}, *object};
        for (std::size_t index = 0; index < companions.size(); ++index) {
          if ((choice >> index & 1U) != 0) candidate.edits.push_back(&companions[index]);
        }
        const bool each_counts = absl::c_all_of(candidate.edits, [&](const Edit* each) {
          const Json before = candidate.after;
          each->apply(candidate.after);
          return !manifest::same_json(before, candidate.after);
        });
        if (each_counts && absl::c_none_of(all, [&](const Candidate& other) {
              return manifest::same_json(other.after, candidate.after);
            }))
          all.push_back(std::move(candidate));
      }
    }
    absl::c_stable_sort(
        all, [](const Candidate& a, const Candidate& b) { return a.edits.size() < b.edits.size(); });
    return all;
  }

  // Adopts the first valid candidate that makes nothing worse or, failing that, the valid one with the fewest
  // regressions. If there are candidates and none is valid, returns the reason; otherwise returns "".
  std::string try_edits(Assessments& assessments, std::string_view code, const std::vector<Edit>& edits,
                        const std::vector<Edit>& companions) {
    FixValidator validator(assessments, objects_, code);
    std::vector<Candidate> all = candidates(edits, companions);
    Candidate* best = nullptr;
    for (Candidate& candidate : all) {
      EditedObjects objects = objects_;
      objects[candidate.object()] = candidate.after;
      candidate.validation = validator.validate(objects);
      // A validation that was cut short may have missed an objection.
      if (is_interrupted()) return kInterrupted;
      if (!candidate.validation.objection.empty()) {
        assessments.forget(objects);
        continue;
      }
      if (best == nullptr || candidate.validation.regressions.size() < best->validation.regressions.size())
        best = &candidate;
      if (best->validation.regressions.empty()) break;
    }
    if (best != nullptr) adopt(assessments.workload(), code, *best);
    if (best != nullptr || all.empty()) return "";
    const auto telling =
        absl::c_find_if(all, [](const Candidate& each) { return !each.validation.finding_stays; });
    const Candidate& shown = telling != all.end() ? *telling : all.front();
    return fmt::format("{} tried; with \"{}\", {}",
                       all.size() == 1 ? "1 edit was" : counted(all.size(), "edit") + " were",
                       shown.edits.front()->summary, shown.validation.objection);
  }

  void adopt(const std::string& workload, std::string_view code, const Candidate& candidate) {
    const std::string& object = candidate.object();
    auto fix = absl::c_find_if(result.fixes, [&](const Fix& each) { return each.object == object; });
    if (fix == result.fixes.end())
      fix = result.fixes.insert(fix, {.workload = workload,
                                      .object = object,
                                      .source = input_.source_of(object),
                                      .before = *current(object)});
    if (!code.empty() && !absl::c_linear_search(fix->codes, code)) fix->codes.emplace_back(code);
    for (const Edit* edit : candidate.edits) {
      if (!absl::c_linear_search(fix->steps, edit->summary)) fix->steps.push_back(edit->summary);
      if (!edit->tradeoff.empty()) fix->tradeoffs.push_back(edit->tradeoff);
    }
    absl::c_copy(candidate.validation.regressions, std::back_inserter(fix->tradeoffs));
    if (!candidate.validation.caveat.empty()) fix->tradeoffs.push_back(candidate.validation.caveat);
    fix->after = objects_[object] = candidate.after;
  }

  EditedInput& input_;
  const FixOptions& options_;
  EditedObjects objects_;
  std::optional<IndependentWorkloads>
      independent_;  // made on first use, and again once it may be out of date
};

}  // namespace

std::string Fix::summary() const { return fmt::format("{}", fmt::join(steps, "; ")); }

Fixes find_fixes(const manifest::Loader& loader, EditedInput& input, const FixOptions& options) {
  Fixer fixer(input, options);
  if (options.goal == FixOptions::Goal::cure_findings) {
    fixer.cure_findings();
  } else if (options.goal == FixOptions::Goal::upgrade) {
    fixer.result = upgrade_fixes(input, options);
  } else {
    fixer.spread(options.goal == FixOptions::Goal::spread_strictly);
  }
  Fixes& result = fixer.result;
  std::map<std::string, EditedObjects> by_file;
  std::map<std::string, EditedObjects> added;
  for (const Fix& fix : result.fixes) {
    EditedObjects& edited = by_file[*fix.source.file];
    (fix.before.empty() ? added[*fix.source.file] : edited)[fix.object] = fix.after;
  }
  for (const auto& [file, objects] : by_file) {
    result.files[file] = manifest::rewrite(loader.texts().at(file), objects, loader.default_namespace());
    manifest::append_documents(result.files[file], added[file]);
  }
  for (Fix& fix : result.fixes) fix.blocker = result.files[*fix.source.file].blockers[fix.object];
  return std::move(result);
}

}  // namespace kubestow::advise
