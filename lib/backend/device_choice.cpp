#include "backend/device_choice.hpp"

#include "fundal_bindings.h"

namespace fundal {
namespace {

struct ThreadChoice {
  bool follows_mydev = false;
  int device = 0;
  int64_t assignments = -1;  // how many there had been when it chose
};

thread_local ThreadChoice thread_choice;

int read_mydev() { return std::atomic_ref(fundal_mydev).load(std::memory_order_relaxed); }

}  // namespace

void follow_mydev(bool on) { thread_choice.follows_mydev = on; }
bool follows_mydev() { return thread_choice.follows_mydev; }

int DeviceChoice::wanted() {
  if (!follows_mydev()) return backend_.current_device();
  const int mydev = notice_assignment();
  if (!has_mydev_) return backend_.current_device();
  return thread_choice.assignments == assignments_ ? thread_choice.device : mydev;
}

int DeviceChoice::current() {
  const int device = wanted();
  return device >= 0 && device < backend_.device_count() ? device : backend_.current_device();
}

bool DeviceChoice::has_mydev() {
  notice_assignment();
  return has_mydev_;
}

void DeviceChoice::choose_for_thread(int device) {
  notice_assignment();
  thread_choice.device = device;
  thread_choice.assignments = assignments_;
}

void DeviceChoice::set_mydev(int device) {
  const std::scoped_lock lock(mutex_);
  std::atomic_ref(fundal_mydev).store(device, std::memory_order_relaxed);
  last_seen_ = device;
  has_mydev_ = true;
}

int DeviceChoice::notice_assignment() {
  if (const int mydev = read_mydev(); mydev == last_seen_) return mydev;
  const std::scoped_lock lock(mutex_);
  const int mydev = read_mydev();
  if (mydev != last_seen_) {
    ++assignments_;
    has_mydev_ = true;
    last_seen_ = mydev;
  }
  return mydev;
}

}  // namespace fundal
