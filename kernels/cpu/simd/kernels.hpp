#pragma once

#include "kernels/backend.hpp"

// Everything in this folder is compiled once per instruction set, which KULLBACK_ISA names.
// It must have no global that runs code at start-up, which would run on any processor.
namespace kullback::cpu::KULLBACK_ISA {

/// Each member is defined in its operation's folder.
template <class T>
class cpu_histograms final : public histogram_kernels<T> {
 public:
  explicit cpu_histograms(const context_options& options) : options_(options) {}

  void rowwise(const rowwise_job& job) override;
  void gradient(const gradient_job& job) override;
  void pairwise(const pairwise_job<T>& job) override;
  std::unique_ptr<prepared_database<T>> prepare(const database_job<T>& job) override;

 private:
  const context_options& options_;
};

std::unique_ptr<sparse_kernels> make_sparse_kernels(const context_options& options);
std::unique_ptr<model_kernels> make_model_kernels(const context_options& options);
std::unique_ptr<significance_kernels> make_significance_kernels(const context_options& options);
std::unique_ptr<formula_scorer> make_formula_scorer(const formula_job& job,
                                                    const context_options& options);
std::unique_ptr<hardware_probe> make_hardware_probe(const context_options& options);

}  // namespace kullback::cpu::KULLBACK_ISA
