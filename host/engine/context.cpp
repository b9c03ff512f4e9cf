#include <charconv>

#include "host/engine/context_state.hpp"
#include "host/engine/cuda_loader.hpp"
#include "host/engine/fail.hpp"
#include "kernels/cpu/memory.hpp"
#include "kernels/cpu/threads.hpp"

namespace kullback {
namespace {

// Estimates, not measurements. They lean towards the CPU, where a wrong guess costs least.
constexpr double gpu_start_seconds = 0.5;
constexpr double gpu_call_seconds = 100e-6;
constexpr double gpu_launch_seconds = 10e-6;
constexpr double copied_bytes_per_second = 10e9;
// The peak rating that is worth one CPU thread, if a card reaches half of it: an H100 is worth 200.
constexpr card_rating one_thread{.float32_per_second = 340e9, .float64_per_second = 170e9};

double worth_in_threads(const card_rating& card, bool float64) {
  return float64 ? card.float64_per_second / one_thread.float64_per_second
                 : card.float32_per_second / one_thread.float32_per_second;
}

std::optional<int> cuda_ordinal(std::string_view device) {
  if (device == "cuda") return 0;
  if (!device.starts_with("cuda:")) return {};
  int ordinal = -1;
  const char* end = device.data() + device.size();
  if (std::from_chars(device.data() + 5, end, ordinal).ptr != end || ordinal < 0) return {};
  return ordinal;
}

}  // namespace

context::state::state(std::string_view device, context_options chosen)
    : options(std::move(chosen)), automatic_(device == "auto"), ordinal_(cuda_ordinal(device)) {
  if (ordinal_) {
    last_device = gpu(*ordinal_).name;
    return;
  }
  if (!automatic_ && device != "cpu" && device != "reference") {
    fail("unknown device '{}': use auto, cpu, cuda, cuda:N or reference", device);
  }
  host_ = device == "reference" ? reference::open(options) : cpu::open(options);
  last_device = host_->name;
}

context::state::~state() {
  for (auto& [ordinal, opened] : gpus_) load_cuda().close(ordinal, opened);
}

backend& context::state::gpu(int ordinal) {
  auto found = gpus_.find(ordinal);
  if (found == gpus_.end())
    found = gpus_.emplace(ordinal, load_cuda().open(ordinal, options)).first;
  return found->second;
}

std::optional<int> context::state::faster_gpu(const workload& work) {
  const double overhead = (gpus_.empty() ? gpu_start_seconds : gpu_call_seconds) +
                          work.launches * gpu_launch_seconds + work.host_seconds +
                          work.bytes_moved / copied_bytes_per_second;
  if (no_gpu_ || overhead >= work.cpu_seconds || cpu::in_forked_child()) return {};
  // Even asking about a card starts CUDA, so wait for a call that some card could win.
  const double on_cpu = work.cpu_seconds / cpu::thread_count(options);
  if (overhead >= on_cpu) return {};
  try {
    // Stay on a card that is in use, since a context on another would hold memory there.
    const int ordinal = gpus_.empty() ? load_cuda().current() : gpus_.begin()->first;
    if (!ratings_.contains(ordinal)) ratings_.emplace(ordinal, load_cuda().rate(ordinal));
    if (overhead + work.cpu_seconds / worth_in_threads(ratings_[ordinal], work.float64) >= on_cpu)
      return {};
    gpu(ordinal);
    return ordinal;
  } catch (const device_unavailable&) {
    no_gpu_ = true;
  } catch (const device_error&) {
    no_gpu_ = true;
  }
  return {};
}

backend& context::state::choose(const workload& work) {
  if (options.threads < 0) fail("threads must be 0 or more, not {}", options.threads);
  if (options.memory_limit < 0)
    fail("memory_limit must be 0 or more, not {}", options.memory_limit);
  std::optional<int> ordinal = ordinal_;
  if (work.resides_on != host_memory) {
    if (!automatic_ && ordinal_ != work.resides_on) {
      fail("the arguments are on cuda:{}, but the device is {}", work.resides_on, last_device);
    }
    ordinal = work.resides_on;
  } else if (automatic_) {
    ordinal = faster_gpu(work);
  }
  return use(ordinal ? gpu(*ordinal) : *host_);
}

context::context(std::string_view device, context_options options)
    : state_(std::make_unique<state>(device, std::move(options))) {}
context::context(context&&) noexcept = default;
context& context::operator=(context&&) noexcept = default;
context::~context() = default;

context_options& context::options() { return state_->options; }
std::string_view context::last_device() const { return state_->last_device; }

std::vector<device_info> devices() {
  std::vector<device_info> found{cpu::describe()};
  try {
    for (device_info& card : load_cuda().describe()) found.push_back(std::move(card));
  } catch (const device_unavailable& error) {
    found.push_back({"cuda", error.what(), false});
  }
  found.push_back({"reference", "textbook formulas, serial, extended precision"});
  return found;
}

std::int64_t available_memory() { return cpu::free_memory(); }

std::string_view version() { return KULLBACK_VERSION; }

}  // namespace kullback
