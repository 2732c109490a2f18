#include "io/writer.hpp"

#include <cmath>

#include "base/required.hpp"
#include "io/dataset.hpp"
#include "io/stopover.hpp"

namespace fundal::io {
namespace {

// Checksummed and then written, while it is in the cache.
constexpr int64_t kBytesPerWrite = 4 * MiB;

// A small dataset is gathered on few ranks.
constexpr int64_t kLeastGatheredBytes = 1 * MiB;

constexpr const char* kXdmfExtension = ".xdmf";

Error current_error() {
  const Failure failure = current_failure();
  return {failure.status, failure.detail};
}

}  // namespace

Writer::Writer(Runtime& running, std::unique_ptr<Ranks> ranks, const char* path)
    : File(running, std::move(ranks), path) {
  const Ranks& all = this->ranks();
  Cleanup undo([&] {
    if (draft_) draft_->remove();
  });
  all.together([&] {
    absolute_path_ = std::filesystem::absolute(path);
    if (all.rank() != 0) return;
    skeleton_.emplace();
    draft_.emplace(target(), all.size());
  });
  const std::string name = all.broadcast(draft_ ? draft_->name() : "");
  all.together([&] {
    if (all.rank() != 0) draft_.emplace(target(), name, all.rank());
    note_ = note_unfinished({target(), [this] { finish_at_exit(); }});
  });
  if (all.rank() == 0) then([this] { best_effort([&] { draft_->sweep(); }); });
  undo.cancel();
}

Writer::~Writer() {
  best_effort([&] { last_step_.wait(); });
}

std::optional<Shape> Writer::shape_of(const std::string& name) const {
  const auto found = contents_.find(name);
  return found == contents_.end() ? std::nullopt : std::optional(found->second.shape);
}

// ---- Checks, which change nothing ----

void Writer::write(const char* name, const ArrayArguments& arguments, unsigned flags) {
  std::string key;
  Cleanup note_failure([&] {
    if (!contents_.contains(key)) failed_.insert(key);
  });
  Part part;
  ranks().together([&] {
    require_open();
    key = checked_name(name);
    require_free(key);
    require_flags(flags, FUNDAL_FILE_SINGLE);
    part = locate(arguments, Use::source);
  });
  store(accept(key, part, (flags & FUNDAL_FILE_SINGLE) != 0));
  note_failure.cancel();
  failed_.erase(key);
}

void Writer::describe(const std::array<const View*, 3>& coordinates, fundal_type type, const double* time) {
  std::array<Part, 3> parts;
  ranks().together([&] {
    require_open();
    if (contents_.contains(name_of_coordinates(0))) fail(FUNDAL_ERR_INVALID_ARGUMENT, "it has a grid already");
    if (absolute_path_.extension() == kXdmfExtension) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "its extension is the one that its XDMF file needs");
    }
    require_plain_text(absolute_path_.filename().native(), "its name");
    if (absolute_path_.filename().native().find(':') != std::string::npos) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "its name has a colon, which XDMF takes for the end of it");
    }
    if (time != nullptr && !std::isfinite(*time)) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the time is {}", *time);
    for (std::size_t axis = 0; axis < parts.size(); ++axis) {
      parts.at(axis) = locate({coordinates.at(axis), type}, Use::source);
      const View& view = parts.at(axis).array.view;
      if (view.rank == 1 && !is_empty(view) && (type == FUNDAL_TYPE_REAL32 || type == FUNDAL_TYPE_REAL64)) continue;
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "the coordinates {} are not a list of one or more reals", "xyz"[axis]);
    }
  });
  ranks().require_alike(time != nullptr ? text("{}", *time) : "none", "the time");
  std::vector<Accepted> datasets;
  for (std::size_t axis = 0; axis < parts.size(); ++axis) {
    try {
      datasets.push_back(accept(name_of_coordinates(axis), parts.at(axis), false));
    } catch (...) {
      rethrow_about(text("the coordinates {}", "xyz"[axis]));
    }
  }
  for (const Accepted& dataset : datasets) store(dataset);
  if (time != nullptr) time_ = *time;
}

