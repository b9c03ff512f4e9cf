// All pairs and top k. `of_peak` holds the pairs x bins done each second against the multiply-adds
// that the device does at its nominal clock in the rows' type, which bound a plain matrix product.
// Integer and tensor-core products can exceed 1. Cases named resident keep their data on the GPU.

#include <random>
#include <vector>

#include "bench/timing.hpp"

namespace kullback::bench {
namespace {

struct shape {
  std::int64_t p_rows;
  std::int64_t q_rows;
  std::int64_t bins;
  std::int64_t k = 10;
};

struct population {
  const char* name;
  int clusters;  ///< 0 for unrelated rows. Otherwise rows differ from a prototype by 1e-4.
  double zeros;
};
constexpr population dense{"dense", 0, 0};

template <class T>
std::vector<T> draw(const population& kind, std::int64_t rows, std::int64_t bins, unsigned seed) {
  std::mt19937 shared(1), own(seed);
  std::exponential_distribution<T> weight;
  std::uniform_real_distribution<T> uniform;
  std::vector<T> prototypes(kind.clusters * bins), values(rows * bins);
  for (T& value : prototypes) value = weight(shared) + T(1e-9);
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t prototype = kind.clusters > 0 ? own() % kind.clusters * bins : 0;
    for (std::int64_t bin = 0; bin < bins; ++bin) {
      const bool empty = bin > 0 && kind.zeros > 0 && uniform(own) < kind.zeros;
      values[row * bins + bin] = kind.clusters > 0
                                     ? prototypes[prototype + bin] * (1 + T(1e-4) * uniform(own))
                                 : empty ? 0
                                         : weight(own) + T(1e-9);
    }
  }
  return values;
}

/// A matrix in host memory, or with `resident` on the first GPU.
template <class T>
struct placed {
  placed(std::vector<T> values, std::int64_t columns, [[maybe_unused]] bool resident)
      : host(std::move(values)), view{host.data(), std::ssize(host) / columns, columns} {
#ifdef KULLBACK_HAS_CUDA
    if (!resident) return;
    const std::size_t bytes = host.size() * sizeof(T);
    if (cudaMalloc(reinterpret_cast<void**>(&view.data), bytes) != cudaSuccess)
      throw std::bad_alloc();
    on_device.reset(view.data, cudaFree);
    if (cudaMemcpy(view.data, host.data(), bytes, cudaMemcpyHostToDevice) != cudaSuccess) {
      throw std::runtime_error("copying to the GPU failed");
    }
    view.device = 0;
#endif
  }

  std::vector<T> host;
  std::shared_ptr<T> on_device;
  matrix_view<T> view;
};

template <class T>
double multiply_adds_per_second([[maybe_unused]] const context& engine) {
#ifdef KULLBACK_HAS_CUDA
  if (engine.last_device().starts_with("cuda")) {
    const auto attribute = [](cudaDeviceAttr name) {
      int value = 0;
      if (cudaDeviceGetAttribute(&value, name, 0) != cudaSuccess)
        throw std::runtime_error("describing the GPU failed");
      return static_cast<double>(value);
    };
    const double single =
        128 * attribute(cudaDevAttrMultiProcessorCount) * attribute(cudaDevAttrClockRate) * 1e3;
    return sizeof(T) == 4 ? single
                          : single / attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio);
  }
#endif
  // The description reads "avx512, 16 threads". A core has two vector units.
  const std::string cpu = devices().front().description;
  const double bytes = cpu.starts_with("avx512") ? 64 : cpu.starts_with("avx2") ? 32 : 16;
  return 2 * bytes / sizeof(T) * std::stoi(cpu.substr(cpu.find(' '))) *
         benchmark::CPUInfo::Get().cycles_per_second;
}

enum class operation { pairwise, nearest, index_search };

