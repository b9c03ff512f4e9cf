// Sweeps the launch parameters of kernels/cuda/tuning.hpp one after another, keeping each gain.
// Every setting's answers are held to the CPU's. `--rehearse` tries the ends of each range instead,
// on tiny jobs whose times mean nothing.

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "kernels/cuda/tuning.hpp"
#include "tools/gpu_check/jobs.hpp"

namespace kullback::tune {
namespace {

using cuda::tunable;
using setting = std::map<std::string_view, std::int64_t>;

constexpr double least_gain = 1.02;

std::string text_of(const setting& chosen) {
  std::string text;
  for (const auto& [name, value] : chosen)
    text += (text.empty() ? "" : ",") + std::string(name) + "=" + std::to_string(value);
  return text;
}

class tuner {
 public:
  explicit tuner(bool rehearsal) : rehearsal_(rehearsal), jobs_(make_jobs(rehearsal)) {}

  /// Returns whether every answer was right.
  bool sweep_all() {
    for (const tunable& parameter : cuda::tunables) {
      if (!parameter.swept) continue;
      sweep(parameter);
      std::printf("best so far: KULLBACK_CUDA_TUNING=%s\n\n", text_of(best_).c_str());
    }
    std::printf("%d wrong answers\nbest setting: KULLBACK_CUDA_TUNING=%s%s\n", wrong_,
                text_of(best_).c_str(), best_.empty() ? " (the defaults)" : "");
    return wrong_ == 0;
  }

 private:
  /// The usual value comes first.
  std::vector<std::int64_t> values_of(const tunable& parameter) const {
    const std::int64_t usual = cuda::tuning{}.*parameter.value;
    const auto others = rehearsal_ ? std::vector{parameter.least, parameter.most}
                                   : std::vector{usual / 4, usual / 2, usual * 2, usual * 4};
    std::vector values{usual};
    for (const std::int64_t value : others) {
      if (value != usual && value >= parameter.least && value <= parameter.most)
        values.push_back(value);
    }
    return values;
  }

  void sweep(const tunable& parameter) {
    std::vector<const job*> affected;
    for (const job& each : jobs_) {
      if (each.depends_on(parameter.name)) affected.push_back(&each);
    }
    std::printf("%s, in ms for:\n", parameter.name.data());
    for (const job* each : affected) std::printf("  %s\n", each->name.c_str());

    const setting before = best_;
    double usual = 0, best_gain = least_gain;
    for (const std::int64_t value : values_of(parameter)) {
      setting tried = before;
      tried[parameter.name] = value;
      setenv("KULLBACK_CUDA_TUNING", text_of(tried).c_str(), 1);
      std::printf("%12ld", value);
      double mean = 1;
      for (const job* each : affected)
        mean *= std::pow(seconds_of(*each), 1 / static_cast<double>(affected.size()));
      if (usual == 0) usual = mean;
      std::printf("   %.2f times as fast\n", usual / mean);
      if (!rehearsal_ && usual / mean > best_gain) {
        best_gain = usual / mean;
        best_ = tried;
      }
    }
  }

  /// The least of a few calls after a first, or infinity if the answer is wrong.
  double seconds_of(const job& timed) {
    auto [known, is_new] = prepared_.try_emplace(&timed);
    auto& [expected, ready] = known->second;
    if (is_new) {
      const call on_cpu = timed.prepare(cpu_);
      on_cpu.run(cpu_);
      expected = on_cpu.take_answer();
      ready = timed.prepare(keeper_);
    }
    context gpu("cuda");
    double least = INFINITY;
    for (int repeat = 0; repeat < (rehearsal_ ? 1 : 5); ++repeat) {
      const auto start = std::chrono::steady_clock::now();
      ready.run(gpu);
      const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
      least = std::min(least, took.count());
    }
    const bool right = std::ranges::equal(ready.take_answer(), expected, [&](double a, double b) {
      return std::abs(a - b) <= timed.tolerance * (b + std::sqrt(b) / 10);
    });
    std::printf(" %9.3f%s", 1e3 * least, right ? "" : " WRONG");
    wrong_ += right ? 0 : 1;
    return right ? least : INFINITY;
  }

  bool rehearsal_;
  context cpu_{"cpu"}, keeper_{"cuda"};
  std::vector<job> jobs_;
  std::map<const job*, std::pair<std::vector<double>, call>> prepared_;
  setting best_;
  int wrong_ = 0;
};

}  // namespace
}  // namespace kullback::tune

int main(int argc, char** argv) {
  const bool rehearsal = argc == 2 && std::string_view(argv[1]) == "--rehearse";
  if (argc > 1 && !rehearsal) {
    std::fputs("usage: gpu_tune [--rehearse]\n", stderr);
    return 2;
  }
  // A run that is cut off keeps what it has.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    return kullback::tune::tuner(rehearsal).sweep_all() ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const kullback::device_unavailable& error) {
    constexpr int skipped = 77;
    std::puts(error.what());
    return std::getenv("KULLBACK_REQUIRE_DEVICE") != nullptr ? EXIT_FAILURE : skipped;
  } catch (const std::exception& error) {
    std::puts(error.what());
    return EXIT_FAILURE;
  }
}
