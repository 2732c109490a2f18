#include "operations/move_shape.hpp"

#include "transfer/launcher.hpp"

namespace fundal {
namespace {

StridedCopy sides_of(const Move& move) {
  if (move.linear) return {};
  if (!move.listing) return simplified(move.dst.view, move.src.view, move.conversion);
  const int axis = move.listing->axis;
  return simplified(with_extent(move.dst.view, axis, 1), with_extent(move.src.view, axis, 1));
}

}  // namespace

MoveShape::MoveShape(const Move& move)
    : sides_(sides_of(move)),
      op_(move.op),
      slots_{{{move.dst.slot, move.dst.place()}, {move.src.slot, move.src.place()}, {Slotted::kFixed, {}}}} {
  if (move.is_copy()) {
    word_ = move.conversion == Conversion::none ? sides_.word_size() : sides_.stretched().word_size();
    form_ = copy_form(word_, move.conversion);
    leading_ = Launcher::leading_side(move.ends());
    return;
  }
  if (move.linear) {
    set_linear(move);
    return;
  }
  if (move.listing) set_listed(move);
  if (move.op == FUNDAL_OP_REPLACE) return;
  const ElementType type = checked_type(move.dst.type, "array");
  word_ = type.number_bytes;
  form_ = kCopyForms + kFirstCombiningForm + static_cast<int>(type.number);
}

void MoveShape::set_listed(const Move& move) {
  const int axis = move.listing->axis;
  const auto stride_in = [&](const View& view) { return view.extent[axis] > 1 ? view.stride[axis] : 0; };
  listed_ = {0, stride_in(move.dst.view), stride_in(move.src.view)};
  word_ = narrow<int>(lowest_bit(sides_.word_size() | listed_->dst_stride | listed_->src_stride));
  form_ = kCopyForms + form_of_word(word_);
}

// Its axes are neither fused nor turned, since the term and the factor have strides too.
void MoveShape::set_linear(const Move& move) {
  const Linear& linear = *move.linear;
  const View& dst = move.dst.view;
  word_ = narrow<int>(dst.element_size);
  form_ = kCopyForms + kFirstLinearForm + (word_ == sizeof(double) ? 1 : 0);
  slots_[2] = {linear.term.slot, linear.term.place(), !linear.has_array()};
  rule_ = {linear.scale, linear.first_factor, linear.factor_step, kNoSuchAxis};
  sides_ = {static_cast<std::byte*>(dst.data), static_cast<const std::byte*>(move.src.view.data), word_};

  Axes axes;
  for (int k = 0; k < dst.rank; ++k) axes.push_back({dst.extent[k], dst.stride[k], move.src.view.stride[k]});
  for (const int k : fastest_first(axes, Side::dst)) {
    if (dst.extent[k] == 1) continue;
    if (k == linear.axis) rule_.axis = sides_.axes.size();
    sides_.axes.push_back(axes[k]);
    term_strides_.push_back(linear.has_array() ? linear.term.view.stride[k] : 0);
  }
}

void MoveShape::write_key(std::string& key) const {
  const auto write = [&](std::span<const int64_t> numbers) {
    key.append(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes());
  };
  key.clear();
  write(std::array<int64_t, 4>{form_, op_, sides_.run, sides_.axes.size()});
  for (const SlotUse& use : slots_) write(std::array<int64_t, 2>{use.slot, static_cast<int>(use.place.space)});
  for (const Axis& axis : sides_.axes) write(std::array{axis.extent, axis.dst_stride, axis.src_stride});
  if (listed_) write(std::array{listed_->dst_stride, listed_->src_stride});
  if (form_ < kCopyForms + kFirstLinearForm) return;
  write(std::bit_cast<std::array<int64_t, 3>>(std::array{rule_.scale, rule_.first_factor, rule_.factor_step}));
  write(std::array<int64_t, 1>{rule_.axis});
  write(term_strides_);
}

MoveJob MoveShape::job(int64_t groups, bool is_for_cpu) const {
  MoveJob job{};
  job.form = form_;
  if (is_copy()) {
    job.walk = plan_walk(sides_.stretched(), word_, leading_);
    return job;
  }

  Working& working = job.working;
  working.words = narrow<int>(groups * sides_.bytes() / word_);
  working.by_rows = is_for_cpu;
  working.combine = static_cast<Combine>(op_);
  working.listed_axis = kNoSuchAxis;
  working.rule = rule_;
  working.term_is_array = form_ >= kCopyForms + kFirstLinearForm && !slots_[2].is_number;
  std::ranges::copy(term_strides_, working.term_strides);

  const auto add = [&](int64_t extent, const Axis& axis) {
    job.walk.axes[job.walk.rank++] = {axis.dst_stride, axis.src_stride, Divisor(extent)};
  };
  const auto add_listed_if = [&](bool is_its_turn) {
    if (!listed_ || working.listed_axis != kNoSuchAxis || !is_its_turn) return;
    working.listed_axis = job.walk.rank;
    add(groups, *listed_);
  };
  for (const Axis& axis : sides_.word_axes(word_)) {
    add_listed_if(listed_ && (axis.extent == 1 || std::abs(listed_->dst_stride) < axis.dst_stride));
    add(axis.extent, axis);
  }
  add_listed_if(true);
  return job;
}

}  // namespace fundal
