#include "manifest/files.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "manifest/json_reader.h"
#include "model/limits.h"
#include "model/source.h"

namespace kubestow::manifest {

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

InputFile::InputFile(std::string path)
    : path_(std::move(path)),
      opened_(path_ == kStandardInputPath ? nullptr : std::fopen(path_.c_str(), "rb"), std::fclose) {
  if (!opened_ && path_ != kStandardInputPath) fail(std::strerror(errno));
  std::error_code no_size;
  if (const std::size_t size = fs::file_size(path_, no_size); !no_size) check_size(size_ = size);
}

void InputFile::fail(const std::string& cause) const {
  throw InputError(fmt::format("{}: {}", path_, cause));
}

void InputFile::check_size(std::size_t size) const {
  if (size > limit::kFileBytes) fail(fmt::format("larger than {} GiB; split it", limit::kFileBytes >> 30));
}

std::string_view InputFile::next() {
  std::FILE* file = opened_ ? opened_.get() : stdin;
  const std::size_t count = std::fread(buffer_.data(), 1, buffer_.size(), file);
  if (std::ferror(file) != 0) fail(std::strerror(errno));
  check_size(bytes_read_ += count);
  return {buffer_.data(), count};
}

std::string InputFile::rest_after(std::string_view start) {
  std::string text;
  text.reserve(size_ + kJsonPadding);
  for (text = start; !(start = next()).empty();) text += start;
  return text;
}

std::string read_file(const std::string& path) { return InputFile(path).rest_after(""); }

NamedTexts read_files(const std::string& path) {
  NamedTexts files;
  for (const std::string& file : manifest_files(path)) files.emplace_back(source_name(file), read_file(file));
  return files;
}

void replace_file(const std::string& path, const std::string& before, const std::string& after) {
  const auto fail = [&](const std::string& cause) {
    throw InputError(fmt::format("{} is left as it was: {}", path, cause));
  };
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) fail("it is not a regular file");
  if (::access(path.c_str(), W_OK) != 0) fail(std::strerror(errno));
  if (read_file(path) != before) fail("it has changed since it was read");
  const std::string target = fs::canonical(path);
  std::string temporary = target + ".XXXXXX";
  const int descriptor = mkstemp(temporary.data());
  if (descriptor < 0) fail(std::strerror(errno));
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(fdopen(descriptor, "wb"), std::fclose);
  // Only root can give a file to another user. EPERM is ignored, as no other user could have kept the owner.
  const bool written = file && (fchown(descriptor, status.st_uid, status.st_gid) == 0 || errno == EPERM) &&
                       fchmod(descriptor, status.st_mode) == 0 &&
                       std::fwrite(after.data(), 1, after.size(), file.get()) == after.size() &&
                       std::fflush(file.get()) == 0 && fsync(descriptor) == 0;
  if (written && std::rename(temporary.c_str(), target.c_str()) == 0) return;
  const std::string cause = std::strerror(errno);
  unlink(temporary.c_str());
  fail(cause);
}

}  // namespace kubestow::manifest
