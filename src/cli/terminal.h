#pragma once

#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <string>
#include <thread>

namespace kubestow::cli {

// Only on a terminal, and not if NO_COLOR is set.
bool wants_colour(std::FILE* stream);

// Throws std::system_error if the text cannot be written whole.
void write_output(const std::string& text);
void write_diagnostic(const std::string& label, const std::string& text);

// A bar on standard error, if that is a terminal and the work lasts long enough to need one.
class ProgressBar {
 public:
  explicit ProgressBar(int stages);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void begin_stage(const char* name);
  // How much of the stage is done, from 0 to 1. Any thread may call it.
  void report(double done);
  // Removes the bar for good.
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
