// On the emulated back end, as on a GPU, a call that is not allowed during a capture spoils it, and ending it fails.
#include <atomic>
#include <list>
#include <thread>

#include "support/catch.hpp"

using namespace support;

namespace {

constexpr int64_t kSide = 512;
constexpr int64_t kSquareBytes = 8 * kSide * kSide;

Bytes transposed(const Bytes& values) { return gathered(permuted(dense(values.data(), 8, {kSide, kSide}), {1, 0})); }

void add_whole(fundal_batch batch, const Memory& dst, const Memory& src) {
  const fundal_view to = dense(dst.data(), 1, {dst.size()});
  const fundal_view from = dense(src.data(), 1, {src.size()});
  expect_ok(fundal_batch_add(batch, &to, &from));
}

}  // namespace

TEST_CASE("A captured step does nothing until it is run, and then replays with its own scratch and plans", "[graph]") {
  const Stream stream(GENERATE(0U, unsigned{FUNDAL_STREAM_NON_BLOCKING}));
  const Memory input(kSquareBytes, FUNDAL_SPACE_PINNED);
  const Memory output(kSquareBytes, FUNDAL_SPACE_PINNED);
  const Memory a(kSquareBytes);
  const Memory b(kSquareBytes);
  output.write(all(kSquareBytes, 0));

  expect_ok(fundal_graph_begin(stream));
  expect_ok(transpose_square(kSide, a.data(), input.data(), stream));
  expect_ok(transpose_square(kSide, a.data(), a.data(), stream));
  {
    const Batch never_run_before;
    add_whole(never_run_before, b, a);
    expect_ok(fundal_batch_run(never_run_before, stream));
  }
  expect_ok(set_bytes(b.data(), 8, 3, stream));
  expect_ok(transpose_square(kSide, output.data(), b.data(), stream));
  const Graph step(stream);
  expect_ok(fundal_sync());
  expect_same(output.read(), all(kSquareBytes, 0));

  expect_ok(fundal_pool_trim());
  std::list<Memory> bystanders;
  for (const int64_t bytes : {kSquareBytes, kSquareBytes, kSquareBytes, int64_t{512}, int64_t{512}})
    bystanders.emplace_back(bytes).write(all(bytes, 7));
  for (const unsigned seed : {1U, 2U}) {
    Bytes values = random_bytes(kSquareBytes, seed);
    input.write(values);
    expect_ok(fundal_graph_run(step, seed == 1 ? fundal_stream{stream} : nullptr));
    if (seed == 1) stream.sync();
    std::fill_n(values.begin(), 8, std::byte{3});
    expect_same(Bytes(output.data(), output.data() + kSquareBytes), transposed(values));
  }
  for (const Memory& bystander : bystanders) expect_same(bystander.read(), all(bystander.size(), 7));
}

TEST_CASE("What cannot be captured is refused, and the capture goes on", "[graph]") {
  const bool is_blocking = GENERATE(true, false);
  const Stream stream(is_blocking ? 0 : FUNDAL_STREAM_NON_BLOCKING);
  const Memory device(kSquareBytes);
  const Event earlier;
  const Event inside;
  const Heap heap(1000);
  Bytes pageable = all(kSquareBytes, 1);
  device.write(all(kSquareBytes, 0));
  expect_ok(fundal_event_record(earlier, stream));

  expect_ok(fundal_graph_begin(stream));
  expect_ok(set_bytes(device.data(), kSquareBytes, 5, stream));
  expect_ok(fundal_event_record(inside, stream));
  const auto expect_refusal = [](fundal_status status) { expect_failure(status, 108, {"captured into a graph"}); };
  const fundal_alloc_options options = on_stream(stream);
  void* block = device.data();
  int done = 0;
  expect_refusal(fundal_replace(&block, 8, &options));
  expect_refusal(fundal_free_on(block, stream));
  expect_refusal(fundal_alloc(&block, 8, &options));
  expect_refusal(fundal_memcpy(device.data(), pageable.data(), 8, stream));
  expect_refusal(transpose_square(kSide, pageable.data(), device.data(), stream));
  expect_refusal(set_bytes(pageable.data(), 8, 2, stream));
  expect_refusal(fundal_stream_sync(stream));
  expect_refusal(fundal_stream_query(stream, &done));
  expect_refusal(fundal_stream_destroy(stream));
  expect_refusal(fundal_stream_wait(stream, earlier));
  expect_refusal(fundal_stream_wait(nullptr, inside));
  expect_refusal(fundal_event_sync(inside));
  expect_refusal(fundal_event_query(inside, &done));
  expect_refusal(fundal_graph_begin(stream));
  expect_refusal(fundal_heap_reset(heap));
  expect_refusal(fundal_sync());
  expect_refusal(fundal_finalize());
  if (is_blocking) expect_refusal(set_bytes(device.data(), 8, 2));
  if (!is_blocking) expect_same(device.read(), all(kSquareBytes, 0));

  const Graph graph(stream);
  expect_ok(fundal_graph_run(graph, nullptr));
  expect_same(device.read(), all(kSquareBytes, 5));
  expect_same(pageable, all(kSquareBytes, 1));
}

