#pragma once

#include <string>
#include <vector>

namespace kubestow {

inline constexpr const char* kStandardInputPath = "-";

inline std::string source_name(const std::string& path) {
  return path == kStandardInputPath ? "<stdin>" : path;
}

// The path itself, or for a folder its .yaml, .yml and .json files, recursively and by name.
std::vector<std::string> manifest_files(const std::string& path);

// The bytes of a file, or of standard input. Throws InputError.
std::string read_file(const std::string& path);

// In one step, so that a failure leaves the file as it was. Keeps its permissions, and follows a link.
// Throws InputError, also if the file no longer holds `before`.
void replace_file(const std::string& path, const std::string& before, const std::string& after);

}  // namespace kubestow
