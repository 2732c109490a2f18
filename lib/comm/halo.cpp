#include "comm/halo.hpp"

namespace fundal::mpi {

void Halo::exchange(const View* view, fundal_type type, unsigned flags, fundal_stream stream) {
  const auto make_pattern = [&](const PlansByShape::Arrays& arrays) {
    Pattern pattern;
    grid_.add_faces(pattern, arrays.front(), flags);
    return pattern;
  };
  plans_by_shape_.run([&] { return PlansByShape::Arrays{grid_.checked(view, type, flags)}; }, flags, make_pattern,
                      stream);
}

void Halo::add(const View* view, fundal_type type, unsigned flags) {
  require_idle();
  Field field{};
  Pattern faces;
  comm_.together([&] {
    const Array array = grid_.checked(view, type, flags);
    field = {view->data, array, flags};
    grid_.add_faces(faces, array, flags);
  });
  match(comm_, faces);
  fields_.push_back(field);
  plan_.reset();
}

// Each rank says the same three things of each field, and all act on what any has said, which keeps their lists alike.
void Halo::remove(const void* data) {
  require_idle();
  enum Claim : std::size_t { is_freed, is_named, is_not_named, kClaims };
  Words claims;
  for (const Field& field : fields_) {
    claims.insert(claims.end(),
                  {field.array.is_live() ? 0 : 1, field.data == data ? 1 : 0, field.data != data ? 1 : 0});
  }
  comm_.combine(claims, MPI_MAX);
  const auto holds = [&](std::size_t field, Claim claim) { return claims[field * kClaims + claim] != 0; };

  // A newer array may have the address of a freed one.
  bool means_freed = false;
  for (std::size_t k = 0; k < fields_.size(); ++k)
    means_freed = means_freed || (holds(k, is_freed) && holds(k, is_named));

  std::vector<Field> kept;
  for (std::size_t k = 0; k < fields_.size(); ++k) {
    if (holds(k, is_freed)) continue;
    if (means_freed || !holds(k, is_named)) {
      kept.push_back(fields_[k]);
    } else if (holds(k, is_not_named)) {
      fail(FUNDAL_ERR_INVALID_ARGUMENT, "the ranks name different arrays");
    }
  }
  const int64_t removed = std::ssize(fields_) - std::ssize(kept);
  if (removed + removed_unasked_ == 0) {
    fail(FUNDAL_ERR_INVALID_ARGUMENT,
         "the array has not been added; one that is not from this library must be removed before it is deallocated");
  }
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