template <class T>
void run(benchmark::State& state, context& engine, operation job, const std::string& measure,
         shape size, const population& kind, bool resident) {
  const placed p(draw<T>(kind, size.p_rows, size.bins, 2), size.bins, resident);
  const placed q(draw<T>(kind, size.q_rows, size.bins, 3), size.bins, resident);
  const std::int64_t columns = job == operation::pairwise ? size.q_rows : size.k;
  const placed values(std::vector<T>(size.p_rows * columns), columns, resident);
  const placed indices(std::vector<std::int64_t>(size.p_rows * size.k), size.k, resident);
  const neighbours<T> found{values.view, indices.view};
  std::optional<nearest_index<T>> index;
  if (job == operation::index_search) index.emplace(engine, q.view, nearest_options{measure});
  time_calls(state, engine, [&] {
    if (job == operation::pairwise) pairwise(engine, p.view, q.view, values.view, {measure});
    if (job == operation::nearest) nearest(engine, p.view, q.view, found, {measure});
    if (job == operation::index_search) index->search(p.view, found);
  });
  const double terms = static_cast<double>(size.p_rows) * size.q_rows * size.bins;
  state.counters["terms"] = {terms, benchmark::Counter::kIsIterationInvariantRate};
  state.counters["of_peak"] = {terms / multiply_adds_per_second<T>(engine),
                               benchmark::Counter::kIsIterationInvariantRate};
}

template <class T>
void add(operation job, const std::string& measure, shape size, const population& kind = dense) {
  constexpr const char* names[] = {"pairwise", "nearest", "index_search"};
  const std::string name =
      std::string(names[static_cast<int>(job)]) + "/" + measure +
      (sizeof(T) == 4 ? "/float32/" : "/float64/") + std::to_string(size.p_rows) + "x" +
      std::to_string(size.q_rows) + "x" + std::to_string(size.bins) +
      (job == operation::pairwise ? "" : "/k" + std::to_string(size.k)) + "/" + kind.name;
  for (const auto& [device, resident] :
       {std::pair{"cpu", false}, {"cuda", false}, {"cuda", true}}) {
    add_case(resident ? name + "/resident" : name, device,
             [=, on_gpu = resident](benchmark::State& state, context& engine) {
               run<T>(state, engine, job, measure, size, kind, on_gpu);
             });
  }
}

template <class T>
void add_all() {
  constexpr shape square{4096, 4096, 256}, search{1000, 100'000, 128};
  for (const measure_info& measure : measures()) {
    add<T>(operation::pairwise, std::string(measure.name), square);
    add<T>(operation::nearest, std::string(measure.name), search);
  }
  for (const char* measure : {"kl", "js"}) {
    for (const population& kind :
         {population{"2_clusters", 2, 0}, {"40_clusters", 40, 0}, {"sparse", 0, 0.8}}) {
      add<T>(operation::pairwise, measure, square, kind);
      add<T>(operation::nearest, measure, search, kind);
    }
    for (const shape size : {shape{37, 53, 19},
                             {3001, 2999, 13},
                             {1001, 997, 3001},
                             {101, 103, 50'021},
                             {3, 200'003, 67},
                             {7, 200'003, 67},
                             {500'009, 2, 10}}) {
      add<T>(operation::pairwise, measure, size);
    }
    for (const shape size : {shape{1, 100'000, 128},
                             {10'007, 10'009, 19},
                             {301, 20'011, 1001},
                             {53, 1001, 5003},
                             {203, 20'011, 131, 1000},
                             {200'003, 50, 19, 1}}) {
      add<T>(operation::nearest, measure, size);
    }
    add<T>(operation::nearest, measure, {203, 2001, 2003}, {"sparse", 0, 0.85});
    add<T>(operation::index_search, measure, search);
    add<T>(operation::index_search, measure, {1, 100'000, 128});
  }
}

[[maybe_unused]] const bool registered = (add_all<float>(), add_all<double>(), true);

}  // namespace
}  // namespace kullback::bench