void Writer::require_free(const std::string& name) const {
  require_plain_text(name, "the name");
  if (name.substr(0, name.find('/')) == kOwnGroup) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the group {} is the library's own", kOwnGroup);
  }
  if (contents_.contains(name)) fail(FUNDAL_ERR_INVALID_ARGUMENT, "it has been written already");
  const auto member = contents_.lower_bound(name + '/');
  if (member != contents_.end() && member->first.starts_with(name + '/')) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "it is the name of a group");
  }
  for (std::size_t end = name.find('/'); end != std::string::npos; end = name.find('/', end + 1)) {
    if (!contents_.contains(name.substr(0, end))) continue;
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "{} is a dataset, and so no group", in_quotes(name.substr(0, end)));
  }
}

Writer::Accepted Writer::accept(std::string name, const Part& part, bool is_single) const {
  const Element stored = is_single ? in_single_precision(part.element) : part.element;
  Layout layout = agreed_layout(ranks(), name, part, stored);
  require_storable(stored);
  if (part.dims == 0 && ranks().size() > 1) require_same_values(part);
  return {std::move(name), part, stored, std::move(layout)};
}

void Writer::require_same_values(const Part& part) const {
  const Blocks blocks({part.array.view.extent, part.array.view.extent + part.array.view.rank}, part.element.bytes);
  const Cut pieces(blocks.grid(), blocks_in_piece(blocks));
  std::vector<Checksum> checksums;
  ranks().together([&] {
    for (int64_t piece = 0; piece < pieces.count(); ++piece) {
      const GlobalBox cells = blocks.cells_of(pieces.part(piece));
      const auto snapshot = snapshot_for(part, cells, part.element);
      copy(snapshot->array(), part.holding(cells), part);
      if (part.stream) running().waits.for_stream(*part.stream);
      checksums.push_back(checksum_of(snapshot->bytes()));
    }
  });
  const std::string ours = std::to_string(checksum_of(std::as_bytes(std::span(checksums))));
  const bool is_alike = ranks().broadcast(ours) == ours;
  ranks().together([&] {
    if (is_alike) return;
    fail(FUNDAL_ERR_INVALID_ARGUMENT,
         "the values differ from rank 0's, but without lower all ranks must have the same");
  });
}

// ---- Storing a dataset ----

void Writer::store(const Accepted& dataset) {
  try {
    const Room room = make_room(dataset);
    if (suits_direct_writes(dataset.layout, room.blocks)) {
      ranks().together([&] { store_own_box(dataset, room); });
    } else {
      store_gathered(dataset, room);
    }
    contents_.emplace(dataset.name, Entry{dataset.stored, dataset.layout.shape});
  } catch (...) {
    // HDF5 may have the dataset, which will never have its values.
    const Error error = current_error();
    give_up({error.status(), text("dataset {} could not be written: {}", in_quotes(dataset.name), error.what())});
    throw;
  }
}

Writer::Room Writer::make_room(const Accepted& dataset) {
  Room room{dataset.name, Blocks(dataset.layout.shape, dataset.stored.bytes), {}};
  ranks().together([&] {
    if (skeleton_) room.offsets = skeleton_->add(room.name, dataset.stored, dataset.layout.shape, room.blocks.count());
  });
  const std::string bytes = ranks().broadcast({reinterpret_cast<const char*>(&room.offsets), sizeof room.offsets});
  bytes.copy(reinterpret_cast<char*>(&room.offsets), sizeof room.offsets);
  return room;
}

void Writer::store_own_box(const Accepted& dataset, const Room& room) {
  const Part& part = dataset.part;
  const GlobalBox& box = dataset.layout.boxes[static_cast<std::size_t>(ranks().rank())];
  const Cut pieces(room.blocks.parts_holding(box), blocks_in_piece(room.blocks));
  for (int64_t number = 0; number < pieces.count(); ++number) {
    const GlobalBox piece = pieces.part(number);
    const GlobalBox cells = room.blocks.cells_of(piece);
    const auto snapshot = snapshot_for(part, cells, dataset.stored);
    copy(snapshot->array(), part.holding(cells), part);
    queue_piece(room, piece, snapshot, part.stream);
  }
}

