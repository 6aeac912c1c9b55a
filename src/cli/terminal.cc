#include "cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include "kube/subprocess.h"
#include "report/page.h"

namespace kubestow::cli {
namespace {

bool is_terminal(std::FILE* stream) {
  return isatty(fileno(stream)) != 0 && kube::environment("TERM") != "dumb";
}

}  // namespace

bool wants_colour(std::FILE* stream) { return is_terminal(stream) && kube::environment("NO_COLOR").empty(); }

void write_output(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  }
}

void write_diagnostic(const std::string& label, const std::string& text) {
  report::Page page({.colour = wants_colour(stderr)});
  page.line({{label, report::Tone::caution}, {text}});
  // The result is ignored, since a failure to write to standard error cannot be reported anywhere.
  static_cast<void>(std::fputs(std::move(page).text().c_str(), stderr));
}

ProgressBar::ProgressBar(int stages) : stages_(stages) {
  if (is_terminal(stderr)) painter_ = std::thread([this] { draw_until_cleared(); });
}

void ProgressBar::begin_stage(const char* name) {
  const std::scoped_lock lock(mutex_);
  ++stage_;
  name_ = name;
  done_ = 0;
}

void ProgressBar::report(double done) {
  const std::scoped_lock lock(mutex_);
  done_ = std::max(done_, done);
}

void ProgressBar::clear() {
  if (!painter_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    cleared_ = true;
  }
  wake_.notify_one();
  painter_.join();
}

void ProgressBar::draw_until_cleared() {
  constexpr int kWidth = 24;
  constexpr std::chrono::milliseconds kInterval(250);
  std::unique_lock lock(mutex_);
  int ticks = 0;
  while (!wake_.wait_for(lock, kInterval, [this] { return cleared_; })) {
    const std::string done(static_cast<std::size_t>(kWidth * (std::max(stage_, 0) + done_) / stages_), '#');
    const std::chrono::duration<double> elapsed = ++ticks * kInterval;
    static_cast<void>(std::fputs(
        fmt::format("\r[{:-<{}}] {} {:.1f} s\x1b[K", done, kWidth, name_, elapsed.count()).c_str(), stderr));
  }
  if (ticks > 0) static_cast<void>(std::fputs("\r\x1b[K", stderr));
}

}  // namespace kubestow::cli
