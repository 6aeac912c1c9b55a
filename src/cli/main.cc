#include <exception>
#include <new>

#include "cli/commands.h"
#include "cli/terminal.h"

int main(int argc, char** argv) {
  using kubestow::ExitStatus;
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
