#include <absl/algorithm/container.h>
#include <fmt/format.h>

#include <set>

#include "report/sentences.h"
#include "report/text.h"
#include "report/trace_text.h"
#include "report/upgrade.h"

namespace kubestow::report {
namespace {

Tone tone_of(simulate::Holds holds) {
  return holds == simulate::Holds::always  ? Tone::good
         : holds == simulate::Holds::never ? Tone::bad
                                           : Tone::caution;
}

// A run of consecutive verdicts. A row of the table has those of one workload at one size.
using Row = std::span<const simulate::Verdict>;

// Splits the verdicts into runs of consecutive ones with equal keys.
template <typename Key>
std::vector<Row> split_by(Row verdicts, Key key) {
  std::vector<Row> rows;
  for (std::size_t first = 0, last = 0; first < verdicts.size(); first = last) {
    while (last < verdicts.size() && key(verdicts[last]) == key(verdicts[first])) ++last;
    rows.push_back(verdicts.subspan(first, last - first));
  }
  return rows;
}

// An answer with more rows than this is cut down to one screen, unless the user asks for all of it.
constexpr std::size_t kMostRows = 10;

// The share of the typical runs in which the property held. A proof stands for all of them.
double share_held(const simulate::Verdict& verdict) {
  if (verdict.runs.total > 0) return static_cast<double>(verdict.runs.held) / verdict.runs.total;
  return verdict.holds == simulate::Holds::never ? 0 : 1;
}

// Orders verdicts from the most urgent: the certain failures, and then the others by their odds.
auto urgency_of(const simulate::Verdict& verdict) {
  return std::tuple(verdict.holds == simulate::Holds::always, verdict.holds != simulate::Holds::never,
                    share_held(verdict), verdict.property == simulate::Property::keeps_spread,
                    verdict.holds != simulate::Holds::sometimes);
}

const simulate::Verdict& most_urgent_of(Row row) {
  return *absl::c_min_element(row, [](const simulate::Verdict& a, const simulate::Verdict& b) {
    return urgency_of(a) < urgency_of(b);
  });
}

std::string holds_with_odds(const simulate::Verdict& verdict) {
  const std::string holds(name_of(verdict.holds));
  return verdict.runs.total == 0 ? holds
                                 : fmt::format("{}, held in {} of {}", holds, verdict.runs.held,
                                               counted(verdict.runs.total, "run"));
}

bool is_at_hpa_size(const simulate::Verdict& verdict) {
  return verdict.size == simulate::Size::min || verdict.size == simulate::Size::max;
}

std::string size_label(const simulate::Verdict& verdict) {
  return is_at_hpa_size(verdict) ? fmt::format(" at HPA {}", name_of(verdict.size)) : "";
}

std::string subject_of(const simulate::Verdict& verdict) {
  return fmt::format("{} ({}{})", verdict.workload, counted(verdict.replicas, "replica"),
                     size_label(verdict));
}

// Writes one forecast. In HTML, each scenario has only its summary, and every verdict follows in one list.
class ForecastWriter {
 public:
  ForecastWriter(Page& page, const simulate::Forecast& forecast)
      : forecast_(forecast),
        page_(page),
        is_brief_((page.is_html() || !page.shows_everything()) &&
                  rows_of(forecast.verdicts).size() > kMostRows) {}

  void write(std::string_view title) {
    page_.headline({so_far(headline_of(forecast_))});
    const std::vector<Row> scenarios = scenarios_of(forecast_);
    for (const Row& scenario : scenarios) {
      write_first_hang(scenario, "The drain");
      page_.heading(titles_[scenario[0].scenario] = fmt::format(fmt::runtime(title), scenario[0].scenario));
      write_scenario(scenario, std::max<std::size_t>(kMostRows / scenarios.size(), 3));
    }
    write_autoscaling_hint();
    finish();
  }

