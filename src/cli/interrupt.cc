#include "cli/interrupt.h"

#include <csignal>

#include "model/interruption.h"

namespace kubestow::cli {

void finish_early_on_interrupt() {
  struct sigaction action {};
  // A shell makes a background job ignore the signal, and that should stay so.
  if (sigaction(SIGINT, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) return;
  action.sa_handler = [](int /*signal*/) { interruption = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
}

void end_if_interrupted() {
  if (is_interrupted()) static_cast<void>(std::raise(SIGINT));
}

}  // namespace kubestow::cli
