#include <tbb/global_control.h>

#include <exception>
#include <new>

#include "cli/commands.h"
#include "cli/terminal.h"

int main(int argc, char** argv) {
  using kubestow::ExitStatus;
#ifdef __SANITIZE_THREAD__
  // Debian's oneTBB is not instrumented, so each task that it hands to another thread would look like a race.
  const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
#endif
  try {
    const auto parsed = kubestow::parse_options(argc, argv);
    const auto* options = std::get_if<kubestow::Options>(&parsed);
    return static_cast<int>(options != nullptr ? kubestow::run_command(*options)
                                               : std::get<ExitStatus>(parsed));
  } catch (const kubestow::RemoteError& error) {
    kubestow::write_diagnostic("", error.what());
    return static_cast<int>(ExitStatus::remote_failure);
  } catch (const std::bad_alloc&) {
    kubestow::write_diagnostic("", "out of memory");
  } catch (const std::exception& error) {
    kubestow::write_diagnostic("", error.what());
  }
  return static_cast<int>(ExitStatus::bad_input);
}
