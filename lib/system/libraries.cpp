#include "system/libraries.hpp"

#include <link.h>

#include <set>
#include <string>

namespace fundal {

std::uint64_t libraries_loaded() {
  std::uint64_t count = 0;
  const auto read_first = [](dl_phdr_info* library, std::size_t /*size*/, void* result) {
    *static_cast<std::uint64_t*>(result) = library->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(read_first, &count);
  return count;
}

std::vector<void*> libraries_defining(const char* symbol) {
  std::vector<std::string> files;
  const auto list = [](dl_phdr_info* library, std::size_t /*size*/, void* result) {
    static_cast<std::vector<std::string>*>(result)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(list, &files);

  std::vector<void*> libraries;
  std::set<void*> definitions{nullptr};
  for (const std::string& file : files) {
    void* const library = dlopen(file.empty() ? nullptr : file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    // The search covers what the library depends on too, so the one that has the definition is opened in its place.
    void* const definition = dlsym(library, symbol);
    Dl_info home{};
    if (definitions.insert(definition).second && dladdr(definition, &home) != 0) {
      void* const opened = dlopen(home.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
      libraries.push_back(opened != nullptr ? opened : dlopen(nullptr, RTLD_LAZY));
    }
    dlclose(library);
  }
  static_cast<void>(dlerror());  // not the program's business
  return libraries;
}

}  // namespace fundal
