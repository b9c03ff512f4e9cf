#pragma once

#include "kernels/backend.hpp"

// Everything in this folder is compiled once per instruction set, which KULLBACK_ISA names.
// It must have no global that runs code at start-up, which would run on any processor.
namespace kullback::cpu::KULLBACK_ISA {

std::unique_ptr<rowwise_kernels> make_rowwise_kernels(const context_options& options);
std::unique_ptr<pair_kernels> make_pair_kernels(const context_options& options);
std::unique_ptr<model_kernels> make_model_kernels(const context_options& options);
std::unique_ptr<hardware_probe> make_hardware_probe(const context_options& options);

}  // namespace kullback::cpu::KULLBACK_ISA
