#include "io/draft.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <chrono>
#include <random>

#include "base/cleanup.hpp"
#include "base/text.hpp"
#include "io/format.hpp"

namespace fundal::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = ".fundal-";
constexpr std::string_view kDraft = ".partial";
constexpr std::string_view kTokens = ".writers";
constexpr int kMostLinks = 40;

// Some clusters keep locks within a node, so a draft from another must also have lain untouched for this long.
constexpr std::chrono::hours kQuietTime{1};

std::string mark_of(std::string_view words) { return text("-{:016x}-", checksum_of(std::as_bytes(std::span(words)))); }

std::string mark_of_node() {
  utsname names{};
  uname(&names);
  return mark_of(names.nodename);
}

// Of fixed length, so that it fits wherever the target's name does.
std::string new_name(const Path& target) {
  std::random_device random;
  return text("{}for{}on{}{:08x}{:08x}{}", kPrefix, mark_of(target.filename().native()), mark_of_node(), random(),
              random(), kDraft);
}

// Writers hold shared locks, which the system drops when they die.
void remove_if_dead(const Path& draft, const Path& target) {
  const std::string name = draft.filename();
  const bool is_superseded = name.find(mark_of(target.filename().native())) != std::string::npos;
  const bool is_local = name.find(mark_of_node()) != std::string::npos;
  const bool is_quiet = fs::file_time_type::clock::now() - fs::last_write_time(draft) > kQuietTime;

  const Descriptor file = Descriptor::open(draft, O_RDWR | O_NOFOLLOW | O_NONBLOCK, "open a leftover");
  const bool is_unlocked = flock(file.number(), LOCK_EX | LOCK_NB) == 0;
  if (!is_unlocked && errno == EWOULDBLOCK) return;
  if (is_superseded || is_quiet || (is_local && is_unlocked)) fs::remove(draft);
}

void remove_tokens(const Path& folder) {
  if (fs::is_symlink(folder)) return;
  for (const fs::directory_entry& token : fs::directory_iterator(folder)) unlink(token.path().c_str());
  rmdir(folder.c_str());
}

// NFS caches whole pages, so nodes that share one would undo each other's writes.
void bypass_cache_on_nfs(const Descriptor& file) {
  struct statfs system{};
  if (fstatfs(file.number(), &system) != 0 || system.f_type != NFS_SUPER_MAGIC) return;
  check_system(fcntl(file.number(), F_SETFL, O_DIRECT), "bypass the cache of NFS");
}

}  // namespace

Path target_of(const Path& path) {
  Path target = fs::absolute(path);
  std::error_code unreachable;
  for (int links = 0; links < kMostLinks && fs::is_symlink(target, unreachable); ++links) {
    target = target.parent_path() / fs::read_symlink(target);
  }
  const Path folder = fs::canonical(target.parent_path(), unreachable);
  return unreachable ? target : folder / target.filename();
}

Draft::Draft(Path target, int writers) : target_(std::move(target)) {
  struct stat earlier{};
  const bool replaces = stat(target_.c_str(), &earlier) == 0;
  if (!replaces && errno != ENOENT) check_system(-1, "create it");
  if (replaces && !S_ISREG(earlier.st_mode)) fail(FUNDAL_ERR_INVALID_ARGUMENT, "it is not an ordinary file");
  if (replaces) check_system(access(target_.c_str(), W_OK), "replace it");

  // Another job's sweep can come between the making and the lock.
  do {
    path_ = target_.parent_path() / new_name(target_);
    file_ = Descriptor::open(path_, O_RDWR | O_CREAT | O_EXCL, "create it");
    flock(file_.number(), LOCK_SH);
  } while (access(path_.c_str(), F_OK) != 0 && errno == ENOENT);

  Cleanup undo([&] { remove(); });
  if (replaces) fchmod(file_.number(), (earlier.st_mode & ACCESSPERMS) | S_IRUSR | S_IWUSR);
  if (writers > 1) {
    check_system(mkdir(tokens().c_str(), ACCESSPERMS), "create a folder beside it");
    take_part(0);
  }
  undo.cancel();
}

Draft::Draft(Path target, const std::string& name, int writer)
    : target_(std::move(target)),
      path_(target_.parent_path() / name),
      file_(Descriptor::open(path_, O_RDWR, "find what rank 0 has created, as all ranks must")) {
  flock(file_.number(), LOCK_SH);
  take_part(writer);
}

Path Draft::tokens() const { return Path(path_).replace_extension(kTokens); }

void Draft::take_part(int writer) {
  bypass_cache_on_nfs(file_);
  token_ = tokens() / std::to_string(writer);
  Descriptor::open(token_, O_WRONLY | O_CREAT | O_EXCL, "create a token beside it");
}

void Draft::write(int64_t offset, std::span<const std::byte> bytes) const {
  Cleanup free_the_disk([&] { std::ignore = ftruncate(file_.number(), 0); });
  file_.write(offset, bytes);
  free_the_disk.cancel();
  // Only a hint: the disk begins now, and not at the sync.
  constexpr int64_t kLeastWorthStarting = 256 * KiB;
  if (std::ssize(bytes) >= kLeastWorthStarting) {
    sync_file_range(file_.number(), offset, std::ssize(bytes), SYNC_FILE_RANGE_WRITE);
  }
}

void Draft::finish(const std::optional<Companion>& companion) {
  file_.sync();
  if (leaves_last()) {
    std::optional<Draft> second;
    Cleanup undo([&] {
      if (second) second->remove();
    });
    try {
      if (companion) second.emplace(companion->target, 1).write(0, std::as_bytes(std::span(companion->text)));
      if (second) second->file_.sync();
    } catch (const Error& error) {
      fail(error.status(), "{} beside it: {}", in_quotes(companion->target.filename().native()), error.what());
    }
    rename();
    if (second) second->rename();
    undo.cancel();
  }
  file_ = {};
}

bool Draft::leaves_last() const {
  if (token_.empty()) return true;
  check_system(unlink(token_.c_str()), "finish it, as its token is gone");
  if (rmdir(tokens().c_str()) == 0) return true;
  if (errno != ENOTEMPTY && errno != EEXIST && errno != ENOENT) check_system(-1, "finish it");
  return false;
}

void Draft::rename() {
  check_system(::rename(path_.c_str(), target_.c_str()), "give it its name");
  // A folder that we may not read cannot be synced.
  const Descriptor folder(open(target_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.number() >= 0) folder.sync();
}

void Draft::remove() noexcept {
  file_ = {};
  unlink(path_.c_str());
  best_effort([&] { remove_tokens(tokens()); });
}

void Draft::sweep() const {
  std::vector<Path> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(target_.parent_path())) {
    const Path& path = entry.path();
    if (!path.filename().native().starts_with(kPrefix) || path == path_) continue;
    if (path.extension() == kDraft) best_effort([&] { remove_if_dead(path, target_); });
    if (path.extension() == kTokens) folders.push_back(path);
  }
  // Only after their draft, which nobody can then rename.
  for (const Path& folder : folders) {
    best_effort([&] {
      if (!fs::exists(Path(folder).replace_extension(kDraft))) remove_tokens(folder);
    });
  }
}

}  // namespace fundal::io
