#include <cuda_runtime_api.h>

#include "tests/rowwise/rows.hpp"
#include "tests/scale/tuned.hpp"

namespace kullback::testing {
namespace {

void must(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

class device_floats {
 public:
  explicit device_floats(const std::vector<float>& values) : size_(values.size()) {
    must(cudaMalloc(&data_, size_ * sizeof(float)));
    must(cudaMemcpy(data_, values.data(), size_ * sizeof(float), cudaMemcpyDefault));
  }
  device_floats(const device_floats&) = delete;
  device_floats& operator=(const device_floats&) = delete;
  ~device_floats() { (void)cudaFree(data_); }

  float* data() const { return static_cast<float*>(data_); }
  std::vector<float> fetch() const {
    std::vector<float> values(size_);
    must(cudaMemcpy(values.data(), data_, size_ * sizeof(float), cudaMemcpyDefault));
    return values;
  }

 private:
  void* data_ = nullptr;
  std::size_t size_;
};

// Quick to make: a random block, repeated.
std::vector<float> many_values(std::int64_t count) {
  const std::vector<float> block = random_pairs<float>({.rows = 1, .bins = 10'007}).p.values;
  std::vector<float> values;
  while (std::ssize(values) < count) values.insert(values.end(), block.begin(), block.end());
  return values;
}

class RowwiseOnDevice : public BackendTest {
 protected:
  // Against the CPU, which is quicker than the reference and is held to it elsewhere.
  void expect_as_on_cpu(matrix_view<const float> p, matrix_view<const float> q,
                        const char* measure) {
    context cpu("cpu");
    const auto found = compared(engine, p, q, {measure}), expected = compared(cpu, p, q, {measure});
    for (std::size_t row = 0; row < found.size(); ++row) {
      ASSERT_NEAR(found[row], expected[row], 1e-5 * expected[row]) << measure << ", row " << row;
    }
  }
};

TEST_F(RowwiseOnDevice, AnyViewGivesTheBitsOfItsHostCopy) {
  for (const std::int64_t bins : {1, 2, 16, 37, 72, 128, 300, 700, 3000, 9000}) {
    const std::int64_t rows = bins < 100 ? 300 : bins < 1000 ? 19 : 3;
    const std::vector<float> host = many_values(3 * rows * bins + 8 * rows);
    const device_floats memory(host), out(std::vector<float>(2 * rows, -1));
    const matrix_view<const float> views[] = {{&host[0], rows, bins},
                                              {&host[1], rows, bins, bins + 3},
                                              {&host[4], rows, bins, (bins + 7) / 4 * 4},
                                              {&host[0], rows, bins, 1, rows},
                                              {&host[0], 1, bins},
                                              {&host.back(), rows, bins, -2 * bins, -2}};
    const auto on_device = [&](matrix_view<const float> view) {
      view.data = memory.data() + (view.data - host.data());
      view.device = 0;
      return view;
    };
    const matrix_view<const float> q{&host[rows * bins], rows, bins};
    for (const matrix_view<const float> p : views) {
      for (const char* measure : {"kl", "js"}) {
        const std::vector<float> expected = compared(engine, p, q, {measure});
        EXPECT_EQ(compared(engine, on_device(p), q, {measure}), expected) << bins;
        divergence(engine, on_device(p), on_device(q), {out.data(), rows, 2, 0}, {measure});
        const std::vector<float> spaced = out.fetch();
        for (std::int64_t row = 0; row < rows; ++row) {
          ASSERT_EQ(spaced[2 * row], expected[row]) << bins << " bins, row " << row;
          ASSERT_EQ(spaced[2 * row + 1], -1);
        }
      }
    }
    EXPECT_EQ(memory.fetch(), host);
  }
}

TEST_F(RowwiseOnDevice, FollowsWorkOnTheCallersStream) {
  const auto [p, q] = random_pairs<float>({.rows = 5, .bins = 40});
  const std::vector<float> expected = compared(engine, p.view(), q.view());
  const device_floats source(p.values), late(std::vector<float>(200, NAN)), other(q.values);
  cudaStream_t stream = nullptr;
  must(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  void* pinned = nullptr;
  must(cudaMallocHost(&pinned, 800));
  context automatic("auto", {.stream = stream});
  const matrix_view<const float> targets[] = {{late.data(), 5, 40, 40, 1, 0},
                                              {static_cast<float*>(pinned), 5, 40}};
  for (const matrix_view<const float> target : targets) {
    must(cudaMemcpyAsync(const_cast<float*>(target.data), source.data(), 800, cudaMemcpyDefault,
                         stream));
    EXPECT_EQ(compared<float>(automatic, target, {other.data(), 5, 40, 40, 1, 0}), expected);
  }
  EXPECT_EQ(automatic.last_device(), "cuda:0");
  must(cudaFreeHost(pinned));
  must(cudaStreamDestroy(stream));
}

TEST_F(RowwiseOnDevice, FollowsWorkOnEitherDefaultStream) {
  const table<float> p = random_pairs<float>({.rows = 5, .bins = 40}).p;
  const device_floats source(p.values);
  const std::vector<float> expected = entropies(engine, p.view());
  for (cudaStream_t stream : {cudaStreamLegacy, cudaStreamPerThread}) {
    const device_floats late(std::vector<float>(200, NAN));
    must(cudaMemcpyAsync(late.data(), source.data(), 800, cudaMemcpyDefault, stream));
    EXPECT_EQ(entropies<float>(engine, {late.data(), 5, 40, 40, 1, 0}), expected);
  }
}

TEST_F(RowwiseOnDevice, IsNotBlamedForAnErrorThatTheCallerLeft) {
  void* none = nullptr;
  ASSERT_EQ(cudaMalloc(&none, std::size_t{1} << 50), cudaErrorMemoryAllocation);
  EXPECT_THAT(entropies(engine, row_of<float>({0, 3}).view()), ::testing::ElementsAre(0));
}

TEST_F(RowwiseOnDevice, MergesHundredsOfChunksWithRunsOfThemEmpty) {
  context small_tiles = tuned("row_block_threads=64,row_thread_bytes=64");
  constexpr std::int64_t run = 256 * 512, bins = run + 1500;
  for (const bool logits : {false, true}) {
    auto pair = random_pairs<double>({.rows = 1, .bins = bins, .logits = logits});
    table<double>& emptied = logits ? pair.q : pair.p;
    std::fill_n(emptied.values.begin() + (logits ? run : 0), logits ? bins - run : run,
                logits ? -INFINITY : 0);
    EXPECT_TRUE(EveryMeasureHolds(small_tiles, pair, {.logits = logits})) << logits;
  }
}

// Under the limit, rows come in pieces and are read twice. Without it, they stay on the chip.
TEST_F(RowwiseOnDevice, LongRowsGiveTheSameBitsHeldOrReadTwice) {
  context limited("cuda", {.memory_limit = 200'000});
  for (const divergence_options& options : {divergence_options{"js"},
                                            {.measure = "jeffreys", .logits = true},
                                            {.measure = "js", .pseudocount = 0.5}}) {
    auto [p, q] = random_pairs<float>({.rows = 9, .bins = 8500, .logits = options.logits});
    for (std::int64_t bin = 0; bin < p.bins && !options.logits; ++bin) p(1, bin) *= 1e36F;
    EXPECT_EQ(compared(limited, p.view(), q.view(), options),
              compared(engine, p.view(), q.view(), options));
  }
}

TEST_F(RowwiseOnDevice, RefusesABadTuning) {
  EXPECT_THAT([] { tuned("rows=2"); }, IsRefusedWith("no parameter 'rows'"));
  for (const char* setting : {"row_block_threads=96", "row_block_threads=512", "row_block_threads",
                              "row_block_threads=64k"}) {
    EXPECT_THAT([&] { tuned(setting); }, IsRefusedWith("a power of two from 64 to 256")) << setting;
  }
}

TEST_F(RowwiseOnDevice, NamesABadValueInDeviceMemory) {
  std::vector<float> host(30'000, 1);
  host[2 + 3 * 7000] = -2;
  const device_floats memory(host);
  const matrix_view<const float> columns{memory.data(), 3, 10'000, 1, 3, 0};
  EXPECT_THAT([&] { compared(engine, columns.slice(0, 1), columns, {"js"}); },
              IsRefusedWith("q has a negative value, -2, at row 2, bin 7000"));
  EXPECT_THAT(compared(engine, columns.slice(0, 1), columns.slice(1, 1)), ::testing::Each(0));
}

TEST_F(RowwiseOnDevice, RefusesMisplacedArguments) {
  const std::vector<float> host(4, 1);
  const device_floats memory(host);
  const matrix_view<const float> placed{memory.data(), 1, 4, 4, 1, 0};
  EXPECT_THAT(
      [&] {
        compared<float>(engine, placed, {host.data(), 1, 4, 4, 1, 0});
      },
      IsRefusedWith("q is said to be on cuda:0"));
  EXPECT_THAT(
      [&] {
        compared<float>(engine, placed, {memory.data(), 1, 4, 4, 1, 1});
      },
      IsRefusedWith("different devices"));
  matrix_view<const float> shifted = placed;
  shifted.data = reinterpret_cast<const float*>(reinterpret_cast<const char*>(placed.data) + 2);
  EXPECT_THAT([&] { compared(engine, placed, shifted); }, IsRefusedWith("q is not aligned"));
  EXPECT_THAT([&] { compared(reference, placed, placed); }, IsRefusedWith("cuda:0"));
  EXPECT_THAT([&] { verify_entropy(placed, {host.data(), 1}); }, IsRefusedWith("host memory"));
}

// 53 MB, which is more than a simulated card is given.
TEST_F(RowwiseOnDevice, StreamsHostRowsThroughLittleMemory) {
  const std::vector<float> values = many_values(6'700'000);
  engine.options().memory_limit = 30 << 20;  // Six slabs of 5 MiB, on any card.
  int reports = 0;
  engine.options().progress = [&](double) { return ++reports > 0; };
  expect_as_on_cpu({&values[0], 2200, 3001}, {&values[9], 2200, 3001}, "kl");
  EXPECT_EQ(reports, 5);
}

TEST_F(RowwiseOnDevice, StreamsAHostRowLongerThanASlab) {
  const std::vector<float> values = many_values(2'200'000);
  for (const char* measure : {"kl", "total_variation"}) {
    expect_as_on_cpu({&values[0], 1, 2'150'001}, {&values[9], 1, 2'150'001}, measure);
  }
}

TEST_F(RowwiseOnDevice, CanBeCancelledAndNamesRowsOfLaterSlabs) {
  std::vector<float> values = many_values(2'200'000);
  const matrix_view<const float> p{values.data(), 230, 9500};
  values[229 * 9500 + 5] = NAN;
  engine.options().progress = [](double) { return false; };
  EXPECT_THROW(entropies(engine, p), cancelled);
  engine.options().progress = {};
  EXPECT_THAT([&] { entropies(engine, p); }, IsRefusedWith("a NaN at row 229, bin 5"));
  expect_as_on_cpu(p.slice(0, 2), p.slice(2, 2), "js");
}

TEST_F(RowwiseOnDevice, SurvivesEachFailedAllocationAndLaunch) {
  if (std::getenv("GPUSIM") == nullptr) GTEST_SKIP() << "needs a simulator's injected faults";
  for (const int bins : {40, 5000}) {
    const auto [p, q] = random_pairs<float>({.rows = 2, .bins = bins});
    const std::vector<float> expected = compared(engine, p.view(), q.view(), {"js"});
    for (const char* knob : {"GPUSIM_FAIL_ALLOC", "GPUSIM_FAIL_LAUNCH"}) {
      int failures = 0;
      for (bool failed = true; failed; failures += failed) {
        context fresh("cuda");
        setenv(knob, std::to_string(failures + 1).c_str(), 1);
        try {
          compared(fresh, p.view(), q.view(), {"js"});
          failed = false;
        } catch (const device_error& error) {
          EXPECT_THAT(error.what(), ::testing::StartsWith("CUDA failed while "));
        }
        unsetenv(knob);
        EXPECT_EQ(compared(fresh, p.view(), q.view(), {"js"}), expected);
      }
      EXPECT_GT(failures, 0) << knob;
    }
  }
}

}  // namespace
}  // namespace kullback::testing
