// The `bin/kubestow` of the portable archive. It is linked statically, and starts the real program with the
// dynamic loader and the libraries in `lib/`. The environment is left as it is, so the programs that kubestow
// starts in turn, such as a kubeconfig's plugins, use the host's libraries.
#include <sys/auxv.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

// Returns the status that kubestow has for input that it cannot read.
int fail(const char* action, const char* path) {
  std::fprintf(
      stderr,
      "kubestow: cannot %s %s: %s\n"
      "Keep the archive's folder whole, and link to its bin/kubestow instead of copying that file.\n",
      action, path, std::strerror(errno));
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  // The kernel passes the path that was executed. Unlike /proc/self/exe, it is there in every root.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* executed = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  std::array<char, PATH_MAX> folder{};
  if (realpath(executed, folder.data()) == nullptr) return fail("find", executed);
  *std::strrchr(folder.data(), '/') = '\0';

  std::array<char, PATH_MAX + 32> loader{};
  std::array<char, PATH_MAX + 32> program{};
  std::snprintf(loader.data(), loader.size(), "%s/../lib/kubestow-loader", folder.data());
  std::snprintf(program.data(), program.size(), "%s/../lib/kubestow", folder.data());

  // The loader reads $ORIGIN as the program's folder. It would split a path that had a colon in it.
  const std::array<const char*, 7> start = {loader.data(), "--inhibit-cache", "--library-path", "$ORIGIN",
                                            "--argv0",     argv[0],           program.data()};
  auto** arguments = static_cast<char**>(alloca((start.size() + argc) * sizeof(char*)));
  std::memcpy(arguments, start.data(), sizeof(start));
  std::memcpy(arguments + start.size(), argv + 1, argc * sizeof(char*));  // This includes the final null.
  execv(loader.data(), arguments);
  return fail("start", loader.data());
}
