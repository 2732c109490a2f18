#include "shapes.hpp"

#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>
#include <optional>
#include <random>
#include <sstream>

namespace bench {
namespace {

constexpr std::array<std::string_view, 4> kColumns{"name", "element_bytes", "extents", "permutation"};
constexpr double kMostBytes = 1e12;

std::string trimmed(const std::string& field) {
  const std::size_t first = field.find_first_not_of(" \t\r");
  return first == std::string::npos ? "" : field.substr(first, field.find_last_not_of(" \t\r") + 1 - first);
}

// Separators inside quotes do not count.
std::vector<std::string> split(const std::string& line, char separator) {
  std::vector<std::string> fields(1);
  bool is_quoted = false;
  for (const char letter : line) {
    if (letter == '"') {
      is_quoted = !is_quoted;
    } else if (letter == separator && !is_quoted) {
      fields.emplace_back();
    } else {
      fields.back() += letter;
    }
  }
  std::ranges::transform(fields, fields.begin(), trimmed);
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

// How a file is laid out. Without a heading, it has commas and the columns in our order.
struct Format {
  char separator = ',';
  std::array<std::size_t, kColumns.size()> places{0, 1, 2, 3};
};

// So that "Element Bytes" is the same heading as "element_bytes".
std::string letters_of(std::string_view heading) {
  std::string letters;
  for (const char letter : heading) {
    const auto code = static_cast<unsigned char>(letter);
    if (std::isalnum(code) != 0) letters += static_cast<char>(std::tolower(code));
  }
  return letters;
}

std::optional<Format> format_of_heading(const std::string& line) {
  for (const char separator : {',', ';', '\t'}) {
    std::vector<std::string> names = split(line, separator);
    std::ranges::transform(names, names.begin(), letters_of);
    Format format{separator};
    std::ranges::transform(kColumns, format.places.begin(), [&](std::string_view column) {
      return static_cast<std::size_t>(std::ranges::find(names, letters_of(column)) - names.begin());
    });
    if (std::ranges::max(format.places) < names.size()) return format;
  }
  return std::nullopt;
}

int64_t positive_number(const std::string& field) {
  int64_t number = 0;
  const auto [stop, error] = std::from_chars(field.data(), field.data() + field.size(), number);
  // A spreadsheet may write 8 as 8.0 or 8,00. But 8.000 may be eight thousand.
  constexpr std::array<std::string_view, 5> kEndings{"", ".0", ".00", ",0", ",00"};
  const std::string_view ending(stop, field.data() + field.size());
  const bool is_whole = std::ranges::find(kEndings, ending) != kEndings.end();
  if (error != std::errc{} || !is_whole || number < 1) {
    throw std::invalid_argument('"' + field + "\" is not a positive whole number");
  }
  return number;
}

Shape parse_shape(const std::vector<std::string>& row, const Format& format) {
  if (row.size() <= std::ranges::max(format.places)) {
    throw std::invalid_argument("it has too few fields, or is a heading that lacks a column");
  }
  std::vector<std::string> fields;
  fields.reserve(format.places.size());
  for (const std::size_t place : format.places) fields.push_back(row[place]);
  Shape shape{fields[0], positive_number(fields[1]), {}, {}};
  auto bytes = static_cast<double>(shape.element_bytes);
  for (const std::string& extent : split(fields[2], 'x')) {
    shape.extents.push_back(positive_number(extent));
    bytes *= static_cast<double>(shape.extents.back());
  }
  for (const std::string& axis : split(fields[3], 'x')) {
    shape.perm.push_back(static_cast<int>(std::min<int64_t>(positive_number(axis), INT32_MAX)) - 1);
  }
  std::vector<int> identity(shape.extents.size());
  std::iota(identity.begin(), identity.end(), 0);
  if (identity.empty() || identity.size() > FUNDAL_MAX_RANK) throw std::invalid_argument("the rank is not 1 to 15");
  if (!std::ranges::is_permutation(shape.perm, identity)) {
    throw std::invalid_argument(fields[3] + " is not a permutation of 1 to " + std::to_string(identity.size()));
  }
  if (bytes > kMostBytes) throw std::invalid_argument("the array is larger than a terabyte");
  return shape;
}

bool is_blank_or_comment(const std::string& line, const Format& format) {
  const std::vector<std::string> fields = split(line, format.separator);
  return fields.empty() || fields[0].starts_with('#');
}

bool is_shape(const std::string& line) {
  try {
    parse_shape(split(line, Format{}.separator), Format{});
    return true;
  } catch (const std::invalid_argument&) {
    return false;
  }
}

// What stands above the first heading is a title, unless there is a shape among it.
std::size_t title_length(const std::vector<std::string>& lines) {
  for (std::size_t k = 0; k < lines.size(); ++k) {
    if (is_blank_or_comment(lines[k], Format{})) continue;
    if (format_of_heading(lines[k])) return k;
    if (is_shape(lines[k])) break;
  }
  return 0;
}

std::string joined(const auto& numbers, int plus) {
  std::ostringstream result;
  for (const auto number : numbers) result << (result.tellp() > 0 ? "x" : "") << number + plus;
  return result.str();
}

// Only the generator's raw output is used, since the distributions differ between standard libraries.
Shape random_shape(std::mt19937& random, Sizes sizes) {
  const auto below = [&](std::size_t limit) { return static_cast<int64_t>(random() % limit); };
  Shape shape;
  shape.element_bytes = below(5) == 0 ? 1 + below(16) : int64_t{1} << below(5);
  const auto rank = static_cast<std::size_t>(2 + below(6));
  const auto size = static_cast<double>(below(80));
  const double bytes = sizes == Sizes::large ? 1e8 + 1e6 * size : 1e6 * std::pow(32, size / 80);
  double elements = bytes / static_cast<double>(shape.element_bytes);

  for (std::size_t left = rank; left > 0; --left) {
    const double even_share = std::pow(elements, 1 / static_cast<double>(left));
    const double spread = std::exp(static_cast<double>(below(200) - 100) / 100);
    const int64_t drawn = below(4) == 0 ? 2 + below(8) : std::max<int64_t>(std::llround(even_share * spread), 2);
    shape.extents.push_back(left == 1 ? std::max<int64_t>(std::llround(std::ceil(elements)), 2) : drawn);
    elements /= static_cast<double>(shape.extents.back());
  }
  const auto shuffle = [&](auto& values) {
    for (std::size_t k = rank - 1; k > 0; --k) std::swap(values[k], values[support::unsigned_size(below(k + 1))]);
  };
  shuffle(shape.extents);
  shape.perm.resize(rank);
  std::iota(shape.perm.begin(), shape.perm.end(), 0);
  while (std::ranges::is_sorted(shape.perm)) shuffle(shape.perm);
  shape.name = std::to_string(shape.element_bytes) + "B " + joined(shape.extents, 0) + " " + joined(shape.perm, 1);
  return shape;
}

}  // namespace

int64_t Shape::bytes() const {
  return std::accumulate(extents.begin(), extents.end(), element_bytes, std::multiplies());
}

std::vector<Shape> read_shapes(std::istream& file) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  if (!lines.empty() && lines[0].starts_with(kByteOrderMark)) lines[0].erase(0, kByteOrderMark.size());

  std::vector<Shape> shapes;
  Format format;
  for (std::size_t k = title_length(lines); k < lines.size(); ++k) {
    if (is_blank_or_comment(lines[k], format)) continue;
    if (const std::optional<Format> heading = format_of_heading(lines[k])) {
      format = *heading;
      continue;
    }
    try {
      shapes.push_back(parse_shape(split(lines[k], format.separator), format));
    } catch (const std::invalid_argument& error) {
      throw std::runtime_error("line " + std::to_string(k + 1) + " of the shapes: " + error.what() +
                               "; the columns are name,element_bytes,extents,permutation, as in cube,8,64x64x64,3x2x1");
    }
  }
  if (shapes.empty()) throw std::runtime_error("the shapes file has no shapes");
  return shapes;
}

std::vector<Shape> random_shapes(int count, unsigned seed, Sizes sizes) {
  std::mt19937 random(seed);
  std::vector<Shape> shapes(static_cast<std::size_t>(count));
  for (Shape& shape : shapes) shape = random_shape(random, sizes);
  return shapes;
}

}  // namespace bench
