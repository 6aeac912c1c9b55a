#pragma once

#include "advise/upgrade_remedies.h"
#include "report/json_document.h"
#include "report/page.h"

// What the output of `kubestow upgrade` has beside the verdicts.
namespace kubestow::report {

// Says how the group is upgraded, as in "EKS, 9 nodes, surge 6, 1 at a time".
std::string procedure_phrase(const simulate::Procedure& procedure);
// Says what holds nodes back, and gives the peaks and the moves, a sentence for each.
std::vector<Span> sentences_of(const simulate::UpgradeOutline& outline, const simulate::Baseline& baseline);
// Gives the change and what it achieves, without the workload's name.
std::string sentence_of(const advise::UpgradeRemedy& remedy);

// Adds the fields `peakNodes`, `groups` and `remedies`.
void add_upgrade_fields(Document& document, const simulate::Forecast& forecast,
                        const advise::UpgradeAdvice& advice, const simulate::Baseline& baseline);

}  // namespace kubestow::report
