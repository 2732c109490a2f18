#include "runtime/reports.hpp"

#include "api/guard.hpp"

using namespace fundal;

namespace {

void write_lines(const std::vector<std::string>& lines, fundal_line_fn write_line, void* context) {
  if (write_line == nullptr) fail(FUNDAL_ERR_INVALID_ARGUMENT, "write_line is a null pointer");
  for (const std::string& line : lines) write_line(line.c_str(), context);
}

}  // namespace

fundal_status fundal_alloc_report(fundal_line_fn write_line, void* context) {
  return guarded(__func__,
                 [&](Runtime& runtime) { write_lines(allocation_report(runtime.registry), write_line, context); });
}

fundal_status fundal_describe(fundal_line_fn write_line, void* context) {
  return guarded(__func__, [&](Runtime& runtime) {
    write_lines(description(runtime.selection, runtime.settings, runtime.workers.threads()), write_line, context);
  });
}
