#pragma once

namespace kubestow::cli {

// From now on, the first Ctrl-C sets model::interruption instead of ending the process. A second one ends it.
void finish_early_on_interrupt();
// If there was an interruption, ends the process by that signal, so that a shell or a script sees it.
void end_if_interrupted();

}  // namespace kubestow::cli
