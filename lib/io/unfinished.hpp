// The files that are being written. If the program ends first, they are finished, or it fails with a message.
#pragma once

#include <functional>
#include <memory>

#include "io/descriptor.hpp"

namespace fundal::io {

// A file counts as unfinished while this lasts.
struct Unfinished {
  Path target;
  std::function<void()> at_exit;  // throws if the file is lost, and the program has not been told
};

std::shared_ptr<Unfinished> note_unfinished(Unfinished file);

// Waits for this process's part of any such file with that target, whichever handle it has.
void wait_for_unfinished(const Path& target);

}  // namespace fundal::io
