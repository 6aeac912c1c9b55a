#pragma once

#include <map>
#include <string>
#include <vector>

#include "manifest/object_json.h"

namespace kubestow::manifest {

// Whole lines that give way to others. Lines count from 1.
struct Hunk {
  std::size_t old_line = 0;
  std::size_t new_line = 0;
  std::vector<std::string> removed;
  std::vector<std::string> added;
};

struct Rewrite {
  std::string text;
  std::vector<Hunk> hunks;
  std::map<std::string, std::string> blockers;  // the objects that are left as they were, and why
};

// Changes as little of a file's text as makes these objects, by Kind/namespace/name, read as given. The
// result has been read again: they do, and every other object reads as before.
Rewrite rewrite(const std::string& text, const std::map<std::string, Json>& objects,
                const std::string& default_namespace);

}  // namespace kubestow::manifest
