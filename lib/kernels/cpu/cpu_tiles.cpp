#include "kernels/cpu/cpu_tiles.hpp"

#include "kernels/cpu/cpu_convert.hpp"

namespace fundal {
namespace {

std::size_t size_of(int64_t count) { return static_cast<std::size_t>(count); }

}  // namespace

CpuTiles::CpuTiles(const TilePlan& plan, const StridedCopy& copy, const CpuVectors& vectors, bool streaming)
    : plan_(plan),
      conversion_(copy.conversion),
      copy_(copy.stretched()),
      vectors_(vectors),
      streaming_(streaming),
      pitch_(round_up(plan.dst.most_bytes + kColumnBatch * plan.word, 128) + kCpuLineBytes),
      buffer_(size_of(plan.data_bytes + kChunkBytes)),
      finished_rows_(size_of(pitch_ * (kChunkBytes / plan.word))) {
  const int count = plan.dst.most_bytes / plan.word;
  columns_.resize(size_of(count + kColumnBatch));
  for (int column = 0; column < count; ++column) columns_[size_of(column)] = column_slot(plan, column);
}

void CpuTiles::run(Tickets& tiles) {
  const DefaultFloats floats;
  std::optional<int64_t> tile = tiles.take();
  if (tile) find_rows<Side::src>(*tile, src_rows_);
  while (tile) {
    load();
    find_rows<Side::dst>(*tile, dst_rows_);
    // The next tile is prefetched while this one is stored, so that memory reads and writes at once.
    tile = tiles.take();
    src_rows_.clear();
    if (tile) find_rows<Side::src>(*tile, src_rows_);
    prefetch_row_ = 0;
    prefetch_byte_ = 0;
    store();
  }
}

template <Side kSide>
void CpuTiles::find_rows(int64_t tile, std::vector<TileRow>& rows) const {
  rows.clear();
  for (int index = 0; index < (kSide == Side::dst ? plan_.dst : plan_.src).rows; ++index) {
    const TileRow row = find_row<kSide>(plan_, copy_.dst, copy_.src, static_cast<int>(tile), index);
    if (row.begin < row.end) rows.push_back(row);
  }
}

void CpuTiles::load() {
  for (const TileRow& row : src_rows_) {
    if (conversion_ == Conversion::widen) {
      convert_run(conversion_, buffer_.data() + row.slot, halved(copy_.src + row.offset), row.end);
    } else {
      std::memcpy(buffer_.data() + row.slot, copy_.src + row.offset, size_of(row.end));
    }
  }
}

void CpuTiles::store() {
  const std::size_t most = size_of(kChunkBytes / plan_.word);
  if (dst_rows_.size() > 1 && dst_rows_[1].slot < dst_rows_[0].slot) std::ranges::reverse(dst_rows_);
  for (std::span<const TileRow> rest = dst_rows_; !rest.empty();) {
    std::size_t count = 1;
    while (count < std::min(most, rest.size()) && rest[count].slot == rest[count - 1].slot + plan_.word) ++count;
    store_neighbours(rest.first(count));
    rest = rest.subspan(count);
  }
}

// Rows whose words lie side by side in the buffer, so that vector loads serve them all.
void CpuTiles::store_neighbours(std::span<const TileRow> rows) {
  const int end = std::ranges::max(rows, {}, &TileRow::end).end;
  vectors_.transpose(plan_.word, static_cast<int>(rows.size()), finished_rows_.data(), pitch_,
                     buffer_.data() + rows[0].slot, columns_.data(), end / plan_.word);

  const auto write = streaming_ ? vectors_.stream : portable_vectors().stream;
  const std::byte* finished = finished_rows_.data();
  for (const TileRow& row : rows) {
    // In pieces that end on a line, so that prefetches and stores take turns.
    std::byte* const target = copy_.dst + row.offset;
    for (int done = row.begin; done < row.end;) {
      const int piece = std::min(row.end - done, 16 * kCpuLineBytes - low_bits(target + done, kCpuLineBytes));
      prefetch(piece + piece / 8);
      if (conversion_ == Conversion::narrow) {
        convert_run(conversion_, halved(target + done), finished + done, piece);
      } else {
        write(target + done, finished + done, piece);
      }
      done += piece;
    }
    finished += pitch_;
  }
}

void CpuTiles::prefetch(int64_t bytes) {
  for (; bytes > 0 && prefetch_row_ < src_rows_.size(); bytes -= kCpuLineBytes) {
    const TileRow& row = src_rows_[prefetch_row_];
    const std::byte* const start = copy_.src + row.offset;
    const std::byte* const line = start + std::min(prefetch_byte_, row.end - 1);
    __builtin_prefetch(conversion_ == Conversion::widen ? halved(line) : line, 0, 2);
    prefetch_byte_ += kCpuLineBytes;
    if (prefetch_byte_ >= row.end + low_bits(start, kCpuLineBytes)) {
      prefetch_byte_ = 0;
      ++prefetch_row_;
    }
  }
}

}  // namespace fundal
