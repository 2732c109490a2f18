// Which device a call means when it names none.
//
// A C call means the calling thread's current device, as the GPU runtime has it. A Fortran call means `mydev`, which
// the whole process shares, unless its thread has chosen another device since `mydev` was last assigned to.
#pragma once

#include <atomic>
#include <mutex>

#include "backend/backend.hpp"

namespace fundal {

// For the calling thread's next calls.
void follow_mydev(bool on);
bool follows_mydev();

class DeviceChoice {
 public:
  explicit DeviceChoice(Backend& backend) : backend_(backend) {}

  // May be any number, since programs assign to `mydev`.
  int wanted();

  // For calls that only need some device: the GPU runtime's current one if the wanted one does not exist.
  int current();

  // Whether anything has given `mydev` a value; until then Fortran calls follow the C rule.
  bool has_mydev();

  void choose_for_thread(int device);
  void set_mydev(int device);

 private:
  int notice_assignment();

  Backend& backend_;
  std::mutex mutex_;
  std::atomic<int> last_seen_{0};
  std::atomic<bool> has_mydev_{false};
  std::atomic<int64_t> assignments_{0};  // by the program itself, which override every thread's choice
};

}  // namespace fundal
