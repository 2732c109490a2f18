#include "backend/architectures.hpp"

#include "support/catch.hpp"

TEST_CASE("A plugin has code for the GPUs that its list of architectures covers") {
  using fundal::has_code_for;
  CHECK(has_code_for("75-real 80-real", "86"));
  CHECK_FALSE(has_code_for("75-real 80-real", "90"));
  CHECK_FALSE(has_code_for("86-real 90", "80"));
  CHECK(has_code_for("80-real 90", "120"));
  CHECK_FALSE(has_code_for("90a", "100"));
  CHECK(has_code_for("native", "70"));
  CHECK(has_code_for("gfx1030 gfx90a:xnack-", "gfx90a:sramecc+:xnack-"));
  CHECK_FALSE(has_code_for("gfx90a", "gfx942:sramecc+"));
}
