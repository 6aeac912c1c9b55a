#include <mimalloc.h>
#include <sys/mman.h>
#include <tbb/global_control.h>

#include <csignal>
#include <exception>
#include <memory>
#include <new>

#include "cli/commands.h"
#include "cli/terminal.h"

#ifndef KUBESTOW_SANITIZED
// mimalloc's operator new would abort without a message when memory runs out, so this one throws instead. The
// memory is still freed by mimalloc's operator delete.
void* operator new(std::size_t size) {  // NOLINT(misc-new-delete-overloads,cert-dcl54-cpp)
  if (void* memory = mi_malloc(size)) return memory;
  throw std::bad_alloc();
}
#endif

namespace {

// Gives mimalloc an arena backed by transparent huge pages, since page faults take a quarter of the time for
// a large input. mimalloc's own option for this would also take the host's reserved huge pages, which kills a
// pod that has not requested any.
void prefer_huge_pages() {
#ifndef KUBESTOW_SANITIZED
  // Only address space is reserved. Once it is used up, mimalloc maps more memory by itself.
  constexpr std::size_t kBytes = std::size_t{8} << 30;
  constexpr std::size_t kAlignment = 64 << 20;
  std::size_t room = kBytes + kAlignment;
  void* start =
      mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED || madvise(start, room, MADV_HUGEPAGE) != 0) return;
  mi_manage_os_memory(std::align(kAlignment, kBytes, start, room), kBytes, true, false, true, -1);
#endif
}

}  // namespace

int main(int argc, char** argv) {
  using kubestow::cli::ExitStatus;
#ifdef __SANITIZE_THREAD__
  // Debian's oneTBB is not instrumented, so each task that it hands to another thread would look like a race.
  const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
#endif
  // Past `ulimit -f`, a write should fail as on a full disk, and leave no half-written file behind.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const auto parsed = kubestow::cli::parse_options(argc, argv);
    const auto* options = std::get_if<kubestow::cli::Options>(&parsed);
    // `run` does not use the arena, because a long-lived process must return memory to the system.
    if (options != nullptr && options->command != kubestow::cli::Command::run) prefer_huge_pages();
    return static_cast<int>(options != nullptr ? kubestow::cli::run_command(*options)
                                               : std::get<ExitStatus>(parsed));
  } catch (const kubestow::kube::RemoteError& error) {
    kubestow::cli::write_diagnostic("", error.what());
    return static_cast<int>(ExitStatus::remote_failure);
  } catch (const std::bad_alloc&) {
    kubestow::cli::write_diagnostic("", "out of memory");
  } catch (const std::exception& error) {
    kubestow::cli::write_diagnostic("", error.what());
  }
  return static_cast<int>(ExitStatus::bad_input);
}
