#include "io/file.hpp"

#include "base/required.hpp"
#include "io/draft.hpp"
#include "io/unfinished.hpp"

namespace fundal::io {
namespace {

// Arrays travel in pieces, so that the disk can begin early and memory comes back as it goes on.
constexpr int64_t kLeastPieceBytes = 256 * KiB;
constexpr int64_t kMostPieceBytes = 128 * MiB;

}  // namespace

void rethrow_about(const std::string& subject) {
  const Failure failure = current_failure();
  fail(failure.status, "{}: {}", subject, failure.detail);
}

File::File(Runtime& running, std::unique_ptr<Ranks> ranks, const char* path)
    : running_(running),
      ranks_(std::move(ranks)),
      snapshot_limit_(snapshot_limit(running.settings, ranks_->size_on_node())) {
  ranks_->together([&] {
    path_ = &required(path, "the path");
    if (!Path(path_).has_filename()) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the path has no file's name at its end");
    target_ = target_of(path_);
    wait_for_unfinished(target_);
  });
  ranks_->require_alike(in_quotes(path_), "the path");
  // Half, so that one piece can be filled while another is written.
  const int64_t half_of_least = std::ranges::min(ranks_->gather({snapshot_limit_})) / 2;
  piece_bytes_ = std::clamp(half_of_least, kLeastPieceBytes, kMostPieceBytes);
}

void File::require_open() const {
  if (!is_open_) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the file has been closed");
}

Part File::locate(const ArrayArguments& arguments, Use use) const {
  const View& view = required(arguments.view, "the array");
  Part part;
  part.element = {arguments.type, element_size(view)};
  part.stream_handle = arguments.stream;
  part.stream = running_.streams.find(arguments.stream);
  Submission::run(running_.services, part.stream, [&](Submission& submission) {
    const fundal_type type = part.element.core_type();
    part.array =
        use == Use::source ? submission.source(view, type, "array") : submission.destination(view, type, "array");
    part.device = running_.executor.device_for({part.array.endpoint, part.array.endpoint}, part.stream);
    require_uncaptured(part.stream.value_or(running_.waits.as_of_now({part.device, nullptr})), "using a file");
  });

  part.dims = arguments.dims;
  if (part.dims < 0) fail(FUNDAL_ERR_INVALID_ARGUMENT, "dims={} is negative", part.dims);
  if (part.dims > 0) required(arguments.lower, "lower");
  part.box = box_at(view, {arguments.lower, static_cast<std::size_t>(part.dims)});
  return part;
}

std::shared_ptr<Snapshot> File::snapshot_for(const Part& part, const GlobalBox& cells, Element element) const {
  return std::make_shared<Snapshot>(running_, part.device, dense_box(nullptr, element.bytes, cells),
                                    element.core_type(), snapshot_limit_);
}

int64_t File::blocks_in_piece(const Blocks& blocks) const {
  return std::max<int64_t>(piece_bytes_ / blocks.most_bytes(), 1);
}

void File::copy(const Operand& dst, const Operand& src, const Part& part) const {
  Submission::run(running_.services, part.stream, [&](Submission& submission) {
    submission.copy(dst, src, conversion_between(dst.view, dst.type, src.view, src.type));
  });
}

}  // namespace fundal::io
