#include <gmock/gmock.h>

#include <numeric>

#include "kernels/cpu/simd/loader/dense_copy.hpp"
#include "kernels/cpu/simd/loader/row_loader.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace {

TEST(RowLoader, ReadsAStoredTypeOtherThanTheComputedOne) {
  for (const int bins : {3, 37}) {
    std::vector<std::uint8_t> counts(2 * bins);
    std::iota(counts.begin(), counts.end(), 0);
    const matrix_view<const std::uint8_t> stored{counts.data(), 2, bins};
    ASSERT_TRUE(needs_dense_copy<float>(stored));
    large_array<float> copy;
    row_loader<float> loader({}, false);
    loader.read(dense_copy(stored, copy));
    std::vector<float> masses(counts.size());
    loader.write(masses.data());
    for (int at = 0; at < 2 * bins; ++at)
      EXPECT_FLOAT_EQ(masses[at], 2.0F * at / (bins * (at < bins ? bins - 1 : 3 * bins - 1)));
  }
}

}  // namespace
}  // namespace kullback::cpu::KULLBACK_ISA
