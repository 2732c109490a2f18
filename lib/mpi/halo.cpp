#include "mpi/halo.hpp"

namespace fundal::mpi {

void Halo::exchange(const View* view, unsigned flags, fundal_stream stream) {
  const auto make_pattern = [&](const PlansByShape::Arrays& arrays) {
    Pattern pattern;
    grid_.add_faces(pattern, arrays.front(), flags);
    return pattern;
  };
  plans_by_shape_.run([&] { return PlansByShape::Arrays{grid_.checked(view, flags)}; }, flags, make_pattern, stream);
}

void Halo::add(const View* view, unsigned flags) {
  require_idle();
  Field field{};
  Pattern faces;
  comm_.together([&] {
    const Array array = grid_.checked(view, flags);
    field = {view->data, array, flags};
    grid_.add_faces(faces, array, flags);
  });
  match(comm_, faces);
  fields_.push_back(field);
  plan_.reset();
}

void Halo::remove(const void* data) {
  require_idle();
  // An array goes if any rank says so, which keeps their lists alike.
  Words goes;
  for (const Field& field : fields_) goes.push_back(field.data == data || !field.array.is_live() ? 1 : 0);
  comm_.combine(goes, MPI_MAX);

  std::vector<Field> kept;
  for (std::size_t k = 0; k < fields_.size(); ++k) {
    if (goes[k] == 0) kept.push_back(fields_[k]);
  }
  const int64_t removed = std::ssize(fields_) - std::ssize(kept);
  if (removed + removed_unasked_ == 0) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the array has not been added");
  removed_unasked_ += removed - 1;
  fields_ = std::move(kept);
  plan_.reset();
}

void Halo::start(fundal_stream stream) {
  require_idle();
  if (!plan_) {
    pattern_ = {};
    for (const Field& field : fields_) grid_.add_faces(pattern_, field.array, field.flags);
    plan_ = std::make_unique<Plan>(comm_, PlansByShape::kChannels, pattern_);
  }
  plan_->start({}, [&]() -> const Pattern& { return pattern_; }, stream);
}

void Halo::finish(fundal_stream stream) {
  require_under_way(plan_.get(), true);
  plan_->finish(stream);
}

}  // namespace fundal::mpi
