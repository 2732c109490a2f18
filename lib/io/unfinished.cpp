#include "io/unfinished.hpp"

#include <cstdio>
#include <cstdlib>

#include "runtime/runtime.hpp"
#include "system/task.hpp"

namespace fundal::io {
namespace {

struct Notes {
  std::mutex mutex;
  std::vector<std::weak_ptr<Unfinished>> files;
};

// Never destroyed, since it is needed as the program ends.
Notes& notes() {
  static auto* const instance = new Notes;
  return *instance;
}

std::vector<std::shared_ptr<Unfinished>> unfinished_files() {
  const std::scoped_lock lock(notes().mutex);
  std::vector<std::shared_ptr<Unfinished>> files;
  for (const auto& note : notes().files) {
    if (auto file = note.lock()) files.push_back(std::move(file));
  }
  return files;
}

void finish_all(int exit_status, void* /*context*/) {
  if (started_runtime() == nullptr) return;  // in a forked child, they are the parent's
  bool is_any_lost = false;
  for (const auto& file : unfinished_files()) {
    try {
      file->at_exit();
    } catch (...) {
      static_cast<void>(std::fprintf(stderr, "FUNDAL error: as the program ends, %s\n", current_failure().detail));
      is_any_lost = true;
    }
  }
  // glibc goes on with the remaining handlers, which flush the program's output, and ends with the new status.
  if (is_any_lost && exit_status == EXIT_SUCCESS) std::exit(EXIT_FAILURE);  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace

std::shared_ptr<Unfinished> note_unfinished(Unfinished file) {
  // After the GPU runtime's handlers were registered, and so before they run.
  static const int registered = on_exit(finish_all, nullptr);
  static_cast<void>(registered);

  auto note = std::make_shared<Unfinished>(std::move(file));
  const std::scoped_lock lock(notes().mutex);
  std::erase_if(notes().files, [](const auto& earlier) { return earlier.expired(); });
  notes().files.push_back(note);
  return note;
}

void wait_for_unfinished(const Path& target) {
  const auto has_target = [&](const auto& file) { return file->target == target; };
  if (std::ranges::any_of(unfinished_files(), has_target)) Task([] {}).wait();
}

}  // namespace fundal::io
