#include "operations/fused_moves.hpp"

#include "kernels/kernel_list.hpp"

namespace fundal {
namespace {

// A corner of a block has seven neighbours to add.
constexpr std::size_t kLongestChain = 8;

template <class Value>
std::size_t append(std::vector<std::byte>& tables, const std::vector<Value>& values) {
  const std::size_t start = tables.size();
  const std::span bytes = std::as_bytes(std::span(values));
  tables.insert(tables.end(), bytes.begin(), bytes.end());
  return start;
}

}  // namespace

class FusedMoves::Planner {
 public:
  Planner(const Runner& runner, Executor& executor) : runner_(runner), executor_(executor) {}

  void add(const Group& group) {
    make_room(2);
    std::vector<CopyOffsets> copies = group.copies;
    for (CopyOffsets& offsets : copies) offsets = for_kernels(group.shape, offsets);
    launch_.plan.add_copies(job_for(group.shape, 1), group.shape.words(), group.shape.leading(), std::move(copies));
  }

  void add(const std::vector<Worked>& chain) {
    make_room(chain.size() + 2);
    std::vector<WorkedMove> moves;
    int64_t groups = 1;
    for (const Worked& worked : chain) {
      const CopyOffsets offsets = for_kernels(*worked.shape, worked.offsets);
      moves.push_back({offsets.dst, offsets.src, for_kernels(worked.shape->slots()[2], worked.term_offset), {}});
      if (!worked.index) continue;
      const Index::Groups listed = worked.index->groups(worked.use, runner_, executor_);
      moves.back().lists = listed.lists;
      groups = listed.count;
    }
    for (std::size_t k = chain.size() - 1; k > 0; --k) {
      launch_.plan.add_follower(job_for(*chain[k].shape, 1), moves[k], moves[k - 1]);
    }
    const auto [place, is_new] = job_numbers_.try_emplace({chain[0].shape, groups}, jobs_.size());
    if (is_new) jobs_.emplace_back(job_for(*chain[0].shape, groups), std::vector<WorkedMove>());
    jobs_[place->second].second.push_back(moves[0]);
  }

  std::vector<Launch> launches() && {
    end_launch();
    return std::move(launches_);
  }

 private:
  void make_room(std::size_t slots) {
    if (launch_.slots.size() + slots > kMostBases) end_launch();
  }

  std::uint8_t base_for(const SlotUse& use) {
    auto found = std::ranges::find(launch_.slots, use.slot, &SlotUse::slot);
    if (found == launch_.slots.end()) found = launch_.slots.insert(found, use);
    return narrow<std::uint8_t>(found - launch_.slots.begin());
  }

  MoveJob job_for(const MoveShape& shape, int64_t groups) {
    MoveJob job = shape.job(groups, runner_.is_cpu());
    job.dst_base = base_for(shape.slots()[0]);
    job.src_base = base_for(shape.slots()[1]);
    job.term_base = base_for(shape.slots()[2]);
    return job;
  }

  // A fixed operand's offset is its whole address.
  [[nodiscard]] int64_t for_kernels(const SlotUse& use, int64_t offset) const {
    return use.slot == Slotted::kFixed ? address_of(runner_.address(pointer_to(offset), use.place)) : offset;
  }

  [[nodiscard]] CopyOffsets for_kernels(const MoveShape& shape, CopyOffsets offsets) const {
    return {for_kernels(shape.slots()[0], offsets.dst), for_kernels(shape.slots()[1], offsets.src)};
  }

  void end_launch() {
    for (const auto& [job, moves] : std::exchange(jobs_, {})) launch_.plan.add_worked_moves(job, moves);
    job_numbers_.clear();
    Launch launch = std::exchange(launch_, {});
    const MovePlan plan = std::exchange(launch.plan, {});
    if (plan.jobs.empty()) return;

    launch.kernel.first_job = narrow<int>(plan.follower_jobs.size());
    launch.kernel.job_count = narrow<int>(plan.jobs.size());
    launch.kernel.block_count = plan.blocks;
    append(launch.tables, plan.follower_jobs);
    append(launch.tables, plan.jobs);
    launch.tables.resize(static_cast<std::size_t>(round_up(std::ssize(launch.tables), alignof(CopyOffsets))));
    launch.copies_at = append(launch.tables, plan.copies);
    if (!plan.worked_moves.empty()) launch.worked_moves_at = append(launch.tables, plan.worked_moves);
    if (const OptionalStream queue = runner_.queue()) {
      launch.on_device = executor_.make_table(queue->device, std::exchange(launch.tables, {}));
    }
    launches_.push_back(std::move(launch));
  }

