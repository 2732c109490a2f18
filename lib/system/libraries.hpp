// The shared libraries in this process, also those that were opened privately, as Python opens its modules.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <vector>

namespace fundal {

// Grows whenever a library is loaded. Cheap enough to ask in every call.
std::uint64_t libraries_loaded();

// A dlsym handle for each library that defines the symbol. Each stays loaded until its handle is closed.
std::vector<void*> libraries_defining(const char* symbol);

template <class Function>
void find_function(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
}

}  // namespace fundal
