#include "tests/rowwise/stored.hpp"

namespace kullback::testing {
namespace {

using RowwiseTypes = BackendTest;
using enum element;

TEST(StoredTypes, SixteenBitsGoThereAndBackAndRoundToEven) {
  const auto check = []<class Stored>(Stored, unsigned infinite) {
    for (unsigned bits = 0; bits < infinite; ++bits) {
      const auto at = [](unsigned each) {
        return widened<double>(Stored{static_cast<std::uint16_t>(each)});
      };
      ASSERT_EQ(narrowed<Stored>(at(bits)).bits, bits);
      ASSERT_EQ(narrowed<Stored>(-at(bits)).bits, bits | 0x8000);
      if (bits + 1 == infinite) break;
      ASSERT_EQ(narrowed<Stored>((at(bits) + at(bits + 1)) / 2).bits, (bits + 1) & ~1U);
    }
    EXPECT_EQ(narrowed<Stored>(3.4e38F).bits, infinite);
    EXPECT_EQ(widened<float>(narrowed<Stored>(-INFINITY)), -INFINITY);
    EXPECT_TRUE(std::isnan(widened<float>(narrowed<Stored>(NAN))));
  };
  check(kullback::float16{}, 0x7c00);
  check(kullback::bfloat16{}, 0x7f80);
  EXPECT_EQ(widened<float>(kullback::float16{0x3555}), 0.333251953125F);
  EXPECT_EQ(widened<float>(kullback::float16{1}), 0x1p-24F);
}

TEST_F(RowwiseTypes, EveryTypeGivesTheBitsOfItsDoubles) {
  for (const std::int64_t bins : {3, 37, 700, 4500}) {
    auto [p, q] = random_pairs<double>({.rows = bins < 100 ? 35 : 2, .bins = bins});
    for (double& value : p.values) value *= 16;
    for (int code = 0; code <= static_cast<int>(float64); ++code) {
      const stored_table stored(p, static_cast<element>(code), code % 3);
      const char* measure = code % 2 == 0 ? "kl" : "js";
      EXPECT_EQ(results_of<double>(engine, stored.view, q.view(), {measure}),
                compared(engine, stored.exact.view(), q.view(), {measure}))
          << code << ", " << bins << " bins";
    }
  }
}

TEST_F(RowwiseTypes, ShortTypesHoldInFloat32) {
  for (const std::int64_t bins : {3, 37, 4500}) {
    auto [p, q] = random_pairs<double>({.rows = bins < 100 ? 19 : 2, .bins = bins, .zeros = 0.1});
    for (double& value : q.values) value *= 2;
    for (const auto& [left, right] :
         {std::pair(bfloat16, float16), {float32, uint8}, {float16, int16}}) {
      EXPECT_TRUE(Holds<float>(engine, {p, left, 1}, {q, right}, {.pseudocount = 0.5}));
    }
  }
}

TEST_F(RowwiseTypes, StridesOfAnyTypeGiveTheSameBits) {
  for (const std::int64_t bins : {3, 40, 2500}) {
    const std::int64_t rows = bins < 100 ? 40 : 3;
    const auto [p, q] = random_pairs<double>({.rows = rows, .bins = bins, .logits = true});
    table<double> turned{bins, rows};
    for (int at = 0; at < rows * bins; ++at) turned(at % bins, at / bins) = p.values[at];
    const stored_table plain(p, bfloat16), shifted(p, bfloat16, 3), columns(turned, bfloat16);
    const stored_table other(q, float16, 1);
    const any_input by_column(bfloat16, columns.view.data,
                              matrix_view<char>{{}, rows, bins, 1, rows});
    const auto results = [&](any_input left) {
      return results_of<float>(engine, left, other.view, {.logits = true});
    };
    EXPECT_EQ(results(shifted.view), results(plain.view));
    EXPECT_EQ(results(by_column), results(plain.view));
  }
}

TEST_F(RowwiseTypes, NamesABadValueOfAnyType) {
  table<double> p{2, 40, std::vector<double>(80, 1)};
  p(1, 7) = -3;
  for (const element type : {int8, int64, float16, bfloat16}) {
    const stored_table stored(p, type);
    EXPECT_THAT([&] { results_of<double>(engine, stored.view, stored.view); },
                IsRefusedWith("p has a negative value, -3, at row 1, bin 7"));
  }
}

}  // namespace
}  // namespace kullback::testing
