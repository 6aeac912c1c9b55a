#pragma once

#include "advise/diff.h"
#include "report/findings.h"
#include "report/input_summary.h"

// The output formats of `kubestow diff`.
namespace kubestow::report {

// The input files of the two sides of a change.
struct ComparedTexts {
  const SourceTexts& before;
  const SourceTexts& after;
};

// Writes what the terminal and the HTML report both show.
void write_difference(Page& page, const advise::Difference& difference, ComparedTexts texts);
std::string difference_as_text(const advise::Difference& difference, ComparedTexts texts, PageStyle style);
std::string difference_as_json(const advise::Difference& difference, ComparedTexts texts,
                               const InputSummary& input);
std::string difference_as_markdown(const advise::Difference& difference, ComparedTexts texts,
                                   const InputSummary& input, PageStyle style);
// Returns GitHub Actions workflow commands for the new findings, and for more pending pods.
std::string difference_as_annotations(const advise::Difference& difference, ComparedTexts texts);

// Sums the change up in one or two sentences.
Span headline_of(const advise::Difference& difference);
// Says what was asked of the workload, such as "recovers from the loss of zone-a".
std::string question_of(const advise::ChangedVerdict& change);
// Returns a name, the value before and the value after for each of the totals that differ.
std::vector<std::array<std::string, 3>> changed_totals(const advise::Difference& difference);

}  // namespace kubestow::report