  const Runner& runner_;
  Executor& executor_;
  std::vector<Launch> launches_;
  Launch launch_;
  std::vector<std::pair<MoveJob, std::vector<WorkedMove>>> jobs_;  // of its worked moves
  std::map<std::pair<const MoveShape*, int64_t>, std::size_t> job_numbers_;
};

int FusedMoves::add(const Move& move, const MoveShape& shape) {
  launches_.reset();
  if (shape.is_copy()) {
    group_of(shape).copies.push_back(shape.offsets());
  } else {
    chains_.push_back({worked(move, shape)});
  }
  return narrow<int>(std::ssize(chains_) - 1);
}

bool FusedMoves::follow(int leader, const Move& move, const MoveShape& shape) {
  std::vector<Worked>& chain = chains_[static_cast<std::size_t>(leader)];
  if (chain.size() == kLongestChain) return false;
  launches_.reset();
  chain.push_back(worked(move, shape));
  return true;
}

FusedMoves::Group& FusedMoves::group_of(const MoveShape& shape) {
  shape.write_key(key_);
  Group*& group = group_by_key_[key_];
  if (group == nullptr) group = &groups_.emplace_back(Group{shape});
  return *group;
}

FusedMoves::Worked FusedMoves::worked(const Move& move, const MoveShape& shape) {
  Worked result{&group_of(shape).shape, shape.offsets(), 0, nullptr, Index::Use::gather};
  if (move.linear && move.linear->has_array()) {
    result.term_offset = Bindings::offset(move.linear->term.view.data, move.linear->term.slot);
  }
  if (!move.listing) return result;
  result.index = move.listing->index;
  if (move.listing->side == Side::dst) {
    result.use = move.op == FUNDAL_OP_REPLACE ? Index::Use::replace : Index::Use::combine;
  }
  return result;
}

void FusedMoves::run(const Runner& runner, Executor& executor, const Bindings& bindings) {
  if (!launches_) {
    Planner planner(runner, executor);
    for (const Group& group : groups_) {
      if (!group.copies.empty() && !runner.is_cpu()) planner.add(group);
    }
    indices_ = std::make_shared<std::vector<std::shared_ptr<Index>>>();
    for (const std::vector<Worked>& chain : chains_) {
      planner.add(chain);
      if (chain[0].index) indices_->push_back(chain[0].index);
    }
    launches_ = std::make_shared<std::vector<Launch>>(std::move(planner).launches());
  }

  if (runner.is_cpu()) copy_on_cpu(runner, bindings);
  if (!indices_->empty()) runner.keep(indices_);
  for (const Launch& launch : *launches_) {
    MoveKernel kernel = launch.kernel;
    const std::byte* const tables = runner.queue() ? runner.address(launch.on_device) : launch.tables.data();
    kernel.jobs = reinterpret_cast<const MoveJob*>(tables);
    kernel.copies = reinterpret_cast<const CopyOffsets*>(tables + launch.copies_at);
    if (launch.worked_moves_at)
      kernel.worked_moves = reinterpret_cast<const WorkedMove*>(tables + *launch.worked_moves_at);
    std::ranges::transform(launch.slots, kernel.bases, [&](const SlotUse& use) {
      const void* const array = bindings.array(use.slot);
      const int64_t shift = array == nullptr ? 0 : address_of(runner.address(array, use.place)) - address_of(array);
      return bindings.base(use.slot) + shift;
    });
    runner.launch({kernel});
  }
}

// A CPU copies whole runs much faster than it runs the kernel.
void FusedMoves::copy_on_cpu(const Runner& runner, const Bindings& bindings) const {
  for (const Group& group : groups_) {
    StridedCopy copy = group.shape.copy();
    for (const CopyOffsets offsets : group.copies) {
      copy.dst = pointer_to(bindings.base(group.shape.slots()[0].slot) + offsets.dst);
      copy.src = pointer_to(bindings.base(group.shape.slots()[1].slot) + offsets.src);
      runner.copy_on_cpu(copy);
    }
  }
}

}  // namespace fundal
