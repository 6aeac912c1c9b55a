#pragma once

#include <set>
#include <string>
#include <vector>

#include "manifest/loader.h"
#include "manifest/object_json.h"

namespace kubestow::manifest {

// Merges a partial object into a whole one, as a strategic merge patch does. Maps merge by key, and null
// removes a key. The lists of a pod spec that Kubernetes merges by a key do so here, and any other list is
// replaced. `$patch: delete` and `$patch: replace` are honoured. Throws InputError for another directive, or
// for a list item without its key.
void merge_patch(Json& object, const Json& patch);

// Merges each object of the patch files into the loaded object of its kind and name, and loads the result
// over it. A patch without a namespace is for the default one or, failing that, for the only object of that
// name. The loader must keep its texts. Returns the names of the patched objects, as Kind/namespace/name.
std::set<std::string> load_patches(Loader& loader, const std::vector<std::string>& paths);

}  // namespace kubestow::manifest