  void write(const advise::UpgradeAdvice& advice, const simulate::Baseline& baseline) {
    page_.headline({so_far(headline_of(forecast_))});
    const std::vector<Row> scenarios = scenarios_of(forecast_);
    for (const Row& scenario : scenarios)
      write_first_hang(scenario, titles_[scenario[0].scenario] = "The upgrade of " + scenario[0].scenario);
    page_.section("Changes that are shown to work", advice.remedies, "change", 1,
                  [](const advise::UpgradeRemedy& remedy) {
                    return Line{{remedy.workload}, {sentence_of(remedy)}};
                  });
    for (const simulate::UpgradeOutline& outline : forecast_.upgrades) {
      const std::string& group = outline.procedure->group.name;
      page_.heading(fmt::format("{} ({}) finishes: {}", group, procedure_phrase(*outline.procedure),
                                name_of(outline.finishes)));
      for (const Span& sentence : sentences_of(outline, baseline)) page_.line({{"  "}, sentence});
      const auto scenario = absl::c_find_if(scenarios, [&](Row each) { return each[0].scenario == group; });
      if (scenario != scenarios.end())
        write_scenario(*scenario, std::max<std::size_t>(kMostRows / scenarios.size(), 3));
    }
    if (advice.untried > 0) {
      page_.line({});
      page_.line(
          {{fmt::format("No change was tried for {} more with a bad verdict; name one with --workload.",
                        advice.untried),
            Tone::faint}});
    }
    finish();
  }

 private:
  void finish() {
    if (page_.is_html()) {
      write_every_verdict();
    } else if (is_brief_) {
      page_.line({});
      page_.line({{"For the runs that go wrong, name a workload, or add --full.", Tone::faint}});
    }
  }

  void write_every_verdict() {
    std::vector<const simulate::Verdict*> verdicts;
    verdicts.reserve(forecast_.verdicts.size());
    for (const simulate::Verdict& verdict : forecast_.verdicts) verdicts.push_back(&verdict);
    absl::c_stable_sort(verdicts, [](const auto* a, const auto* b) {
      return std::pair(b->holds, urgency_of(*a)) < std::pair(a->holds, urgency_of(*b));
    });
    page_.topic("Verdicts");
    for (const simulate::Verdict* verdict : verdicts) {
      page_.entry({{"verdict", std::string(name_of(verdict->holds))},
                   {"property", std::string(name_of(verdict->property))},
                   {"scenario", verdict->scenario}},
                  verdict);
      write_verdict(*verdict);
    }
  }

  // An entry of the HTML list stands apart from its scenario's table, so it repeats what the table says.
  void write_verdict(const simulate::Verdict& verdict) {
    page_.line({{subject_of(verdict), Tone::strong},
                {fmt::format(", {}: ", name_of(verdict.property))},
                {page_.is_html() ? holds_with_odds(verdict) : std::string(name_of(verdict.holds)),
                 tone_of(verdict.holds)}});
    if (page_.is_html()) {
      const std::string_view advice = advice_for(verdict);
      page_.line({{as_sentence(titles_.at(verdict.scenario)), Tone::faint},
                  {advice.empty() ? "" : fmt::format(" Advice: {}.", advice)}});
    }
    page_.line({{"  Basis: " + verdict.basis + ".", Tone::faint}});
    write_trace(page_, verdict);
    if (verdict.ends) write_ends(page_, *verdict.ends);
  }

  static std::vector<Row> scenarios_of(const simulate::Forecast& forecast) {
    return split_by(forecast.verdicts, [](const simulate::Verdict& verdict) { return verdict.scenario; });
  }

  static std::vector<Row> rows_of(Row verdicts) {
    return split_by(verdicts, [](const simulate::Verdict& verdict) {
      return std::tie(verdict.scenario, verdict.workload, verdict.replicas);
    });
  }

  void write_scenario(Row scenario, std::size_t most_rows) {
    std::vector<Row> rows = rows_of(scenario);
    const auto rank_of = [](Row row) {
      return std::tuple(is_at_hpa_size(row[0]), urgency_of(most_urgent_of(row)));
    };
    absl::c_stable_sort(rows, [&](Row a, Row b) { return rank_of(a) < rank_of(b); });
    is_brief_ ? write_summary(rows, most_rows) : write_table(rows);
    for (const simulate::Shortfall& shortfall : forecast_.shortfalls) {
      if (shortfall.scenario != scenario[0].scenario) continue;
      if (!is_brief_) page_.line({});
      page_.line({{"Capacity: ", Tone::strong}, {sentence_of(shortfall)}});
    }
    if (!is_brief_ && !page_.is_html()) write_details(rows);
  }

