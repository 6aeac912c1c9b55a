#include "manifest/files.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "manifest/json_reader.h"
#include "model/limits.h"
#include "model/source.h"

namespace kubestow {

namespace fs = std::filesystem;

std::vector<std::string> manifest_files(const std::string& path) {
  std::error_code ignored;
  if (path == kStandardInputPath || !fs::is_directory(path, ignored)) return {path};
  std::vector<fs::path> files;
  try {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      const fs::path extension = entry.path().extension();
      if ((extension == ".yaml" || extension == ".yml" || extension == ".json") && !entry.is_directory()) {
        files.push_back(entry.path().lexically_normal());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("{}: {}", path, error.code().message()));
  }
  if (files.empty()) throw InputError(fmt::format("{}: the folder has no .yaml, .yml or .json file", path));
  std::sort(files.begin(), files.end());
  return {files.begin(), files.end()};
}

std::string read_file(const std::string& path) {
  const auto fail = [&](const std::string& cause) { throw InputError(fmt::format("{}: {}", path, cause)); };
  const auto check_size = [&](std::size_t size) {
    if (size > limit::kFileBytes) fail(fmt::format("larger than {} GiB; split it", limit::kFileBytes >> 30));
  };
  const bool piped = path == kStandardInputPath;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened(
      piped ? nullptr : std::fopen(path.c_str(), "rb"), std::fclose);
  std::FILE* file = piped ? stdin : opened.get();
  if (file == nullptr) fail(std::strerror(errno));

  std::string text;
  std::error_code no_size;
  if (const std::size_t size = fs::file_size(path, no_size); !no_size) {
    check_size(size);
    text.reserve(size + kJsonPadding);
  }
  std::array<char, 1 << 16> buffer{};
  while (const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file)) {
    check_size(text.size() + count);
    text.append(buffer.data(), count);
  }
  if (std::ferror(file) != 0) fail(std::strerror(errno));
  return text;
}

}  // namespace kubestow
