#include "config/settings.hpp"

#include <map>

#include "backend/host/host_backend.hpp"
#include "backend/selection.hpp"
#include "base/text.hpp"
#include "config/spelling.hpp"
#include "support/catch.hpp"

using namespace fundal;

namespace {

Settings with(const std::map<std::string, std::string>& variables) {
  return read_settings(
      [&](const char* name) { return variables.contains(name) ? variables.at(name).c_str() : nullptr; });
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return text("{} {}", error.status(), error.what());
  }
  return "accepted";
}

Workers& workers() {
  static Workers one(1);
  return one;
}

Selection select(const Settings& settings, const GpuBackends& gpus) {
  return select_backend(settings, gpus, workers());
}

GpuBackends gpus_where(const std::string& working) {
  return {{"cuda", "hip"}, [working](const std::string& name) {
            if (name != working) throw Error(FUNDAL_ERR_NO_DEVICE, name + " is absent");
            return open_host_backend(workers());
          }};
}

}  // namespace

TEST_CASE("Settings ignore case, blanks and a carriage return; empty means the default") {
  const Settings settings = with({{"FUNDAL_BACKEND", " Emulated\r"},
                                  {"FUNDAL_REGISTRY", "ERROR"},
                                  {"FUNDAL_LOG", "Warning"},
                                  {"FUNDAL_POOL", "No"},
                                  {"FUNDAL_CHECK", "TRUE "},
                                  {"FUNDAL_BRIDGE", ""},
                                  {"FUNDAL_MEMORY_LIMIT", "None"},
                                  {"FUNDAL_THREADS", "\t3"}});
  CHECK(settings.backend == "emulated");
  CHECK(settings.registry == RegistryPolicy::error);
  CHECK(settings.log_level == LogLevel::warn);
  CHECK_FALSE(settings.pool);
  CHECK(settings.check);
  CHECK(settings.bridge);
  CHECK_FALSE(settings.memory_limit);
  CHECK(settings.threads == 3);
  CHECK(settings.pool_keep.of(1000) == 100);
}

TEST_CASE("Sizes read as people type them") {
  const std::map<std::string, int64_t> sizes{
      {"512M", 512 * MiB}, {"2GiB", 2 * GiB},  {"1.5 GB", 1'500'000'000}, {"64 kb", 64'000}, {"4Gi", 4 * GiB}, {"0", 0},
      {"1e6", 1'000'000},  {"100 bytes", 100}, {".5g", GiB / 2},          {"25 %", 250}};
  for (const auto& [typed, bytes] : sizes) CHECK(with({{"FUNDAL_POOL_KEEP", typed}}).pool_keep.of(1000) == bytes);
}

TEST_CASE("A value that cannot be read names the variable and the accepted forms") {
  for (const char* size : {"1,5 GB", "-1G", "1.5", "G", "12 apples", "nan", "inf", "1e30", "101%", "1 000", "\"1G\""}) {
    support::expect_text(refusal([&] { with({{"FUNDAL_MEMORY_LIMIT", size}}); }),
                         {"108", "FUNDAL_MEMORY_LIMIT", size, "2GiB"});
  }
  support::expect_text(refusal([] { with({{"FUNDAL_BACKEND", "cuba"}}); }), {"FUNDAL_BACKEND", "cuba", "emulated"});
  support::expect_text(refusal([] { with({{"FUNDAL_POOL", "maybe"}}); }), {"FUNDAL_POOL", "on/off"});
  support::expect_text(refusal([] { with({{"FUNDAL_THREADS", "4x"}}); }), {"FUNDAL_THREADS", "1024"});
  support::expect_text(refusal([] { with({{"FUNDAL_EMULATED_DEVICES", "0"}}); }), {"1 to 64"});
  support::expect_text(refusal([] { with({{"FUNDAL_TRACE", "on"}}); }), {"FUNDAL_TRACE", "file name"});
}

TEST_CASE("A misspelt setting gets the right name, and other variables are left in peace") {
  const std::vector<std::string> known = with({}).names;
  const std::map<std::string, std::string> meant{{"FUNDAL_MEM_LIMIT", "FUNDAL_MEMORY_LIMIT"},
                                                 {"FUNDAL_LIMIT", "FUNDAL_MEMORY_LIMIT"},
                                                 {"fundal_backend", "FUNDAL_BACKEND"},
                                                 {"FUNDAL_BACK_END", "FUNDAL_BACKEND"},
                                                 {"FUNDL_POOL", "FUNDAL_POOL?"},
                                                 {"LIBFUNDAL_CHECK", "FUNDAL_CHECK"},
                                                 {"FUNDAL_NUM_THREADS", "FUNDAL_THREADS"},
                                                 {"FUNDAL_LOG_LEVEL", "FUNDAL_LOG"},
                                                 {"FUNDAL_TRACE_FILE", "FUNDAL_TRACE"},
                                                 {"FUNDAL_POOLKEEP", "FUNDAL_POOL_KEEP"},
                                                 {"FUNDAL_VERBOSITY", "fundal-info"}};
  for (const auto& [typed, right] : meant) support::expect_text(misspelling(typed, known).value_or(""), {typed, right});
  for (const char* other :
       {"FUNDAL_POOL", "FUNDAL_ROOT", "FUNDAL_DIR", "FUNDAL_FFLAGS", "PATH", "FUNDS", "FINAL_STEP", ""}) {
    CAPTURE(other);
    CHECK_FALSE(misspelling(other, known));
  }
}

TEST_CASE("Each MPI rank has a trace file of its own") {
  CHECK(with({{"FUNDAL_TRACE", "Out/Run.json"}}).trace_file == "Out/Run.json");
  CHECK(with({{"FUNDAL_TRACE", "run.json"}, {"OMPI_COMM_WORLD_RANK", "3"}}).trace_file == "run.3.json");
  CHECK(with({{"FUNDAL_TRACE", "run"}, {"SLURM_PROCID", "0"}}).trace_file == "run.0");
}

TEST_CASE("The choice of back end") {
  CHECK_FALSE(select(with({}), gpus_where("hip")).is_fallback);
  CHECK_FALSE(select(with({}), {}).is_fallback);
  CHECK_FALSE(select(with({{"FUNDAL_BACKEND", "host"}}), gpus_where("")).is_fallback);
  CHECK(select(with({{"OMP_TARGET_OFFLOAD", "disabled"}}), gpus_where("cuda")).is_fallback);
  CHECK(select(with({{"ACC_DEVICE_TYPE", "MULTICORE"}}), gpus_where("cuda")).is_fallback);

  const Selection none = select(with({}), gpus_where(""));
  CHECK(none.is_fallback);
  support::expect_text(none.reason, {"cuda is absent", "hip is absent"});
  support::expect_text(refusal([] { select(with({{"FUNDAL_BACKEND", "cuda"}}), gpus_where("hip")); }),
                       {"102", "cuda is absent"});
}

TEST_CASE("Users' text becomes one line of valid UTF-8") {
  CHECK(printable("ρ_{1} \"a\" \\ 流 😀") == "ρ_{1} \"a\" \\ 流 😀");
  CHECK(printable("a\nb\x1B[0m\x7F") == R"(a\x0Ab\x1B[0m\x7F)");
  CHECK(printable("\xC3") == R"(\xC3)");
  CHECK(printable("\xC0\xAF\xED\xA0\x80\xF4\x90\x80\x80") == R"(\xC0\xAF\xED\xA0\x80\xF4\x90\x80\x80)");
}
