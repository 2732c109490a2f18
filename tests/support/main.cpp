#define CATCH_CONFIG_RUNNER
#include "support/catch.hpp"

#include <iostream>

int main(int argc, char** argv) {
  // CTest takes the library's own message for a skip. Other back ends start when a test first calls them.
  const char* const backend = std::getenv("FUNDAL_BACKEND");
  const bool wants_gpu = backend != nullptr && (backend == std::string("cuda") || backend == std::string("hip"));
  if (wants_gpu && fundal_backend_name() == std::string("none")) {
    std::cout << "skipped: " << fundal_last_error() << '\n';
    return 1;
  }
  Catch::Session session;
  // Catch2 2 passes when a filter matches nothing, unless it is told otherwise.
#if CATCH_VERSION_MAJOR < 3
  session.configData().warnings = Catch::WarnAbout::NoTests;
#endif
  return session.run(argc, argv);
}
