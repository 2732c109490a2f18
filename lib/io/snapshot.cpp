#include "io/snapshot.hpp"

#include <unistd.h>

#include <condition_variable>
#include <filesystem>
#include <fstream>

namespace fundal::io {
namespace {

// Nothing queued can touch a snapshot that is given back. Under this owner the pool reuses it with no wait for the
// device, and keeps it for the next file, since pinning costs more than ten downloads.
const Owner kOwner = Owner::exactly(nullptr);

struct Budget {
  std::mutex mutex;
  std::condition_variable freed;
  int64_t in_use = 0;
};

// Never destroyed, since files are finished while the program ends.
Budget& budget() {
  static auto* const instance = new Budget;
  return *instance;
}

int64_t available_on_node() {
  std::ifstream facts("/proc/meminfo");
  int64_t kibibytes = 0;
  for (std::string word; facts >> word;) {
    if (word == "MemAvailable:" && facts >> kibibytes) return kibibytes * KiB;
  }
  return sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

// A batch system or a container may allow the job less than the node has.
int64_t allowed_to_job() {
  int64_t least = INT64_MAX;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_version_1 = line.find(":memory:") != std::string::npos;
    if (!is_version_1 && !line.starts_with("0::")) continue;
    const char* const root = is_version_1 ? "/sys/fs/cgroup/memory" : "/sys/fs/cgroup";
    const char* const name = is_version_1 ? "memory.limit_in_bytes" : "memory.max";
    for (std::filesystem::path group = line.substr(line.find(':', line.find(':') + 1) + 1);;
         group = group.parent_path()) {
      if (int64_t limit = 0; std::ifstream(text("{}{}/{}", root, group.native(), name)) >> limit) {
        least = std::min(least, limit);
      }
      if (!group.has_relative_path()) break;
    }
  }
  return least;
}

}  // namespace

int64_t snapshot_limit(const Settings& settings, int ranks_on_node) {
  // Once, before our own snapshots count as used.
  static const int64_t free_bytes = std::min(available_on_node(), allowed_to_job());
  return settings.snapshot_memory.of(free_bytes / std::max(ranks_on_node, settings.local_ranks.value_or(1)));
}

Snapshot::Snapshot(Runtime& running, int device, const View& shape, fundal_type type, int64_t limit)
    : backend_(running.backend),
      array_{{{{Space::pinned, device}}, std::nullopt}, shape, type},
      pool_(running.pools.at(array_.place())) {
  const int64_t bytes = byte_count(shape);
  if (bytes == 0) return;
  Budget& all = budget();
  std::unique_lock lock(all.mutex);
  all.freed.wait(lock, [&] { return all.in_use == 0 || all.in_use + bytes <= limit; });
  if (!running.settings.pool) pool_.shrink();
  // The system may pin less than the limit allows.
  while ((block_ = pool_.take(bytes, kOwner)) == nullptr) {
    if (all.in_use == 0) {
      fail(FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, "a snapshot of {} not allocated: the host is out of memory",
           size_text(bytes));
    }
    all.freed.wait(lock);
  }
  all.in_use += bytes;
  array_.view.data = block_->address;
}

Snapshot::~Snapshot() {
  best_effort([&] { wait_until_filled(); });
  if (block_ == nullptr) return;
  best_effort([&] { pool_.give_back(block_, kOwner); });
  Budget& all = budget();
  const std::scoped_lock lock(all.mutex);
  all.in_use -= byte_count(array_.view);
  all.freed.notify_all();
}

void Snapshot::follow(Queue stream) {
  // An emulated stream's work is done by whoever waits for it, which should not be a thread that the program never
  // sees.
  if (!backend_.traits().is_real_gpu) return backend_.sync_stream(stream);
  filled_ = backend_.create_event(stream.device, FUNDAL_EVENT_BLOCKING_SYNC | FUNDAL_EVENT_NO_TIMING);
  backend_.record_event(filled_, stream);
}

void Snapshot::wait_until_filled() {
  if (filled_ == nullptr) return;
  const Cleanup destroy([&] { backend_.destroy_event(std::exchange(filled_, nullptr)); });
  backend_.sync_event(filled_);
}

}  // namespace fundal::io
