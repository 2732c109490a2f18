#include "comm/exchange.hpp"

#include "views/element_type.hpp"

namespace fundal::mpi {

// A rank that does not exist is left to the first start, where all ranks hear of it.
Transfer Exchange::checked(const Request& request, const Array& array) const {
  if (plan_) fail(FUNDAL_ERR_INVALID_ARGUMENT, "the exchange has been started, so nothing more can be added");
  Transfer transfer{array, request.rank, request.tag};
  if (request.index != nullptr) {
    fundal_index held = nullptr;
    check(fundal_index_hold(&held, &transfer.positions, request.index, &array.view, request.axis));
    transfer.index.reset(held, fundal_index_destroy);
    transfer.axis = request.axis;
  }
  return transfer;
}

void Exchange::send(const Request& request) {
  const Transfer transfer = checked(request, resolved(request.array, request.type, "array"));
  if (request.rank != MPI_PROC_NULL) pattern_.sends.push_back(transfer);
}

void Exchange::receive(const Request& request, const int* perm, int op) {
  Transfer transfer = checked(request, resolved_destination(request.array, request.type, "array"));
  View& view = transfer.array.view;
  checked_op(op, view, request.type, "array");
  transfer.op = op;
  if (perm != nullptr) {
    view = unpermuted(view, {perm, static_cast<std::size_t>(view.rank)});
    if (transfer.index) transfer.axis = perm[transfer.axis];
  }
  if (request.rank != MPI_PROC_NULL) pattern_.receives.push_back(transfer);
}

void Exchange::start(fundal_stream stream) {
  require_idle();
  if (!plan_) plan_ = std::make_unique<Plan>(comm_, 0, pattern_);
  plan_->start({}, [&]() -> const Pattern& { return pattern_; }, stream);
}

void Exchange::finish(fundal_stream stream) {
  require_under_way(plan_.get(), true);
  plan_->finish(stream);
}

}  // namespace fundal::mpi
