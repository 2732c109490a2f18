#include "system/paused_threads.hpp"

#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <filesystem>
#include <fstream>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "system/spare_stack.hpp"

namespace fundal {
namespace {

using namespace std::chrono_literals;

enum Stage : int { running, asked, deciding, paused, released };

// Where one thread waits. Seats are reused and never freed, since a signal may arrive late.
struct Seat {
  std::atomic<int> thread{0};
  std::atomic<int> stage{running};
  int64_t last_instruction = 0;
  SpareStack stack{256 * KiB};
};

struct State {
  std::deque<Seat> seats;
  std::set<int> deaf_threads;
  std::vector<Span> code_that_locks;
};

State& state() {
  static auto* const only = new State;
  return *only;
}

int64_t instruction_of([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  return context.uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
  return static_cast<int64_t>(context.uc_mcontext.pc);
#else
  return 0;
#endif
}

void sit(void* seat) noexcept {
  std::atomic<int>& stage = static_cast<Seat*>(seat)->stage;
  stage = paused;
  stage.wait(paused);
}

// A thread inside malloc or a write statement may hold a lock that we need, so it is asked again. One that is twice
// found at the same instruction is asleep there.
void on_signal(int /*signal*/, siginfo_t* info, void* context) {
  if (info->si_code != SI_QUEUE || info->si_pid != getpid()) return;
  Seat& seat = *static_cast<Seat*>(info->si_value.sival_ptr);
  int expected = asked;
  if (seat.thread != syscall(SYS_gettid) || !seat.stage.compare_exchange_strong(expected, deciding)) return;

  const int saved_errno = errno;
  const int64_t instruction = instruction_of(*static_cast<ucontext_t*>(context));
  const bool may_hold_lock =
      std::ranges::any_of(state().code_that_locks, [&](Span code) { return code.contains(instruction); });
  if (!may_hold_lock || std::exchange(seat.last_instruction, instruction) == instruction) seat.stack.run(sit, &seat);
  seat.stage = running;
  errno = saved_errno;
}

int note_code_that_locks(dl_phdr_info* library, std::size_t /*size*/, void* /*data*/) {
  const std::string_view path = library->dlpi_name;
  const auto is_named = [&](const char* name) { return path.find(name) != std::string_view::npos; };
  if (!is_named("/libc.so") && !is_named("/ld-") && !is_named("/libgfortran")) return 0;
  for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    const auto begin = static_cast<int64_t>(library->dlpi_addr + segment.p_vaddr);
    if ((segment.p_flags & PF_X) != 0) {
      state().code_that_locks.push_back({begin, begin + static_cast<int64_t>(segment.p_memsz)});
    }
  }
  return 0;
}

bool install_handler() {
  dl_iterate_phdr(note_code_that_locks, nullptr);
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER;
  return sigaction(pause_signal(), &action, nullptr) == 0;
}

void ask(Seat& seat) {
  siginfo_t info{};
  info.si_signo = pause_signal();
  info.si_code = SI_QUEUE;
  info.si_pid = getpid();
  info.si_value.sival_ptr = &seat;
  seat.stage = asked;
  syscall(SYS_rt_tgsigqueueinfo, getpid(), seat.thread.load(), pause_signal(), &info);
}

// A thread that runs with the signal blocked is likely to be starting another, and will soon take it.
bool sleeps_with_signal_blocked(int thread) {
  std::ifstream status(text("/proc/self/task/{}/status", thread));
  bool sleeps = false;
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("State:")) sleeps = line.find("(sleeping)") != std::string::npos;
    if (line.starts_with("SigBlk:")) {
      return sleeps && ((std::stoull(line.substr(7), nullptr, 16) >> (pause_signal() - 1)) & 1U) != 0;
    }
  }
  return false;
}

}  // namespace

PausedThreads::PausedThreads() {
  [[maybe_unused]] static const bool is_installed = install_handler();
  const auto self = syscall(SYS_gettid);
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  // A thread may start another before it pauses, so the list is read until a whole one had paused beforehand.
  for (int clean_passes = 0; clean_passes < 2;) {
    const bool is_overdue = std::chrono::steady_clock::now() > deadline;
    bool is_clean = true;
    std::error_code unreadable;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task", unreadable)) {
      const int thread = std::stoi(entry.path().filename());
      if (thread != self && !has_paused(thread, is_overdue)) is_clean = false;
    }
    clean_passes = is_clean ? clean_passes + 1 : 0;
    if (!is_clean) std::this_thread::sleep_for(10us);
  }
}

// Takes the next step towards it. Also true of a thread that cannot be paused.
bool PausedThreads::has_paused(int thread, bool is_overdue) {
  std::deque<Seat>& seats = state().seats;
  std::size_t number = 0;
  while (number < seats_taken_ && seats[number].thread != thread) ++number;
  const bool is_seated = number < seats_taken_;
  if (is_seated && seats[number].stage == paused) return true;
  if (is_overdue) state().deaf_threads.insert(thread);
  if (state().deaf_threads.contains(thread) || sleeps_with_signal_blocked(thread)) return true;

  if (!is_seated) {
    if (number == seats.size()) seats.emplace_back();
    seats[number].thread = thread;
    seats[number].last_instruction = 0;
    ++seats_taken_;
  }
  if (seats[number].stage == running) ask(seats[number]);
  return false;
}

PausedThreads::~PausedThreads() {
  for (bool has_all_left = false; !std::exchange(has_all_left, true);) {
    for (Seat& seat : state().seats) {
      int expected = asked;
      seat.stage.compare_exchange_strong(expected, running);
      if (expected == paused) {
        seat.stage = released;
        seat.stage.notify_one();
      }
      if (seat.stage != running) has_all_left = false;
    }
    if (!has_all_left) std::this_thread::sleep_for(10us);
  }
}

}  // namespace fundal
