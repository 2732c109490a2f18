// Lets the program's own loops run on the emulated back end, whose memory is otherwise closed to the CPU.
#pragma once

#include <atomic>
#include <mutex>

#include "backend/backend.hpp"
#include "memory/address_table.hpp"

namespace fundal {

class EmulatedLoops {
 public:
  EmulatedLoops(Backend& backend, AddressTable& table) : backend_(backend), table_(table) {}

  // Device memory is open while any thread is between these.
  void open();
  void close();

  // fundal_loops_begin and fundal_loops_end. Nothing says what those loops use, so every twin changes places with its
  // host array.
  void begin();
  void end();

  [[nodiscard]] bool are_twins_swapped() const { return begun_ > 0; }
  void require_twins_in_place() const;

 private:
  void swap_twins();

  Backend& backend_;
  AddressTable& table_;
  std::recursive_mutex mutex_;
  int openings_ = 0;
  std::atomic<int> begun_{0};
};

}  // namespace fundal
