#pragma once

#include <map>
#include <string>
#include <vector>

#include "manifest/object_json.h"

namespace kubestow::manifest {

// One hunk of a diff, without context: whole lines that are removed, and the lines that replace them. Line
// numbers count from 1.
struct Hunk {
  std::size_t old_line = 0;
  std::size_t new_line = 0;
  std::vector<std::string> removed;
  std::vector<std::string> added;
};

// The result of editing a file: its new text, and the diff from the old text.
struct Rewrite {
  std::string text;
  std::vector<Hunk> hunks;
  // The objects that could not be edited, by Kind/namespace/name, each with the reason.
  std::map<std::string, std::string> blockers;
};

// Edits a file's text so that each object in `objects`, keyed by Kind/namespace/name, parses to the given
// JSON, and changes as little of the text as it can. The new text is parsed again to verify that the edited
// objects match and that all others are unchanged. An object that fails this check is left as it was, and is
// listed in `blockers`.
Rewrite rewrite(const std::string& text, const std::map<std::string, Json>& objects,
                const std::string& default_namespace);

// Adds each object to the end of the rewritten text, as a YAML document of its own. If the file then does not
// read as before with these objects after the others, as with JSON, they are listed in `blockers` instead.
void append_documents(Rewrite& rewritten, const std::map<std::string, Json>& objects);

}  // namespace kubestow::manifest
