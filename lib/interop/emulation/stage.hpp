// Sets the process up as loops on a device would find it: device memory is open, and every device copy is shown at its
// host array's addresses. The caller holds the emulator's lock.
#pragma once

#include <atomic>
#include <optional>
#include <thread>

#include "interop/emulation/device_copies.hpp"
#include "system/paused_threads.hpp"
#include "system/spare_stack.hpp"

namespace fundal {

// The program's OpenMP runtime, if it has one.
inline std::atomic<int (*)()> openmp_in_parallel{nullptr};
inline std::atomic<void (*)(int)> openmp_set_max_active_levels{nullptr};

bool is_in_parallel_region();

// An offloaded region, ready to run.
struct RegionRun {
  void (*body)(void*);
  void** arguments;
  std::vector<std::shared_ptr<Overlay>> overlays;
  bool is_openmp;
  bool is_among_threads;
};

class Stage {
 public:
  Stage(HiddenMemory& memory, DeviceCopies& copies) : memory_(memory), copies_(copies) {}

  // `region` must not lie on the stack, which its overlays may cover.
  void run(const RegionRun& region);

  // For fundal_loops_begin and fundal_loops_end, which may be nested.
  void begin_loops();
  void end_loops();

  // Once two threads outside OpenMP's teams have come here, every region takes it that others are about.
  void note_thread();

  // These two need no lock.
  [[nodiscard]] bool is_running_region() const { return region_ != nullptr; }
  [[nodiscard]] bool has_begun_loops() const { return begun_ > 0; }

  // Between begin_loops and end_loops, brings the host arrays back for the length of a directive.
  class Interval {
   public:
    explicit Interval(Stage& stage, bool is_among_threads = false);
    Interval(const Interval&) = delete;
    Interval& operator=(const Interval&) = delete;
    ~Interval();

   private:
    Stage& stage_;
    bool is_outermost_;
  };

 private:
  void open();
  void close();
  static void show(const std::vector<std::shared_ptr<Overlay>>& overlays);
  void hide(const std::vector<std::shared_ptr<Overlay>>& overlays);
  void report_double_write();
  [[nodiscard]] bool may_have_other_threads() const { return has_several_threads_ || is_in_parallel_region(); }

  HiddenMemory& memory_;
  DeviceCopies& copies_;
  int openings_ = 0;
  std::atomic<int> begun_{0};
  std::optional<std::vector<std::shared_ptr<Overlay>>> shown_for_loops_;
  std::atomic<const RegionRun*> region_{nullptr};
  std::optional<SpareStack> stack_;
  std::optional<PausedThreads> paused_;
  std::optional<std::thread::id> first_thread_;
  bool has_several_threads_ = false;
  bool was_written_twice_ = false;
  bool has_reported_double_write_ = false;
};

}  // namespace fundal
