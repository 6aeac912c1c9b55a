#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

namespace kubestow::manifest {

inline constexpr const char* kStandardInputPath = "-";

inline std::string source_name(const std::string& path) {
  return path == kStandardInputPath ? "<stdin>" : path;
}

// The path itself, or for a folder its .yaml, .yml and .json files, recursively and by name.
std::vector<std::string> manifest_files(const std::string& path);

// A file or standard input, piece by piece. All its methods throw InputError.
class InputFile {
 public:
  explicit InputFile(std::string path);

  // Empty at the end. Valid until the next call.
  std::string_view next();
  std::string rest_after(std::string_view start);

 private:
  [[noreturn]] void fail(const std::string& cause) const;
  void check_size(std::size_t size) const;

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened_;
  std::size_t size_ = 0;  // if it is known
  std::size_t bytes_read_ = 0;
  std::vector<char> buffer_ = std::vector<char>(1 << 16);
};

// All of it at once.
std::string read_file(const std::string& path);

// In one step, so that a failure leaves the file as it was. Keeps its permissions, and follows a link.
// Throws InputError, also if the file no longer holds `before`.
void replace_file(const std::string& path, const std::string& before, const std::string& after);

}  // namespace kubestow::manifest
