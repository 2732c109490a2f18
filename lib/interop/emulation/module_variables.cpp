#include "interop/emulation/module_variables.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <fstream>
#include <mutex>
#include <utility>

#include "base/span_map.hpp"
#include "base/text.hpp"

namespace fundal {
namespace {

using Section = ElfW(Shdr);

struct State {
  std::mutex mutex;
  std::vector<const void*> unread;
  std::vector<DeclaredVariable> declared;
  SpanMap<std::size_t> places;  // in `named`
  std::vector<ModuleVariable> named;
};

State& state() {
  static auto* const only = new State;
  return *only;
}

class ElfFile {
 public:
  explicit ElfFile(const char* path) : file_(path, std::ios::binary) {
    const auto header = read<ElfW(Ehdr)>(0, sizeof(ElfW(Ehdr)));
    if (!header.empty()) sections_ = read<Section>(header[0].e_shoff, header[0].e_shnum * sizeof(Section));
    if (!sections_.empty()) section_names_ = strings(header[0].e_shstrndx);
  }

  [[nodiscard]] const Section* find(std::string_view name) const {
    const auto found = std::ranges::find_if(sections_, [&](const Section& section) {
      return section.sh_name < section_names_.size() && name == &section_names_[section.sh_name];
    });
    return found == sections_.end() ? nullptr : &*found;
  }

  std::string strings(std::size_t section) {
    if (section >= sections_.size()) return {};
    const std::vector<char> letters = read<char>(sections_[section].sh_offset, sections_[section].sh_size);
    return {letters.begin(), letters.end()};
  }

  template <class Item>
  std::vector<Item> read(std::size_t offset, std::size_t bytes) {
    std::vector<Item> items(bytes / sizeof(Item));
    file_.seekg(static_cast<std::streamoff>(offset));
    file_.read(reinterpret_cast<char*>(items.data()), static_cast<std::streamsize>(items.size() * sizeof(Item)));
    return file_ ? items : std::vector<Item>();
  }

 private:
  std::ifstream file_;
  std::vector<Section> sections_;
  std::string section_names_;
};

void read_declared(const Section& list, int64_t base) {
  struct Listed {
    const std::byte* address;
    int64_t bytes;  // negative for one with `link`, which data clauses map like any other
  };
  const auto* const first = reinterpret_cast<const Listed*>(pointer_to(base + static_cast<int64_t>(list.sh_addr)));
  for (const Listed& listed : std::span(first, list.sh_size / sizeof(Listed))) {
    if (listed.bytes <= 0) continue;
    const std::span value(listed.address, static_cast<std::size_t>(listed.bytes));
    DeclaredVariable& variable =
        state().declared.emplace_back(DeclaredVariable{Span::at(value.data(), listed.bytes), {}});
    if (std::ranges::any_of(value, [](std::byte byte) { return byte != std::byte{}; })) {
      variable.first_value.assign(value.begin(), value.end());
    }
  }
}

// gfortran calls them __module_MOD_variable.
void read_names(ElfFile& file, const Section& symbols, int64_t base, bool may_be_declared) {
  const std::string names = file.strings(symbols.sh_link);
  for (const auto& symbol : file.read<ElfW(Sym)>(symbols.sh_offset, symbols.sh_size)) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_size == 0 || symbol.st_name >= names.size()) continue;
    const std::string_view name = &names[symbol.st_name];
    const std::size_t joint = name.find("_MOD_");
    const Span span =
        Span::at(pointer_to(base + static_cast<int64_t>(symbol.st_value)), static_cast<int64_t>(symbol.st_size));
    if (!name.starts_with("__") || joint == std::string_view::npos || state().places.overlapping(span) != nullptr)
      continue;
    state().places.insert(span, state().named.size());
    state().named.push_back(
        {text("{} of module {}", name.substr(joint + 5), name.substr(2, joint - 2)), span, may_be_declared});
  }
}

void read_object(const void* address) {
  Dl_info ignored{};
  link_map* object = nullptr;
  if (dladdr1(address, &ignored, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0) return;
  const auto base = static_cast<int64_t>(object->l_addr);
  ElfFile file(*object->l_name == '\0' ? "/proc/self/exe" : object->l_name);
  const Section* const list = file.find(".gnu.offload_vars");
  if (list != nullptr) read_declared(*list, base);
  if (const Section* const symbols = file.find(".symtab")) {
    read_names(file, *symbols, base, list == nullptr && file.find(".gnu.offload_funcs") == nullptr);
  }
}

}  // namespace

void note_loaded_object(const void* address, bool read_now) {
  const std::scoped_lock lock(state().mutex);
  read_now ? read_object(address) : state().unread.push_back(address);
}

std::vector<DeclaredVariable> take_declared_variables() {
  const std::scoped_lock lock(state().mutex);
  for (const void* const address : std::exchange(state().unread, {})) read_object(address);
  return std::exchange(state().declared, {});
}

std::optional<ModuleVariable> module_variable_at(int64_t address) {
  const std::scoped_lock lock(state().mutex);
  const auto* const entry = state().places.containing(address);
  return entry == nullptr ? std::nullopt : std::optional(state().named[entry->value]);
}

}  // namespace fundal
