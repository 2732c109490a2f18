#include "comm/work.hpp"

#include "base/cleanup.hpp"

namespace fundal::mpi {
namespace {

void require_live(const Array& array) {
  if (array.is_live()) return;
  fail(FUNDAL_ERR_NOT_REGISTERED, "the array of shape {} at {} has been freed, resized or replaced since it was added",
       shape_text(array.view), address_text(array.view.data));
}

View with_last_axis_of_one(const View& view) {
  View result = squeezed(view);
  if (result.rank == FUNDAL_MAX_RANK) fail(FUNDAL_ERR_INVALID_ARGUMENT, "an array that combines has too many axes");
  result.extent[result.rank++] = 1;
  return result;
}

}  // namespace

void Work::add(const Transfer& receive, const Transfer& send) {
  require_live(receive.array);
  require_live(send.array);
  const bool is_plain = !receive.index && !send.index && receive.op == FUNDAL_OP_REPLACE;
  if (is_plain && suits_batch(receive.array) && suits_batch(send.array)) {
    add_to_batch(receive.array.view, send.array.view);
    return;
  }
  steps_.push_back(step_for(receive, send));
  unbatched_.insert(unbatched_.end(), {receive.array, send.array});
}

bool Work::suits_batch(const Array& array) const {
  return array.is_on_device() ? array.residence.device == device_ : !array.is_pageable();
}

void Work::add_to_batch(const View& dst, const View& src) {
  if (!batch_) {
    fundal_batch batch = nullptr;
    check(fundal_batch_create(&batch));
    batch_.reset(batch, fundal_batch_destroy);
    steps_.emplace_back([owner = batch_](fundal_stream stream) { return fundal_batch_run(owner.get(), stream); });
  }
  check(fundal_batch_add(batch_.get(), &dst, &src));
}

Work::Step Work::step_for(const Transfer& receive, const Transfer& send) {
  View dst = receive.array.view;
  View src = send.array.view;
  if (send.index) {
    return [dst, src, index = send.index, axis = send.axis](fundal_stream stream) {
      return fundal_gather(&dst, &src, index.get(), axis, stream);
    };
  }
  if (!receive.index && receive.op == FUNDAL_OP_REPLACE) {
    return [dst, src](fundal_stream stream) { return fundal_copy(&dst, &src, stream); };
  }

  HeldIndex index = receive.index;
  int axis = receive.axis;
  if (!index) {
    // Combining a whole section is a scatter to the one position of a new axis.
    dst = with_last_axis_of_one(dst);
    src = with_last_axis_of_one(src);
    axis = dst.rank - 1;
    index = first_position();
  }
  return [dst, src, index, axis, op = receive.op, type = receive.array.type](fundal_stream stream) {
    return fundal_scatter(&dst, &src, index.get(), axis, op, type, stream);
  };
}

HeldIndex Work::first_position() {
  if (!first_position_) {
    int32_t position = 0;
    const View list{&position, sizeof position, 1, {1}, {sizeof position}};
    fundal_index index = nullptr;
    check(fundal_index_create(&index, &list, 0));
    first_position_.reset(index, fundal_index_destroy);
  }
  return first_position_;
}

void Work::run(fundal_stream stream) const {
  for (const Array& array : unbatched_) require_live(array);

  // On the default stream several steps need one wait, where each blocking call would have its own.
  fundal_stream borrowed = nullptr;
  const Cleanup give_back([&] { fundal_stream_destroy(borrowed); });
  if (stream == nullptr && steps_.size() > 1) {
    check(fundal_stream_wrap(&borrowed, nullptr, 0));
    stream = borrowed;
  }
  // Also after a failure: the steps before it may be using a buffer.
  const std::optional<Error> failure = failure_of([&] {
    for (const Step& step : steps_) check(step(stream));
  });
  if (stream != nullptr) check(fundal_stream_sync(stream));
  if (failure) throw Error(*failure);
}

}  // namespace fundal::mpi
