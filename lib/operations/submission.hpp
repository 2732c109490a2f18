// One call's work on one stream. An operation gets its operands, its scratch and its launches from here, so it cannot
// forget to resolve a twin, to refuse what a capture cannot record, to tell a graph of its arrays, or to name them in
// a message.
#pragma once

#include "operations/operand.hpp"

namespace fundal {

class Submission {
 public:
  // Calls `work(submission)`. Without a stream, each step blocks. If one has, a late failure is reported at the end.
  template <class Work>
  static void run(const Services& services, OptionalStream stream, const Work& work) {
    Submission submission(services, stream);
    try {
      work(submission);
    } catch (const Error& error) {
      throw submission.with_labels(error);
    }
    submission.tell_graph();
    if (submission.has_waited_) services.late_failures.report();
  }

  [[nodiscard]] const Services& services() const { return services_; }
  [[nodiscard]] OptionalStream stream() const { return stream_; }

  // See find_operand. A destination may not have the same element twice.
  Operand source(const View& view, fundal_type type, const char* role, Meaning meaning = Meaning::device_copy);
  Operand destination(const View& view, fundal_type type, const char* role, Meaning meaning = Meaning::device_copy);

  // For operands that were found by an earlier call. Refuses if one has been freed; `since` is as for require_live.
  void use(Dependencies& kept, const char* since);

  // An array without gaps that kernels can use together with `neighbour`. It lasts until this call's work is done.
  Operand temporary(const View& shape, fundal_type type, Endpoint neighbour);

  // A temporary that holds the array's values.
  Operand copy_beside(const Operand& array, Endpoint neighbour);

  // The two have one shape, and may overlap.
  void copy(const Operand& dst, const Operand& src, Conversion conversion = Conversion::none);
  void fill(const Operand& dst, std::span<const std::byte> element);

  // Whether one kernel can use both. If not, one needs a temporary beside the other.
  [[nodiscard]] bool are_within_reach(const Operand& a, const Operand& b) const {
    return services_.executor.are_within_reach({a.endpoint, b.endpoint});
  }

  // Has `work` launch its kernels, on memory at two ends that are within reach.
  void launch(Endpoints ends, const std::function<void(const Runner&)>& work,
              Executor::Return when = Executor::Return::when_queued) {
    services_.executor.run_kernels(ends, stream_, when, work);
    if (when == Executor::Return::when_done || blocks(ends)) has_waited_ = true;
  }

 private:
  struct Named {
    const char* role;
    const void* address;
    std::optional<LiveRange> allocation;
  };

  Submission(const Services& services, OptionalStream stream) : services_(services), stream_(stream) {}

  [[nodiscard]] bool blocks(Endpoints ends) const { return !stream_ || ends.any_in(Space::pageable); }
  [[nodiscard]] Error with_labels(const Error& error) const;
  void tell_graph();

  template <class Action>
  void traced(const char* event, const Operand& dst, const Operand* src, Action action);

  const Services& services_;
  OptionalStream stream_;
  bool has_waited_ = false;
  // Enough for most calls, which then take nothing from the heap.
  std::array<std::byte, 4 * sizeof(Named) + 64> room_;
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size()};
  std::pmr::vector<Named> named_{&memory_};
  std::vector<const Dependencies*> kept_;
  std::vector<std::shared_ptr<void>> lent_;
};

}  // namespace fundal
