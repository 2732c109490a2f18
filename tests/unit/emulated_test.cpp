// What the emulated back end refuses, so that a slip in the library shows without a GPU.
#include "backend/emulated/emulated_backend.hpp"
#include "base/text.hpp"
#include "kernels/kernel_list.hpp"
#include "support/catch.hpp"

using namespace fundal;

TEST_CASE("An emulated kernel reaches pinned memory only by the address that kernels know it by") {
  const auto backend = open_emulated_backend(1);
  auto* const pinned = static_cast<std::byte*>(backend->allocate({Space::pinned, 0}, 64));
  const std::array seven{std::byte{7}};
  const auto fill_through = [&](std::byte* address) {
    const Queue queue{0, nullptr};
    backend->engine().launch({queue, true}, {FillKernel{plan_fill(address, 64, seven), address}});
    backend->sync_stream(queue);
  };

  CHECK_THROWS_WITH(fill_through(pinned), "emulated: a kernel on device 0 cannot reach " + address_text(pinned));
  CHECK(pinned[63] == std::byte{0});
  fill_through(backend->engine().kernel_address(0, pinned));
  CHECK(pinned[63] == std::byte{7});
}
