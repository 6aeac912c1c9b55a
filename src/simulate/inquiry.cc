#include "simulate/inquiry.h"

#include <absl/algorithm/container.h>
#include <fmt/format.h>
#include <tbb/parallel_for_each.h>

#include "simulate/relaxation.h"

namespace kubestow::simulate {
namespace {

constexpr int kFirstSamples = 3;
constexpr int kMostSamples = 64;
// Parts of the budget.
constexpr int kPerRelaxedSearch = 4;
constexpr int kForSamples = 32;
constexpr int kForShortening = 8;

class Inquirer {
 public:
  Inquirer(Stage& stage, const std::vector<Question>& questions, const Effort& effort)
      : stage_(stage),
        effort_(effort),
        outline_(stage),
        threat_(outline_.threat()),
        for_samples_{effort.budget / kForSamples} {
    for (const Question& question : questions)
      files_.push_back({{question}, argue(stage, outline_, threat_, question)});
  }

  std::vector<Answer> run() {
    take_samples(kFirstSamples);
    Relaxation relaxation(stage_, outline_, {effort_.budget / kPerRelaxedSearch});
    // An outage has a question for each workload, but only a scenario for each zone to share among threads.
    tbb::parallel_for_each(files_, [&](File& file) {
      if (!file.is_settled() && may_relax(file)) file.proof = relaxation.prove(file.real());
    });
    take_samples(kMostSamples);
    search_exactly();
    std::vector<Answer> answers;
    for (File& file : files_) {
      if (effort_.lists_ends && !file.ends && may_relax(file)) file.ends = relaxation.ends(file.question);
      answers.push_back(answer(file));
    }
    return answers;
  }

 private:
  // The evidence on one question.
  struct File {
    Question question;
    std::optional<Proof> proof;
    int good_samples = 0;
    int bad_samples = 0;
    bool good = false;
    std::shared_ptr<const Run> bad_run;
    bool is_shortest = false;
    std::optional<std::set<Census>> ends;

    [[nodiscard]] bool is_settled() const { return proof || (good && bad_run); }
    [[nodiscard]] bool wants_a_run() const {
      return !is_settled() || (proof && proof->holds != Holds::always && !bad_run);
    }
    [[nodiscard]] Sighting real() const { return {question, good, bad_run != nullptr}; }
  };

  [[nodiscard]] bool may_relax(const File& file) const {
    return !threat_ && stage_.cast().part_of(*file.question.team) != nullptr;
  }

  // Nobody asks about the spread of a rollout that never completes.
  void drop_moot_questions() {
    if (stage_.cast().situation.event != Event::rollout || files_.size() < 2) return;
    if (files_[0].proof && files_[0].proof->holds == Holds::never)
      files_[1].proof = {Holds::always, "it never completes"};
  }

  void take_samples(int most) {
    drop_moot_questions();
    // The first is taken whatever it costs, since a `never` needs its trace.
    for (; samples_ < most && (samples_ == 0 || !for_samples_.is_spent()) &&
           absl::c_any_of(files_, std::mem_fn(&File::wants_a_run));
         ++samples_) {
      Sample taken = sample(
          stage_, samples_ == 0 ? 0 : effort_.seed * kMostSamples + static_cast<std::uint64_t>(samples_),
          for_samples_);
      const auto run = std::make_shared<const Run>(std::move(taken.run));
      for (File& file : files_) {
        if (file.proof && file.proof->holds == Holds::always) continue;
        const Fate outcome = judge(stage_, taken.end, file.question);
        file.good_samples += outcome == Fate::good ? 1 : 0;
        file.good = file.good || outcome == Fate::good;
        if (outcome != Fate::bad) continue;
        ++file.bad_samples;
        if (!file.bad_run || run->size() < file.bad_run->size()) file.bad_run = run;
      }
    }
  }

  // Teams that move side by side multiply the states, which shows a hopeless search before it begins.
  [[nodiscard]] double fewest_states() const {
    const Cast& cast = stage_.cast();
    double states = 1;
    for (std::size_t part = 0; part < cast.parts.size(); ++part) {
      if (cast.parts[part].player.team->pods.empty()) states *= 1 + std::min(outline_.movers(part), 1);
    }
    return states;
  }

