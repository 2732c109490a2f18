#include "io/xdmf.hpp"

#include "base/text.hpp"
#include "io/format.hpp"
#include "report/log.hpp"
#include "views/element_type.hpp"

namespace fundal::io {
namespace {

std::string escaped(std::string_view raw) {
  const std::map<char, const char*> entities{{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}};
  std::string result;
  for (const char letter : raw) {
    const auto entity = entities.find(letter);
    result += entity != entities.end() ? entity->second : std::string(1, letter);
  }
  return result;
}

// The slowest first.
std::string dimensions(const Shape& shape) {
  std::string result;
  for (const int64_t extent : shape) result = text("{}{}{}", extent, result.empty() ? "" : " ", result);
  return result;
}

// A plane may leave out the axis along which it has one point.
Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

bool holds_coordinates(const std::string& name) {
  return name == name_of_coordinates(0) || name == name_of_coordinates(1) || name == name_of_coordinates(2);
}

bool can_be_shown(Element element) {
  return element.core_type() != FUNDAL_TYPE_OTHER && !checked_type(element.type, "dataset").is_complex();
}

Shape grid_of(const Contents& contents) {
  Shape grid;
  for (std::size_t axis = 0; axis < 3; ++axis) grid.push_back(contents.at(name_of_coordinates(axis)).shape.front());
  return grid;
}

bool is_shown_on(const Shape& grid, const std::string& name, const Entry& entry) {
  const bool fits = !entry.shape.empty() && without_ones(entry.shape) == without_ones(grid);
  return fits && !holds_coordinates(name) && can_be_shown(entry.element);
}

std::string data_item(const std::string& file_name, const std::string& name, const Entry& entry) {
  // Readers would trim any other first letter.
  const std::string path = static_cast<signed char>(file_name.front()) > ' ' ? file_name : "./" + file_name;
  const char* const integer = entry.element.bytes == 1 ? "Char" : "Int";
  const char* const number = is_real(checked_type(entry.element.type, "dataset").number) ? "Float" : integer;
  return text(R"(        <DataItem Format="HDF" NumberType="{}" Precision="{}" Dimensions="{}">{}:/{}</DataItem>{})",
              number, entry.element.bytes, dimensions(entry.shape), escaped(path), escaped(name_for_viewers(name)),
              '\n');
}

}  // namespace

void require_plain_text(std::string_view words, const char* what) {
  if (printable(words) != words) fail(FUNDAL_ERR_INVALID_ARGUMENT, "{} has control characters, or is not UTF-8", what);
}

void warn_if_nothing_is_shown(const std::string& file_name, const Contents& contents) {
  const Shape grid = grid_of(contents);
  for (const auto& [name, entry] : contents) {
    if (is_shown_on(grid, name, entry)) return;
  }
  log(LogLevel::warn,
      text("{} has no real or integer dataset with its grid's {} x {} x {} points, so a viewer shows none",
           printable(file_name), grid[0], grid[1], grid[2]));
}

std::string xdmf_text(const std::string& file_name, const Contents& contents, std::optional<double> time) {
  const Shape grid = grid_of(contents);
  std::string coordinates;
  for (std::size_t axis = 0; axis < 3; ++axis)
    coordinates += data_item(file_name, name_of_coordinates(axis), contents.at(name_of_coordinates(axis)));

  std::string attributes;
  for (const auto& [name, entry] : contents) {
    if (!is_shown_on(grid, name, entry)) continue;
    Entry on_grid = entry;
    on_grid.shape = grid;  // one of ParaView's readers needs all three extents
    attributes += text("      <Attribute Name=\"{}\" AttributeType=\"Scalar\" Center=\"Node\">\n{}      </Attribute>\n",
                       escaped(name), data_item(file_name, name, on_grid));
  }

  constexpr const char* kDocument = R"(<?xml version="1.0" encoding="UTF-8"?>
<Xdmf Version="2.0">
  <Domain>
    <Grid Name="grid" GridType="Uniform">
{}      <Topology TopologyType="3DRectMesh" Dimensions="{}"/>
      <Geometry GeometryType="VXVYVZ">
{}      </Geometry>
{}    </Grid>
  </Domain>
</Xdmf>
)";
  return text(kDocument, time ? text("      <Time Value=\"{}\"/>\n", *time) : "", dimensions(grid), coordinates,
              attributes);
}

}  // namespace fundal::io
