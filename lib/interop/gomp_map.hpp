// What libgomp would do for twins on a GPU, done for regions that it runs on the host.
//
// A region finds its variables through a list of addresses. Those inside a twin become the device copy's. A descriptor
// or struct that points to a twin is replaced by a private copy that points to the device, so that other threads still
// see the host array.
#pragma once

#include <vector>

#include "fundal_bindings.h"
#include "memory/address_table.hpp"
#include "objects/twins.hpp"

namespace fundal {

class GompRegion {
 public:
  // Rewrites the map's addresses.
  void redirect(const fundal_gomp_map& map, AddressTable& table);

  // Gives the program's variables what the region has changed in their copies.
  void write_back() const;

 private:
  // Some of the program's memory that may hold addresses.
  struct Variable {
    Span span;
    std::vector<std::byte> storage = {};  // empty unless the region gets a copy
    std::vector<std::byte> before = {};   // the copy as the region found it

    [[nodiscard]] int64_t copy_of(int64_t address) const;
  };

  void find_variables(const fundal_gomp_map& map, AddressTable& table);
  void copy_variables_that_lead_to_twins(AddressTable& table);
  [[nodiscard]] int64_t redirected(int64_t address, AddressTable& table) const;

  std::vector<Variable> variables_;  // ascending and disjoint
};

void update_twins(const fundal_gomp_map& map, AddressTable& table, Twins& twins);
void use_device_addresses(const fundal_gomp_map& map, AddressTable& table);

}  // namespace fundal
