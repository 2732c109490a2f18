#include "support/catch.hpp"

using namespace support;

namespace {

struct Node {
  int64_t number;
  double* values;
  Node* next;
};

template <class Value>
fundal_status attach(fundal_mirror mirror, const Node& owner, Value* component, int64_t count) {
  const fundal_view view = dense(component, sizeof(Value), {count});
  return fundal_mirror_attach(mirror, &owner, sizeof owner, &view, sizeof(void*),
                              std::is_class_v<Value> ? FUNDAL_MIRROR_STRUCTS : 0);
}

template <class Value>
Value fetch(const Value* device) {
  Value value{};
  must(fundal_memcpy(&value, device, sizeof value, nullptr));
  return value;
}

Node* on_device(fundal_mirror mirror) {
  void* address = nullptr;
  must(fundal_mirror_device_ptr(mirror, &address));
  return static_cast<Node*>(address);
}

}  // namespace

TEST_CASE("A mirror follows nested, shared and circular pointers, and brings back all but them") {
  std::vector<double> shared(GENERATE(3U, 300'000U), 1.5);
  Node child{7, shared.data(), nullptr};
  std::vector<Node> roots{{1, shared.data(), &child}, {2, nullptr, nullptr}};
  child.next = &roots[1];
  const Mirror mirror(roots.data(), 2 * sizeof(Node));
  expect_ok(attach(mirror, roots[0], shared.data(), std::ssize(shared)));
  expect_ok(attach(mirror, roots[0], &child, 1));
  expect_ok(attach(mirror, child, shared.data(), std::ssize(shared)));
  expect_ok(attach(mirror, child, &roots[1], 1));
  expect_ok(fundal_mirror_attach(mirror, &roots[1], sizeof(Node), nullptr, sizeof(void*), 0));
  expect_ok(fundal_mirror_to_device(mirror));

  const Node first = fetch(on_device(mirror));
  const Node device_child = fetch(first.next);
  CHECK(first.values != shared.data());
  CHECK(device_child.number == 7);
  CHECK(device_child.values == first.values);
  CHECK(device_child.next == on_device(mirror) + 1);
  CHECK(fetch(first.values + shared.size() - 1) == 1.5);

  expect_ok(set_bytes(first.values + 2, 8, 0));
  expect_ok(set_bytes(&first.next->number, 8, 0xFF));
  roots[1].number = 0;
  expect_ok(fundal_mirror_from_device(mirror));
  CHECK(shared[2] == 0);
  CHECK(child.number == -1);
  CHECK(roots[1].number == 2);
  CHECK(roots[0].values == shared.data());
  CHECK(child.next == &roots[1]);
  CHECK(stats().allocs == 0);
}

TEST_CASE("A mirror refuses strangers and stale pointers") {
  std::vector<double> before(4, 1);
  std::vector<double> after(9, 2);
  std::vector<Node> roots{{1, before.data(), nullptr}, {2, nullptr, nullptr}};
  const Node stranger{3, before.data(), nullptr};
  const Mirror mirror(roots.data(), 2 * sizeof(Node));
  expect_failure(attach(mirror, stranger, before.data(), 4), 103, {"fundal_mirror_attach", "owner"});
  expect_failure(attach(mirror, roots[1], before.data(), 4), 108, {"not an allocatable or pointer component"});
  expect_ok(attach(mirror, roots[0], before.data(), 4));
  expect_failure(fundal_mirror_from_device(mirror), 108, {"to_device"});
  expect_ok(fundal_mirror_to_device(mirror));

  roots[1].values = after.data();
  expect_failure(fundal_mirror_from_device(mirror), 103, {"attach it"});
  CHECK(roots[1].values == after.data());
  roots[1].values = nullptr;

  roots[0].values = after.data();
  expect_failure(fundal_mirror_from_device(mirror), 103, {"attach it"});
  expect_failure(fundal_mirror_to_device(mirror), 103, {"attach it again"});
  expect_ok(attach(mirror, roots[0], after.data(), 9));
  expect_ok(fundal_mirror_to_device(mirror));
  CHECK(fetch(fetch(on_device(mirror)).values + 8) == 2);
}

TEST_CASE("Pointers into each other's targets stay aliases on the device") {
  std::vector<double> values(GENERATE(10U, 300'000U), 1);
  std::vector<Node> roots{{1, &values[2], nullptr}, {2, values.data(), nullptr}, {3, &values[4], nullptr}};
  const Mirror mirror(roots.data(), 3 * sizeof(Node));
  expect_ok(attach(mirror, roots[0], &values[2], 2));
  expect_ok(attach(mirror, roots[1], values.data(), 6));
  expect_ok(attach(mirror, roots[2], &values[4], std::ssize(values) - 4));
  expect_ok(fundal_mirror_to_device(mirror));
  double* const first = fetch(on_device(mirror) + 1).values;
  CHECK(fetch(on_device(mirror)).values == first + 2);
  CHECK(fetch(on_device(mirror) + 2).values == first + 4);
  expect_ok(set_bytes(first, 48, 0));
  expect_ok(fundal_mirror_from_device(mirror));
  CHECK(std::ranges::count(values, 0) == 6);
}

TEST_CASE("A pointer that was never attached is not brought back from the dead") {
  Bytes unmapped_when_freed(64 * MiB);
  Node child{2, reinterpret_cast<double*>(unmapped_when_freed.data()), nullptr};
  Node root{1, nullptr, &child};
  const Mirror mirror(&root, sizeof root);
  expect_ok(attach(mirror, root, &child, 1));
  expect_ok(fundal_mirror_to_device(mirror));
  Bytes().swap(unmapped_when_freed);
  child.values = nullptr;
  expect_failure(fundal_mirror_from_device(mirror), 103, {"attach it"});
  CHECK(child.values == nullptr);
}

TEST_CASE("Destroying a mirror frees everything") {
  std::vector<double> values(1000);
  Node root{1, values.data(), nullptr};
  fundal_mirror stale = nullptr;
  {
    const Mirror mirror(&root, sizeof root);
    expect_ok(attach(mirror, root, values.data(), 1000));
    expect_ok(fundal_mirror_to_device(mirror));
    stale = mirror;
  }
  expect_failure(fundal_mirror_to_device(stale), 108, {"mirror", "destroyed"});
  expect_ok(fundal_pool_trim());
  CHECK(stats().reserved_bytes == 0);
}

TEST_CASE("Memory that many pointers share is mirrored once, however they overlap", "[bulk]") {
  constexpr int64_t kCount = 100'000;  // quadratic work would not end
  const int64_t step = GENERATE(1, 2, -2);
  const bool slides = GENERATE(false, true);
  std::vector<Node> shared(unsigned_size(4 * kCount), {5, nullptr, nullptr});
  std::vector<Node> roots(unsigned_size(kCount));
  const Mirror mirror(roots.data(), roots.size() * sizeof(Node));
  for (int64_t k = 0; k < kCount; ++k) {
    const int64_t first = (slides ? k : 0) + (step < 0 ? 2 * kCount : 0);
    const fundal_view view = section(dense(shared.data(), sizeof(Node), {4 * kCount}), 0, first, kCount, step);
    Node& root = roots[unsigned_size(k)];
    root.next = static_cast<Node*>(view.data);
    must(fundal_mirror_attach(mirror, &root, sizeof root, &view, sizeof(void*), FUNDAL_MIRROR_STRUCTS));
  }
  expect_ok(fundal_mirror_to_device(mirror));
  Node* const last = fetch(on_device(mirror) + kCount - 1).next + (kCount - 1) * step;
  CHECK(fetch(last).number == 5);
  expect_ok(set_bytes(&last->number, 8, 0));
  expect_ok(fundal_mirror_from_device(mirror));
  CHECK(roots.back().next[(kCount - 1) * step].number == 0);
  CHECK(std::ranges::count(shared, 0, &Node::number) == 1);
}

TEST_CASE("Integers that change on the host are not taken for pointers") {
  const auto pair = [](int64_t low, int64_t high) { return high << 32 | low; };
  std::vector<int64_t> numbers{0, pair(64, 4096), pair(16, 20'000), pair(0, 2), pair(1, 65'535), 1 << 20, -1};
  for (int64_t number = 4 * MiB; number < 2 * GiB; number += number / 64 / 16 * 16) numbers.push_back(number);
  Node root{0, nullptr, nullptr};
  const Mirror mirror(&root, sizeof root);
  for (const int64_t number : numbers) {
    for (const auto& [uploaded, changed] : {std::pair(int64_t{0}, number), std::pair(number, int64_t{0})}) {
      root.number = uploaded;
      expect_ok(fundal_mirror_to_device(mirror));
      root.number = changed;
      expect_ok(fundal_mirror_from_device(mirror));
      REQUIRE(root.number == uploaded);
    }
  }
}