  void search_exactly() {
    std::vector<File*> asked;
    std::vector<Sighting> sightings;
    for (File& file : files_) {
      const bool shortens = effort_.shortens_traces && file.bad_run;
      if (!file.wants_a_run() && !shortens && !effort_.lists_ends) continue;
      asked.push_back(&file);
      // The search goes on until it has found a bad run of its own.
      sightings.push_back({file.question, file.good || file.proof.has_value()});
    }
    if (asked.empty() || fewest_states() > static_cast<double>(effort_.budget)) return;
    const bool only_shortens =
        !effort_.lists_ends && absl::c_none_of(files_, std::mem_fn(&File::wants_a_run));
    const Symmetry symmetry(stage_, {.measures_skew = stage_.cast().situation.event == Event::rollout,
                                     .preempts = threat_.has_value()});
    ExactSight sight(stage_);
    const Coverage result = search(stage_, symmetry, sight, {.lists_ends = effort_.lists_ends},
                                   {effort_.budget / (only_shortens ? kForShortening : 1)}, sightings);
    for (std::size_t index = 0; index < asked.size(); ++index) {
      File& file = *asked[index];
      Sighting& found = sightings[index];
      file.good = found.good;
      file.is_shortest = found.bad_run.has_value();
      if (found.bad_run) file.bad_run = std::make_shared<const Run>(std::move(*found.bad_run));
      if (!result.exhausted) continue;
      if (effort_.lists_ends) file.ends = std::move(found.ends);
      if (!file.is_settled())
        file.proof = {found.bad ? Holds::never : Holds::always,
                      fmt::format("a search of every state ({})", result.states)};
    }
  }

  [[nodiscard]] Answer answer(const File& file) const {
    Answer result{file.question, Holds::unknown, "", file.bad_run, file.is_shortest};
    if (file.ends) result.ends.emplace(file.ends->begin(), file.ends->end());
    if (file.proof) {
      result.holds = file.proof->holds;
      result.basis = file.proof->basis;
    } else if (file.is_settled()) {
      result.holds = Holds::sometimes;
      result.basis = "one run ends well and another badly";
    } else {
      result.basis = fmt::format(
          "no search within --budget covered every run; of {} sampled, {} ended well and {} badly", samples_,
          file.good_samples, file.bad_samples);
    }
    return result;
  }

  Stage& stage_;
  const Effort& effort_;
  Outline outline_;
  std::optional<std::int32_t> threat_;
  Budget for_samples_;
  int samples_ = 0;
  std::vector<File> files_;
};

}  // namespace

Inquiry inquire(const World& world, Situation situation, const std::vector<Question>& questions,
                const Effort& effort) {
  // Each round finds at least one more team that is preempted.
  constexpr int kMostRounds = 8;
  for (int round = 1;; ++round) {
    auto stage = std::make_unique<Stage>(world, situation);
    try {
      std::vector<Answer> answers = Inquirer(*stage, questions, effort).run();
      return {std::move(stage), std::move(answers)};
    } catch (const UncastVictims& victims) {
      if (round == kMostRounds || absl::c_linear_search(victims.teams, nullptr)) {
        Outline outline(*stage);
        const std::optional<std::int32_t> threat = outline.threat();
        Inquiry inquiry;
        for (const Question& question : questions) {
          Proof proof =
              argue(*stage, outline, threat, question)
                  .value_or(Proof{Holds::unknown, "its runs preempt more pods than can be followed"});
          inquiry.answers.push_back({question, proof.holds, std::move(proof.basis)});
        }
        inquiry.stage = std::move(stage);
        return inquiry;
      }
      // A long chain of victims is cut short by casting all that could be one.
      std::vector<const Team*> teams = victims.teams;
      if (round == kMostRounds - 1) {
        for (const Team& team : world.teams()) teams.push_back(&team);
      }
      for (const Team* team : teams) {
        if (absl::c_none_of(situation.players, [&](const Player& player) { return player.team == team; }))
          situation.players.push_back({team, team->set.wanted(), true});
      }
    }
  }
}

}  // namespace kubestow::simulate