// Each rank has a range of the dataset's pieces, and in each round collects one of them.
void Writer::store_gathered(const Accepted& dataset, const Room& room) {
  const Part& part = dataset.part;
  const Blocks& blocks = room.blocks;
  const int64_t even_share =
      std::max(ceil_div(blocks.count(), ranks().size()), kLeastGatheredBytes / blocks.most_bytes());
  const Cut pieces(blocks.grid(), std::min(even_share, blocks_in_piece(blocks)));
  const auto first_of = [&](int rank) { return pieces.count() * rank / ranks().size(); };

  for (int64_t round = 0; round < ceil_div(pieces.count(), ranks().size()); ++round) {
    const int64_t number = first_of(ranks().rank()) + round;
    const GlobalBox piece = number < first_of(ranks().rank() + 1) ? pieces.part(number) : GlobalBox(part.box.size());
    const GlobalBox cells = blocks.cells_of(piece);
    std::optional<Stopover> collected;
    ranks().together([&] { collected.emplace(part, cells); });
    ranks().redistribute({collected->array().view, cells}, {part.array.view, part.box}, part.stream_handle);
    ranks().together([&] {
      if (is_empty(cells)) return;
      const auto snapshot = snapshot_for(part, cells, dataset.stored);
      copy(snapshot->array(), collected->array(), part);
      queue_piece(room, piece, snapshot, part.stream);
    });
  }
}

void Writer::queue_piece(const Room& room, const GlobalBox& piece, const std::shared_ptr<Snapshot>& snapshot,
                         OptionalStream stream) {
  if (stream) snapshot->follow(*stream);
  then([this, room, piece, snapshot] {
    try {
      snapshot->wait_until_filled();
      room.blocks.for_each_stretch(piece, kBytesPerWrite, [&](Span run, int64_t before) {
        const Span place = room.blocks.bytes_of(run);
        const std::span<const std::byte> values(snapshot->bytes().begin() + before,
                                                static_cast<std::size_t>(place.size()));
        const std::vector<Checksum> checksums = room.blocks.checksums_of(run, values.data());
        draft_->write(room.offsets.values + place.begin, values);
        draft_->write(room.offsets.checksums + run.begin * int64_t{sizeof(Checksum)},
                      std::as_bytes(std::span(checksums)));
      });
    } catch (...) {
      rethrow_about(text("dataset {}", in_quotes(room.name)));
    }
  });
}

void Writer::then(std::function<void()> step) {
  last_step_ = Task([earlier = last_step_, step = std::move(step)] {
    earlier.wait();
    step();
  });
}

void Writer::give_up(const Error& reason) {
  then([reason] { throw reason; });
}

// ---- Finishing ----

// A program that goes on after a failed write should not lose its last good checkpoint for it.
void Writer::require_no_loss() const {
  if (failed_.empty() || !std::filesystem::exists(target())) return;
  for (const std::string& name : failed_) {
    bool would_be_lost = contents_.empty();
    best_effort([&] { would_be_lost = would_be_lost || Source(target()).has(name); });
    if (!would_be_lost) continue;
    fail(FUNDAL_ERR_INVALID_ARGUMENT, "the earlier file is kept, since the write of dataset {} has failed",
         in_quotes(name));
  }
}

void Writer::close() {
  if (!is_open()) return;
  File::close();
  try {
    std::optional<Companion> xdmf;
    if (contents_.contains(name_of_coordinates(2))) {
      xdmf = {target_of(Path(absolute_path_).replace_extension(kXdmfExtension)),
              xdmf_text(absolute_path_.filename(), contents_, time_)};
      if (ranks().rank() == 0) warn_if_nothing_is_shown(absolute_path_.filename(), contents_);
    }
    std::vector<Patch> patches;
    if (skeleton_) {
      require_no_loss();
      patches = skeleton_->finish();
    }
    then([this, xdmf, patches = std::move(patches)] {
      for (const Patch& patch : patches) draft_->write(patch.offset, patch.bytes);
      draft_->finish(xdmf);
    });
  } catch (...) {
    give_up(current_error());  // the wait tells all ranks
  }
}

void Writer::wait() {
  try {
    ranks().together([&] { last_step_.wait(); });
  } catch (...) {
    has_failed_wait_ = true;
    if (!is_open()) ranks().together([&] { discard(); });
    throw;
  }
}

void Writer::discard() {
  best_effort([&] { last_step_.wait(); });
  draft_->remove();
}

void Writer::finish_at_exit() {
  try {
    if (is_open() && has_failed_write()) return discard();
    if (is_open()) fail(FUNDAL_ERR_INVALID_ARGUMENT, "it was never closed, and so is dropped");
    last_step_.wait();
  } catch (...) {
    discard();
    rethrow_about(text("file {}", in_quotes(path())));
  }
}

}  // namespace fundal::io