  void write_table(std::span<const Row> rows) {
    std::vector<simulate::Property> properties;
    for (const Row& row : rows) {
      for (const simulate::Verdict& verdict : row) {
        if (!absl::c_linear_search(properties, verdict.property)) properties.push_back(verdict.property);
      }
    }
    absl::c_sort(properties);
    std::vector<Line> lines = {{{"workload", Tone::header}, {"replicas", Tone::header}}};
    for (const simulate::Property property : properties)
      lines[0].push_back({std::string(name_of(property)), Tone::header});
    for (const Row& row : rows) {
      Line& line =
          lines.emplace_back(Line{{row[0].workload}, {std::to_string(row[0].replicas) + size_label(row[0])}});
      for (const simulate::Property property : properties) {
        const auto verdict =
            absl::c_find_if(row, [&](const simulate::Verdict& each) { return each.property == property; });
        line.push_back(verdict == row.end() ? Span{"-", Tone::faint}
                                            : Span{holds_with_odds(*verdict), tone_of(verdict->holds)});
      }
      if (is_brief_) line.push_back({std::string(advice_for(most_urgent_of(row)))});
    }
    page_.table(lines, properties.size() + (is_brief_ ? 2 : 1));
  }

  // An upgrade has too many properties for a column each.
  void write_worst_verdicts(std::span<const Row> rows) {
    std::vector<Line> lines;
    for (const Row& row : rows) {
      const simulate::Verdict& worst = most_urgent_of(row);
      lines.push_back({{worst.workload},
                       {std::string(name_of(worst.property))},
                       {holds_with_odds(worst), tone_of(worst.holds)},
                       {std::string(advice_for(worst))}});
    }
    page_.table(lines, 3);
  }

  // Lists the most urgent rows, and counts the others.
  void write_summary(const std::vector<Row>& rows, std::size_t most_rows) {
    std::vector<Row> listed;
    std::vector<std::string> certain;
    std::vector<std::string> possible;
    std::vector<std::string> singles;
    std::vector<std::string> unproved;
    std::vector<std::string> fine;
    std::vector<std::string> at_other_sizes;
    for (const Row& row : rows) {
      const simulate::Verdict& worst = most_urgent_of(row);
      if (is_at_hpa_size(worst)) {
        if (worst.holds != simulate::Holds::always &&
            (worst.holds > simulate::Holds::unknown || share_held(worst) < 1))
          at_other_sizes.push_back(worst.workload + size_label(worst));
      } else if (worst.holds == simulate::Holds::always) {
        fine.push_back(worst.workload);
      } else if (worst.replicas == 1 &&
                 (worst.property == simulate::Property::survives ||
                  worst.property == simulate::Property::stays_up) &&
                 absl::c_none_of(row, [](const simulate::Verdict& each) {
                   return !each.hangs_at.empty() && each.runs.held == 0;
                 })) {
        singles.push_back(worst.workload);
      } else if (worst.holds == simulate::Holds::unknown && worst.runs.total > 0 && share_held(worst) == 1) {
        unproved.push_back(worst.workload);
      } else if (listed.size() < most_rows) {
        listed.push_back(row);
      } else {
        (worst.holds == simulate::Holds::never ? certain : possible).push_back(worst.workload);
      }
    }
    if (!listed.empty()) forecast_.upgrades.empty() ? write_table(listed) : write_worst_verdicts(listed);
    std::vector<Line> counts;
    const auto count = [&](const std::vector<std::string>& names, const char* what, Tone tone) {
      if (!names.empty())
        counts.push_back({{fmt::format("{} {}", names.size(), what), tone},
                          {tone == Tone::good ? "" : ": " + some_of(names), Tone::faint}});
    };
    count(certain, "more certain to fail", Tone::bad);
    count(singles, "with a single replica, which goes down", Tone::bad);
    count(possible, "more that may fail", Tone::caution);
    count(at_other_sizes, "that can fail at a size of their HPA", Tone::caution);
    count(unproved, "not proved, but fine in every run", Tone::caution);
    count(fine, "fine", Tone::good);
    page_.table(counts, 0);
  }

