#pragma once

#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <string>
#include <thread>

namespace kubestow::cli {

// Whether to use colour: the stream must be a terminal, and NO_COLOR must be unset or empty.
bool wants_colour(std::FILE* stream);

// Writes to standard output. Throws std::system_error if the text cannot be written whole.
void write_output(const std::string& text);
// Writes one line to standard error, beginning with a label such as "warning: ".
void write_diagnostic(const std::string& label, const std::string& text);

// A progress bar that a background thread draws on standard error. The bar appears only if standard error is
// a terminal and the work lasts long enough to need one.
class ProgressBar {
 public:
  explicit ProgressBar(int stages);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void begin_stage(const char* name);
  // Reports the fraction of the current stage that is done, from 0 to 1. Any thread may call this.
  void report(double done);
  // Erases the bar and stops drawing it. Call this before printing the result.
  void clear();

 private:
  void draw_until_cleared();

  int stages_;
  int stage_ = -1;
  double done_ = 0;
  const char* name_ = "";
  bool cleared_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::thread painter_;
};

}  // namespace kubestow::cli
