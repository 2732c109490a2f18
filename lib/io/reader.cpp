#include "io/reader.hpp"

#include "io/stopover.hpp"

namespace fundal::io {
namespace {

void require_inside(const Part& part, const Shape& shape) {
  const View& view = part.array.view;
  const GlobalBox whole = whole_box(shape);
  bool fits = view.rank == std::ssize(shape);
  const bool wants_nothing = part.dims > 0 && is_empty(view);
  for (std::size_t k = 0; fits && !wants_nothing && k < whole.size(); ++k) {
    fits = std::cmp_less(k, part.dims) ? whole[k].contains(part.box[k]) : whole[k] == part.box[k];
  }
  if (fits) return;
  if (part.dims == 0) {
    fail(FUNDAL_ERR_SHAPE_MISMATCH, "it has shape {}, but the array has {}", list_text<int64_t>(shape),
         shape_text(view));
  }
  fail(FUNDAL_ERR_SHAPE_MISMATCH, "it has shape {}, but the array's box is {}, with {} of its dimensions in lower",
       list_text<int64_t>(shape), positions_text(part.box), part.dims);
}

// Narrow boxes share their blocks, which each rank would read again.
bool is_better_shared(const std::vector<GlobalBox>& boxes, const Blocks& blocks) {
  const auto cells_read = [&](const GlobalBox& box) {
    return static_cast<double>(cells_in(blocks.cells_of(blocks.parts_holding(box))));
  };
  double wanted = 0;
  double read_apart = 0;
  for (const GlobalBox& box : boxes) {
    wanted += static_cast<double>(cells_in(box));
    read_apart += cells_read(box);
  }
  constexpr double kTolerableExcess = 1.5;
  return read_apart > kTolerableExcess * std::max(wanted, cells_read(hull_of(boxes)));
}

}  // namespace

Reader::Reader(Runtime& running, std::unique_ptr<Ranks> ranks, const char* path)
    : File(running, std::move(ranks), path) {
  const Ranks& all = this->ranks();
  all.together([&] { source_.emplace(target()); });
  // Or some ranks would have the old file, and some the new.
  all.together([&] {
    if (all.size() > 1 && !source_->is_at(target())) fail(FUNDAL_ERR_BACKEND, "it was replaced as the ranks opened it");
  });
}

std::optional<Shape> Reader::shape_of(const std::string& name) const {
  require_open();
  return source_->shape_of(name);
}

void Reader::close() {
  File::close();
  source_.reset();
}

void Reader::read(const char* name, const ArrayArguments& arguments) {
  std::string key;
  Part part;
  std::optional<Dataset> dataset;
  ranks().together([&] {
    require_open();
    key = checked_name(name);
    part = locate(arguments, Use::destination);
    dataset = source_->dataset(key);
    static_cast<void>(dataset->element_to_read(part.element));
    require_inside(part, dataset->shape());
  });
  ranks().require_alike(text("{}, into {}", in_quotes(key), name_of(part.element)), "the dataset");

  const std::vector<GlobalBox> boxes = ranks().gather_boxes(part.box);
  if (is_better_shared(boxes, dataset->blocks())) {
    read_and_share(*dataset, part, hull_of(boxes));
  } else {
    ranks().together([&] { read_own_box(*dataset, part); });
  }
}

std::shared_ptr<Snapshot> Reader::read_piece(const Dataset& dataset, const Part& part, const GlobalBox& piece) const {
  const Element element = dataset.element_to_read(part.element);
  auto snapshot = snapshot_for(part, dataset.blocks().cells_of(piece), element);
  dataset.read(piece, element, snapshot->bytes(), running().workers);
  return snapshot;
}

void Reader::read_own_box(const Dataset& dataset, const Part& part) const {
  const Blocks& blocks = dataset.blocks();
  const Cut pieces(blocks.parts_holding(part.box), blocks_in_piece(blocks));
  for (int64_t number = 0; number < pieces.count(); ++number) {
    const GlobalBox piece = pieces.part(number);
    const GlobalBox cells = blocks.cells_of(piece);
    const GlobalBox wanted = intersection(cells, part.box);
    const auto snapshot = read_piece(dataset, part, piece);
    const Operand& read = snapshot->array();
    copy(part.holding(wanted), read.viewed_as(part_of(read.view, cells, wanted)), part);
    if (part.stream) running().waits.for_stream(*part.stream);
  }
}

// In each round, every rank reads one slice of a window, and sends the others what they want of it.
void Reader::read_and_share(const Dataset& dataset, const Part& part, const GlobalBox& hull) const {
  const Blocks& blocks = dataset.blocks();
  const Cut windows(blocks.parts_holding(hull), blocks_in_piece(blocks) * ranks().size());
  for (int64_t number = 0; number < windows.count(); ++number) {
    const GlobalBox window = windows.part(number);
    const GlobalBox piece = slice_of(window, ranks().size(), ranks().rank());
    const GlobalBox cells = blocks.cells_of(piece);
    const GlobalBox wanted = intersection(blocks.cells_of(window), part.box);
    std::optional<Stopover> offered;
    ranks().together([&] {
      const auto snapshot = read_piece(dataset, part, piece);
      copy(offered.emplace(part, cells).array(), snapshot->array(), part);
      if (part.stream) running().waits.for_stream(*part.stream);
    });
    ranks().redistribute({part.holding(wanted).view, wanted}, {offered->array().view, cells}, part.stream_handle);
  }
}

}  // namespace fundal::io