TEST_CASE("The pool serves other streams and threads during a capture, and leaves it alone", "[graph][pool]") {
  const Stream stream;
  const Memory device(100);
  const fundal_alloc_options options = on_stream(stream);
  void* block = nullptr;
  expect_ok(fundal_alloc(&block, 40 * MiB, &options));
  expect_ok(fundal_free_on(block, stream));

  std::atomic<int> faults{0};
  const auto churn = [&] {
    const Stream other;
    const fundal_alloc_options on_other = on_stream(other);
    for (int round = 0; round < 6; ++round) {
      void* mine = nullptr;
      faults += fundal_alloc(&mine, 40 * MiB, round % 2 == 0 ? &on_other : nullptr);
      faults += fundal_free(mine) + fundal_pool_trim();
    }
  };
  std::jthread meanwhile(churn);
  for (int round = 0; round < 3; ++round) {
    expect_ok(fundal_graph_begin(stream));
    expect_ok(set_bytes(device.data(), 100, round, stream));
    churn();
    expect_ok(fundal_graph_run(Graph(stream), nullptr));
    expect_same(device.read(), all(100, round));
  }
  meanwhile.join();
  CHECK(faults == 0);
}

TEST_CASE("Other streams join a capture through events, and must be waited for", "[graph]") {
  const Stream stream;
  const Stream side;
  const Event fork(FUNDAL_EVENT_NO_TIMING);
  const Event join(FUNDAL_EVENT_NO_TIMING);
  const Memory device(16);
  device.write(all(16, 0));
  expect_ok(fundal_graph_begin(stream));
  expect_ok(set_bytes(device.data(), 8, 1, stream));
  expect_ok(fundal_event_record(fork, stream));
  expect_ok(fundal_stream_wait(side, fork));
  expect_ok(fundal_memcpy(device.data() + 8, device.data(), 8, side));
  expect_failure(fundal_stream_sync(side), 108, {"captured"});
  if (GENERATE(true, false)) {
    expect_ok(fundal_event_record(join, side));
    expect_ok(fundal_stream_wait(stream, join));
    expect_ok(fundal_graph_run(Graph(stream), nullptr));
    expect_same(device.read(), all(16, 1));
  } else {
    fundal_graph graph = nullptr;
    expect_failure(fundal_graph_end(&graph, stream), 109, {"joined"});
    expect_same(device.read(), all(16, 0));
  }
}

TEST_CASE("A graph refuses to run over an array that has been freed", "[graph]") {
  const Stream stream;
  auto doomed = std::make_unique<Memory>(100, FUNDAL_SPACE_DEVICE, "doomed");
  fundal_graph graph = nullptr;
  expect_failure(fundal_graph_begin(nullptr), 108, {"default stream"});
  expect_failure(fundal_graph_end(&graph, stream), 108, {"no capture"});
  expect_ok(fundal_graph_begin(stream));
  expect_ok(set_bytes(doomed->data(), 100, 1, stream));
  expect_ok(fundal_graph_end(&graph, stream));
  doomed.reset();
  expect_failure(fundal_graph_run(graph, stream), 103, {"doomed", "freed, resized or replaced since the graph"});
  expect_ok(fundal_graph_destroy(graph));
  expect_failure(fundal_graph_run(graph, stream), 108, {"destroyed"});
}

TEST_CASE("A destroyed graph gives its scratch back", "[graph][pool]") {
  const Stream stream;
  const Memory device(kSquareBytes);
  expect_ok(fundal_pool_trim());
  const int64_t before = stats().reserved_bytes;
  for (int round = 0; round < 100; ++round) {
    expect_ok(fundal_graph_begin(stream));
    expect_ok(transpose_square(kSide, device.data(), device.data(), stream));
    const Graph graph(stream);
    expect_ok(fundal_sync());
  }
  expect_ok(fundal_pool_trim());
  CHECK(stats().reserved_bytes <= before + 32 * MiB);
}
