#include "kernels/cpu/simd/kernels.hpp"
#include "kernels/cpu/simd/pairs/operations.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace {

template <class T>
class vector_kernels final : public typed_pair_kernels<T> {
 public:
  explicit vector_kernels(const context_options& options) : options_(options) {}

  void pairwise(matrix_view<const T> p, matrix_view<const T> q, matrix_view<T> out,
                const pair_rules& rules) override {
    pairs::pairwise(options_, p, q, out, rules);
  }

  std::unique_ptr<prepared_database<T>> prepare(std::string_view argument,
                                                matrix_view<const T> rows, const pair_rules& rules,
                                                std::int64_t expected_queries) override {
    return pairs::prepare(options_, argument, rows, rules, expected_queries);
  }

 private:
  const context_options& options_;
};

}  // namespace

std::unique_ptr<pair_kernels> make_pair_kernels(const context_options& options) {
  return pair_kernels::make<vector_kernels>(options);
}

}  // namespace kullback::cpu::KULLBACK_ISA