  void write_first_hang(Row verdicts, const std::string& subject) {
    // A drain in turn takes the nodes in the order of their names.
    const auto rank_of = [](const simulate::Verdict& verdict) {
      return std::tuple(is_at_hpa_size(verdict), urgency_of(verdict), std::string_view(verdict.hangs_at));
    };
    std::vector<const simulate::Verdict*> hangs;
    for (const simulate::Verdict& verdict : verdicts) {
      if (!verdict.hangs_at.empty()) hangs.push_back(&verdict);
    }
    absl::c_stable_sort(hangs, [&](const auto* a, const auto* b) { return rank_of(*a) < rank_of(*b); });
    constexpr std::size_t kMostHangs = 3;
    for (const simulate::Verdict* hang :
         std::span(hangs).first(std::min(hangs.size(), is_brief_ ? kMostHangs : 1))) {
      if (hang != hangs.front() && (share_held(*hang) > 0 || is_at_hpa_size(*hang))) break;
      page_.line({{fmt::format("{} {} at {}, held by {}{}: ", subject,
                               hang->holds == simulate::Holds::never ? "hangs"
                               : share_held(*hang) == 0              ? "hung in every run"
                                                                     : "can hang",
                               hang->hangs_at, hang->workload, size_label(*hang)),
                   Tone::bad},
                  {hang->trace.back().message}});
    }
  }

  // A workload that fails for the same reason in several scenarios gets its trace in the first.
  void write_details(const std::vector<Row>& rows) {
    std::vector<const simulate::Verdict*> untold;
    for (const Row& row : rows) {
      for (const simulate::Verdict& verdict : row) {
        if (verdict.trace.empty() && !verdict.ends) {
          if (verdict.holds != simulate::Holds::always) untold.push_back(&verdict);
          continue;
        }
        const bool is_new = told_
                                .emplace(verdict.workload, verdict.replicas, verdict.property, verdict.holds,
                                         verdict.run_blocker)
                                .second;
        if (!is_new && !verdict.ends && !page_.shows_everything()) continue;
        page_.line({});
        write_verdict(verdict);
      }
    }
    page_.section("Without a trace", untold, "verdict", 2, [](const simulate::Verdict* verdict) {
      return Line{
          {subject_of(*verdict)}, {std::string(name_of(verdict->property))}, {verdict->basis, Tone::faint}};
    });
  }

  void write_autoscaling_hint() {
    const auto lacking = absl::c_count_if(forecast_.verdicts, [](const simulate::Verdict& verdict) {
      return !verdict.blockers.empty() && (verdict.run_blocker == simulate::RunBlocker::no_node ||
                                           verdict.run_blocker == simulate::RunBlocker::budget);
    });
    if (forecast_.unused_autoscaling.empty() || lacking == 0) return;
    page_.line({});
    page_.line(
        {{fmt::format("No node is added here, though {} can grow. --autoscale may change the {} whose bad "
                      "run leaves a pod pending.",
                      some_of(forecast_.unused_autoscaling), counted(lacking, "verdict"))}});
  }

  const simulate::Forecast& forecast_;
  Page& page_;
  bool is_brief_;
  std::map<std::string, std::string> titles_;  // by scenario
  std::set<std::tuple<std::string, int, simulate::Property, simulate::Holds, simulate::RunBlocker>> told_;
};

}  // namespace

void write_forecast(Page& page, const simulate::Forecast& forecast, std::string_view title) {
  ForecastWriter(page, forecast).write(title);
}

void write_upgrade(Page& page, const simulate::Forecast& forecast, const advise::UpgradeAdvice& advice,
                   const simulate::Baseline& baseline) {
  ForecastWriter(page, forecast).write(advice, baseline);
}

std::string forecast_as_text(const simulate::Forecast& forecast, std::string_view title, PageStyle style) {
  Page page(style);
  write_forecast(page, forecast, title);
  return std::move(page).text();
}

std::string upgrade_as_text(const simulate::Forecast& forecast, const advise::UpgradeAdvice& advice,
                            const simulate::Baseline& baseline, PageStyle style) {
  Page page(style);
  write_upgrade(page, forecast, advice, baseline);
  return std::move(page).text();
}

}  // namespace kubestow::report
