#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

namespace kubestow::manifest {

inline constexpr const char* kStandardInputPath = "-";

// Returns the name by which messages refer to the file at `path`.
inline std::string source_name(const std::string& path) {
  return path == kStandardInputPath ? "<stdin>" : path;
}

// Returns the .yaml, .yml and .json files under a folder, recursively and sorted by path. Any other path is
// returned as it is. Throws InputError if the folder cannot be read or has no such file.
std::vector<std::string> manifest_files(const std::string& path);

// A file, or standard input, that is read in chunks. All methods throw InputError on a read error, or if the
// input is past the size limit.
class InputFile {
 public:
  explicit InputFile(std::string path);

  // Returns the next chunk, which is valid until the next call. An empty chunk marks the end of the input.
  std::string_view next();
  // Returns `start`, a chunk that was already read, followed by the rest of the input.
  std::string rest_after(std::string_view start);

 private:
  [[noreturn]] void fail(const std::string& cause) const;
  void check_size(std::size_t size) const;

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened_;
  std::size_t size_ = 0;  // the file's size, or 0 if it is not known
  std::size_t bytes_read_ = 0;
  std::vector<char> buffer_ = std::vector<char>(1 << 16);
};

// Returns the whole content of a file, or of standard input for "-". Throws InputError.
std::string read_file(const std::string& path);

// The names and contents of some files.
using NamedTexts = std::vector<std::pair<std::string, std::string>>;
// Reads every file of manifest_files(path). Throws InputError.
NamedTexts read_files(const std::string& path);

// Replaces the file's content with `after` by an atomic rename, so that a failure leaves the file as it was.
// Keeps the file's permissions, and follows a symbolic link. Throws InputError on failure, or if the file no
// longer holds `before`.
void replace_file(const std::string& path, const std::string& before, const std::string& after);

}  // namespace kubestow::manifest
