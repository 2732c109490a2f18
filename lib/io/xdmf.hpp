// The XDMF text through which ParaView and VisIt read a file.
#pragma once

#include <map>

#include "io/element.hpp"

namespace fundal::io {

struct Entry {
  Element element;
  Shape shape;
};

// A file's datasets, by name.
using Contents = std::map<std::string, Entry>;

// Refuses what XML cannot hold: control characters, and bytes that are not UTF-8.
void require_plain_text(std::string_view words, const char* what);

// These are for a file that has coordinates. It is named without its folder, so that the two can be moved together.
void warn_if_nothing_is_shown(const std::string& file_name, const Contents& contents);
std::string xdmf_text(const std::string& file_name, const Contents& contents, std::optional<double> time);

}  // namespace fundal::io
