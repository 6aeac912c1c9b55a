#pragma once

#include "cli/options.h"
#include "manifest/loader.h"

// The flags by which a user changes the input to ask "what if": --patch, --scale and --replace-nodes.
namespace kubestow::cli {

void add_what_if_options(CLI::App& command, Options& options);
void add_new_types_option(CLI::App& command, Options& options);

// Finishes the loader, which must keep its texts if there are patches, and returns the snapshot with the
// changes.
Snapshot finish_with_changes(manifest::Loader& loader, const Options& options);

}  // namespace kubestow::cli
