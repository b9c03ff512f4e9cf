#include <fmt/format.h>

#include <cstdlib>

#include "kernels/backend.hpp"
#include "kernels/cpu/bin_terms.hpp"
#include "kernels/cpu/formula_values.hpp"
#include "kernels/cpu/instruction_sets.hpp"
#include "kernels/cpu/memory.hpp"
#include "kernels/cpu/sample_passes.hpp"
#include "kernels/cpu/threads.hpp"
#include "kullback/error.hpp"

namespace kullback::cpu {

// The build defines KULLBACK_EACH_ISA as a KULLBACK_VISIT for each instruction set, widest last.
#define KULLBACK_VISIT(isa)                     \
  namespace isa {                               \
  backend open(const context_options& options); \
  void write_terms(const terms_job& job);       \
  extern const sample_passes passes;            \
  extern const formula_values formulas;         \
  }
KULLBACK_EACH_ISA
#undef KULLBACK_VISIT

namespace {

struct build {
  std::string_view name;
  backend (*open)(const context_options&);
  void (*write_terms)(const terms_job&);
  const sample_passes& passes;
  const formula_values& formulas;
};

#define KULLBACK_VISIT(isa) build{#isa, isa::open, isa::write_terms, isa::passes, isa::formulas},
constexpr build builds[] = {KULLBACK_EACH_ISA};

const build& chosen_build() {
  const char* wanted = std::getenv("KULLBACK_CPU");
  const build* chosen = nullptr;
  for (const build& each : builds) {
    if (supports(each.name) && (wanted == nullptr || each.name == wanted)) {
      chosen = &each;
    }
  }
  if (chosen == nullptr) {
    throw device_unavailable(
        wanted != nullptr
            ? fmt::format("KULLBACK_CPU={}: this processor or this build lacks it", wanted)
            : "this build has no instruction set that this processor runs");
  }
  return *chosen;
}

}  // namespace

backend open(const context_options& options) {
  backend opened = chosen_build().open(options);
  opened.memory = make_memory_planner(options);
  return opened;
}

void write_terms(const terms_job& job) { chosen_build().write_terms(job); }

const sample_passes& passes() {
  static const sample_passes& chosen = chosen_build().passes;
  return chosen;
}

const formula_values& formulas() {
  static const formula_values& chosen = chosen_build().formulas;
  return chosen;
}

device_info describe() {
  const int threads = thread_count({});
  return {"cpu",
          fmt::format("{}, {} thread{}", chosen_build().name, threads, threads == 1 ? "" : "s")};
}

}  // namespace kullback::cpu
