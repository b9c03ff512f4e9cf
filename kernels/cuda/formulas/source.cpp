#include "kernels/cuda/formulas/source.hpp"

#include <sstream>

#include "kernels/cuda/formulas/launch.hpp"

namespace kullback::cuda {
namespace {

using formula::routine;

class writer {
 public:
  writer(const formula::program& compiled, const kernel_choice& choice)
      : program_(compiled), choice_(choice) {
    out_.imbue(std::locale::classic());
    out_ << std::boolalpha;
  }

  std::string run() {
    if (choice_.is_sweep) out_ << "#define KULLBACK_STAGED_TABLES\n";
    out_ << "#include \"kernels/cuda/formulas/kernels.cuh\"\n"
            "using namespace kullback;\n"
            "namespace op = formula::operations;\n"
            "struct model {\n"
         << "static constexpr int parameters = " << program_.parameters()
         << ", roots = " << program_.roots.size() << ", features = " << program_.features.size()
         << ", summits = " << program_.summits << ";\n"
         << "static constexpr bool discrete = " << program_.stated.support.discrete
         << ", only_at_whole_numbers = " << program_.only_at_whole_numbers
         << ", has_edges = " << program_.edges.has_value()
         << ", has_points = " << choice_.has_points << ", has_intervals = " << choice_.has_intervals
         << ", has_fine_cells = " << choice_.has_fine_cells << ", is_sweep = " << choice_.is_sweep
         << ";\n"
         << "static constexpr auto way = formula::normalising(" << static_cast<int>(choice_.way)
         << ");\n";
    write_preparation();
    write_routine("log_density", program_.log_density, true);
    write_routine("density", program_.density, true);
    write_routine("plain_density", program_.plain_density, true);
    write_routine("far_density", program_.far_density, false);
    write_routine("edges", program_.edges.value_or(routine{}), true);
    write_landmarks();
    out_ << "};\nusing chosen = type_at<" << choice_.measure << ", measure::list>;\n";
    for (const auto& [kernel, body] :
         {std::pair("score", "score_candidates"), {"join", "join_parts"}}) {
      out_ << "extern \"C\" __global__ void __launch_bounds__(cuda::largest_formula_block, 2) "
           << kernel << "(const __grid_constant__ cuda::formula_launch launch) { cuda::" << body
           << "<model, chosen>(launch); }\n";
    }
    return out_.str();
  }

 private:
  /// A slot of the preparation, as the candidate `c` has it.
  std::string prepared(int slot) const {
    const std::vector<double>& constants = program_.prepared.constants;
    const int constant = slot - program_.parameters();
    if (constant < 0 || constant >= std::ssize(constants)) return "c.p" + std::to_string(slot);
    return "math::from_bits(std::int64_t(" +
           std::to_string(static_cast<std::uint64_t>(math::to_bits(constants[constant]))) + "UL))";
  }

  template <class NameOf>
  void write_call(const formula::step& step, NameOf name_of) {
    out_ << "op::" << facts_of(step.what).name << "<double>(";
    for (int i = 0; i < facts_of(step.what).operands; ++i)
      out_ << (i > 0 ? ", " : "") << name_of(step.operands[i]);
    out_ << ");\n";
  }

  void write_preparation() {
    const formula::preparation& own = program_.prepared;
    const auto slots = static_cast<int>(own.depends.size());
    const int first_step = slots - static_cast<int>(own.steps.size());
    out_ << "struct candidate {";
    for (int slot = 0; slot < slots; ++slot) {
      if (slot < program_.parameters() || slot >= first_step) out_ << " double p" << slot << ';';
    }
    out_ << " };\nKULLBACK_HD static candidate prepare(const family::values& theta) {\ncandidate "
            "c;\n";
    for (int i = 0; i < program_.parameters(); ++i)
      out_ << prepared(i) << " = theta[" << i << "];\n";
    for (int slot = first_step; const formula::step& step : own.steps) {
      out_ << prepared(slot++) << " = ";
      write_call(step, [&](int operand) { return prepared(operand); });
    }
    out_ << "return c;\n}\nKULLBACK_HD static double size_of_terms(const candidate& c) { return "
         << prepared(program_.size_of_terms) << "; }\n";
  }

  /// `stage` takes the steps that a block's candidates share, and writes x and what `evaluate`
  /// needs of them.
  void write_routine(const std::string& name, const routine& own, bool shares) {
    const auto is_shared = [&](int slot) {
      return shares && slot >= own.first_result() &&
             (own.steps[slot - own.first_result()].depends & formula::on_parameters &
              ~choice_.slow) == 0;
    };
    std::vector<int> handed{0};
    const auto hand_over = [&](int slot) {
      if (is_shared(slot) && std::ranges::count(handed, slot) == 0) handed.push_back(slot);
    };
    for (int slot = own.first_result(); const formula::step& step : own.steps) {
      if (!is_shared(slot++)) std::ranges::for_each(step.operands, hand_over);
    }
    std::ranges::for_each(own.outputs, hand_over);
    if (handed.size() > widest_staging) return write_routine(name, own, false);

    const auto name_of = [&](int slot) {
      return own.is_input(slot) ? prepared(own.inputs[slot - 1]) : "s" + std::to_string(slot);
    };
    const auto write_steps = [&](bool shared) {
      for (int slot = own.first_result(); slot < own.first_result() + std::ssize(own.steps);
           ++slot) {
        if (is_shared(slot) != shared) continue;
        out_ << "const double " << name_of(slot) << " = ";
        write_call(own.steps[slot - own.first_result()], name_of);
      }
    };
    out_ << "struct " << name << " {\nstatic constexpr int width = " << handed.size()
         << ";\nKULLBACK_HD static void stage(double s0, const candidate& c, double* shared) {\n";
    write_steps(true);
    for (std::size_t i = 0; i < handed.size(); ++i)
      out_ << "shared[" << i << "] = " << name_of(handed[i]) << ";\n";
    out_ << "}\nKULLBACK_HD static void evaluate(const double* shared, const candidate& c, double* "
            "out) {\n";
    for (std::size_t i = 0; i < handed.size(); ++i)
      out_ << "const double " << name_of(handed[i]) << " = shared[" << i << "];\n";
    write_steps(false);
    for (std::size_t i = 0; i < own.outputs.size(); ++i)
      out_ << "out[" << i << "] = " << name_of(own.outputs[i]) << ";\n";
    out_ << "}\n};\n";
  }

  void write_landmarks() {
    out_ << "KULLBACK_HD static double root(int index, const candidate& c) {\n";
    for (std::size_t i = 0; i < program_.roots.size(); ++i)
      out_ << "if (index == " << i << ") return " << prepared(program_.roots[i]) << ";\n";
    out_ << "return 0;\n}\n";
    for (std::size_t i = 0; i < program_.features.size(); ++i)
      write_routine("feature" + std::to_string(i), program_.features[i], false);
    out_ << "KULLBACK_HD static void feature(int index, const double* x, const candidate& c, "
            "double* out) {\n";
    for (std::size_t i = 0; i < program_.features.size(); ++i)
      out_ << "if (index == " << i << ") feature" << i << "::evaluate(x, c, out);\n";
    out_ << "}\n";
  }

  const formula::program& program_;
  const kernel_choice& choice_;
  std::ostringstream out_;
};

}  // namespace

std::string source_of(const formula::program& compiled, const kernel_choice& choice) {
  return writer(compiled, choice).run();
}

}  // namespace kullback::cuda
