// Allocating and freeing: the pools, the registry, the address table and the checker, kept in step.
#pragma once

#include <string_view>

#include "memory/address_table.hpp"
#include "memory/checker.hpp"
#include "report/trace.hpp"

namespace fundal {

struct Request {
  int64_t bytes = 0;
  Place place = {};
  OptionalStream stream = std::nullopt;
  std::string_view label = {};
  Purpose purpose = Purpose::array;
  bool names_space = true;  // otherwise device memory is only the default
};

class Allocator {
 public:
  // `checker` and `trace` are null unless they are switched on.
  Allocator(Pools& pools, Registry& registry, AddressTable& table, Checker* checker, Trace* trace)
      : pools_(pools), registry_(registry), table_(table), checker_(checker), trace_(trace) {}

  std::byte* allocate(const Request& request);

  // Refuses what is not a live block of that purpose. If it reports corruption, the block has been freed.
  void free(void* address, OptionalStream stream, Purpose purpose = Purpose::array);

  void check();
  void trim();

  // Why an address is not a block that can be freed, as far as we can tell.
  std::string explain(const void* address);

 private:
  Pool::Block* take(const Request& request);
  [[noreturn]] void out_of_memory(const Request& request);
  void record(std::string_view event, Trace::Clock::time_point start, const LiveRange& range, std::string_view label);

  Pools& pools_;
  Registry& registry_;
  AddressTable& table_;
  Checker* checker_;
  Trace* trace_;
};

}  // namespace fundal
