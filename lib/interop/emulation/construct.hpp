// An OpenMP or OpenACC directive, read from what GCC hands to libgomp. It owns all that it needs to be carried out
// later.
#pragma once

#include <vector>

#include "base/numbers.hpp"
#include "fundal_gomp.h"

namespace fundal {

// One item of a data clause.
struct Item {
  enum class Role {
    data,
    descriptor,  // of an array that another item names
    pointer,     // by which the region reaches another item
    attachment,  // such a pointer, inside a derived type
    device_use,  // asks for a device address
  };

  Role role;
  Span span;
  std::size_t position;  // in the directive's list
  bool copies_in = false;
  bool copies_out = false;
  bool always = false;  // copies even if the data is present already, or stays so
  bool must_be_present = false;
  bool may_be_partly_present = false;
  bool drops_all_references = false;
  std::vector<std::byte> value = {};  // of a descriptor or pointer, when the directive was met
};

struct Construct {
  Construct(const fundal_gomp_directive& directive, bool in_parallel_region);

  fundal_gomp_action action;
  bool is_openacc;
  bool is_among_threads;
  int queue;
  bool is_late;  // it may be carried out after its procedure has returned
  std::vector<Item> items;

  void (*body)(void*);
  std::vector<void*> arguments;
  void** results;  // the program's own list, which receives device addresses

 private:
  std::vector<std::vector<std::byte>> private_values_;
};

}  // namespace fundal
