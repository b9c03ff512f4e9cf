// A test that is compiled for an instruction set uses it even in its static initialisers, so it
// must skip before them. Nothing here may call an inline function, whose copy could be one of that
// test's.

#include <cstdio>
#include <cstdlib>

#include "kernels/cpu/instruction_sets.hpp"

namespace {

[[gnu::constructor(101), gnu::flatten]] void skip_unsupported() {
  constexpr int skipped = 77;
  if (kullback::cpu::supports(KULLBACK_TEST_ISA)) return;
  std::fputs("this processor lacks " KULLBACK_TEST_ISA "\n", stderr);
  std::_Exit(skipped);
}

}  // namespace
