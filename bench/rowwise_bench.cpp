// Row-wise work against its bound: the time that the same device takes just to read the inputs.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <thread>
#include <vector>

#include "bench/timing.hpp"

namespace kullback::bench {
namespace {

enum class input { dense, sparse, peaked, logits, column_major, one_row };
constexpr const char* input_names[] = {"dense",  "sparse",       "peaked",
                                       "logits", "column_major", "one_row"};

struct job {
  std::string measure;
  std::int64_t rows;
  std::int64_t bins;
  input kind = input::dense;
};

// A random block, repeated: drawing every value would take longer than the benchmark.
template <class T>
std::vector<T> draw(std::int64_t count, input kind) {
  std::mt19937 random(std::random_device{}());
  std::uniform_real_distribution<double> uniform(0.001, 1);
  std::vector<T> values(count);
  const std::int64_t block = std::min<std::int64_t>(count, 100'003);
  for (std::int64_t index = 0; index < block; ++index) {
    const double x = uniform(random);
    values[index] = static_cast<T>(kind == input::sparse   ? (x < 0.8 ? 0 : x)
                                   : kind == input::peaked ? std::exp(-95 * x)
                                   : kind == input::logits ? 20 * x
                                                           : x);
  }
  for (std::int64_t index = block; index < count; ++index) values[index] = values[index - block];
  return values;
}

// memchr for a byte that is absent is the C library's fastest read.
double host_read_seconds(context& engine, std::size_t bytes) {
  const std::vector<char> memory(bytes, 1);
  const int chosen = engine.options().threads;
  const std::size_t threads = chosen > 0 ? chosen : std::thread::hardware_concurrency();
  return seconds_of(engine, [&] {
    std::vector<std::jthread> readers;
    const std::size_t share = bytes / threads;
    for (std::size_t part = 0; part < threads; ++part) {
      readers.emplace_back(
          [&, part] { benchmark::DoNotOptimize(std::memchr(&memory[part * share], 0, share)); });
    }
  });
}

// Host values, or a copy of them on the GPU.
template <class T>
class placed {
 public:
  placed(std::vector<T> values, [[maybe_unused]] bool on_gpu) : host_(std::move(values)) {
#ifdef KULLBACK_HAS_CUDA
    if (!on_gpu) return;
    const std::size_t bytes = host_.size() * sizeof(T);
    if (cudaMalloc(&gpu_, bytes) != cudaSuccess ||
        cudaMemcpy(gpu_, host_.data(), bytes, cudaMemcpyDefault) != cudaSuccess) {
      throw device_unavailable("the inputs do not fit the GPU");
    }
#endif
  }
  placed(const placed&) = delete;
  placed& operator=(const placed&) = delete;
#ifdef KULLBACK_HAS_CUDA
  ~placed() {
    if (gpu_ != nullptr) (void)cudaFree(gpu_);
  }
#endif

  T* data() { return gpu_ != nullptr ? static_cast<T*>(gpu_) : host_.data(); }
  int device() const { return gpu_ != nullptr ? 0 : host_memory; }

 private:
  std::vector<T> host_;
  void* gpu_ = nullptr;
};

template <class T>
void run(benchmark::State& state, context& engine, const job& work, bool resident) {
  const std::int64_t count = work.rows * work.bins;
  placed<T> p(draw<T>(count, work.kind), resident), q(draw<T>(count, work.kind), resident);
  placed<T> out(std::vector<T>(work.rows), resident);
  const auto view = [&](placed<T>& values, std::int64_t rows) {
    const bool by_column = work.kind == input::column_major;
    return matrix_view<const T>{
        values.data(),        rows,           work.bins, by_column ? 1 : work.bins,
        by_column ? rows : 1, values.device()};
  };
  const bool is_entropy = work.measure == "entropy", one_row = work.kind == input::one_row;
  const bool logits = work.kind == input::logits;
  const vector_view<T> results{out.data(), work.rows, 1, out.device()};
  const auto call = [&] {
    if (is_entropy) return entropy(engine, view(p, work.rows), results, {.logits = logits});
    divergence(engine, view(p, work.rows), view(q, one_row ? 1 : work.rows), results,
               {.measure = work.measure, .logits = logits});
  };
  call();
  double best = INFINITY;
  for ([[maybe_unused]] auto iteration : state) {
    const double seconds = seconds_of(engine, call);
    state.SetIterationTime(seconds);
    best = std::min(best, seconds);
  }

  const std::size_t bytes = count * sizeof(T) * (is_entropy || one_row ? 1 : 2);
  double bound = INFINITY;
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (!engine.last_device().starts_with("cuda")) {
      bound = std::min(bound, host_read_seconds(engine, bytes));
      continue;
    }
#ifdef KULLBACK_HAS_CUDA
    // A copy on the card moves each byte twice; one from the host crosses the bus once.
    placed<T> target(std::vector<T>(count), true);
    const double copy = seconds_of(engine, [&] {
      if (cudaMemcpyAsync(target.data(), p.data(), count * sizeof(T), cudaMemcpyDefault,
                          cudaStreamPerThread) != cudaSuccess) {
        throw device_error("the copy failed");
      }
    });
    bound = std::min(bound, copy * bytes / (count * sizeof(T) * (resident ? 2 : 1)));
#endif
  }
  state.counters["best_GB/s"] = bytes / best / 1e9;
  state.counters["share_of_bound"] = bound / best;
}

template <class T>
void add(const job& work) {
  const std::string name = "rowwise/" + work.measure + (sizeof(T) == 4 ? "/f32/" : "/f64/") +
                           std::to_string(work.rows) + "x" + std::to_string(work.bins) + "/" +
                           input_names[static_cast<int>(work.kind)];
  add_case(name + "/one_thread", "cpu", [=](benchmark::State& state, context& engine) {
    engine.options().threads = 1;
    run<T>(state, engine, work, false);
  });
  add_case(name, "cpu", [=](auto& state, auto& engine) { run<T>(state, engine, work, false); });
  add_case(name + "/from_host", "cuda",
           [=](auto& state, auto& engine) { run<T>(state, engine, work, false); });
  job large = work;
  (work.rows == 1 ? large.bins : large.rows) *= 16;
  add_case(name + "/resident_x16", "cuda",
           [=](auto& state, auto& engine) { run<T>(state, engine, large, true); });
}

template <class T>
void one_pair(benchmark::State& state) {
  context engine;
  const std::vector<T> p = draw<T>(16, input::dense), q = draw<T>(16, input::dense);
  T out = 0;
  for ([[maybe_unused]] auto iteration : state) {
    divergence(engine, {p.data(), 1, 16}, {q.data(), 1, 16}, vector_view<T>{&out, 1});
  }
}
BENCHMARK(one_pair<float>);
BENCHMARK(one_pair<double>);

void contributions_of_a_pair(benchmark::State& state) {
  const std::int64_t bins = state.range(0);
  const auto p = draw<double>(bins, input::dense), q = draw<double>(bins, input::dense);
  std::vector<double> out(bins);
  for ([[maybe_unused]] auto iteration : state) {
    contributions({p.data(), bins}, {q.data(), bins}, {out.data(), bins});
  }
  state.SetItemsProcessed(state.iterations() * bins);
}
BENCHMARK(contributions_of_a_pair)->Arg(37)->Arg(10'007)->Arg(100'003);

[[maybe_unused]] const bool registered = [] {
  std::vector<job> jobs;
  for (const char* measure : {"kl", "js"}) {
    for (const std::int64_t bins : {2, 3, 10, 16, 19, 256, 1001, 5003, 65536, 1 << 24}) {
      jobs.push_back({measure, (1 << 24) / bins, bins});
    }
    for (const input kind :
         {input::sparse, input::peaked, input::logits, input::column_major, input::one_row}) {
      jobs.push_back({measure, 65521, 257, kind});
    }
    jobs.push_back({measure, 509, 32003, input::logits});
    jobs.push_back({measure, 509, 32003, input::column_major});
  }
  for (const measure_info& measure : measures()) {
    jobs.push_back({std::string(measure.name), 128'071, 131});
  }
  jobs.push_back({"entropy", 128'071, 131});
  for (const job& work : jobs) add<float>(work), add<double>(work);
  return true;
}();

}  // namespace
}  // namespace kullback::bench
