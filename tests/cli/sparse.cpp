// Long tables and Matrix Market files.

#include <fmt/format.h>

#include <cmath>

#include "tests/cli/shell.hpp"

namespace kullback::testing {
namespace {

using ::testing::HasSubstr;

class SparseFiles : public ShellTest {
 protected:
  /// Document d has the words d, d + 1 and d + 2, which are too few to be held dense.
  static void save_words(const std::string& name, int first, int end, int step) {
    std::string text = "document,word,count\n";
    for (int row = first; row != end; row += step) {
      for (int word = 0; word < 3; ++word)
        text += fmt::format("d{},w{},{}\n", row, row + word, word + 1);
    }
    save(name, text);
  }
};

TEST_F(SparseFiles, ALongTableNeedsNoRoomForItsEmptyCells) {
  save_words("words.csv", 0, 40'000, 1);  // 13 GB in full.
  const json_values found = json_of("kullback entropy words.csv --verify");
  EXPECT_NEAR(found.number("/entropies/39999"), std::log(6) - std::log(108) / 6, 1e-12);
}

TEST_F(SparseFiles, LongTablesAreMatchedByLabel) {
  save_words("p.csv", 0, 400, 1);
  save_words("q.csv", 399, -1, -1);
  save_words("one.csv", 1, 2, 1);
  EXPECT_EQ(json_of("kullback compare p.csv q.csv").number("/divergences/17"), 0);
  const json_values near =
      json_of("kullback nearest one.csv q.csv -k 2 --verify --measure total_variation");
  EXPECT_EQ(near.text("/neighbours/0/0"), "d1");
  EXPECT_NEAR(near.number("/values/0/1"), 0.5, 1e-12);
  EXPECT_THAT(output_of("kullback compare p.csv one.csv"), HasSubstr("the bin 'w0' is empty"));

  // With the 402 pseudocounts, each side totals 408, and w0 has 2 against 1.
  const json_values top =
      json_of("kullback compare p.csv one.csv --pseudocount 1 --measure total_variation --top 5");
  EXPECT_EQ(top.text("/top_bins/0/0/bin"), "w3");
  EXPECT_NEAR(top.number("/top_bins/0/0/contribution"), 1.5 / 408, 1e-15);
  EXPECT_NEAR(top.number("/top_bins/0/4/p"), 1. / 408, 1e-15);
  EXPECT_THAT(
      output_of(
          "kullback pairwise p.csv --measure js --plot m.svg --cluster >/dev/null; cat m.svg"),
      HasSubstr(">d0<"));
}

TEST_F(SparseFiles, MatrixMarketAsItIsSaved) {
  save("a.mtx",
       "\uFEFF%%MatrixMarket matrix Coordinate REAL general\r\n% note\r\n\r\n2\t100000000  4\r\n"
       "2 100000000 +1.5e0\r\n 1 7 2\r\n2 3 1\r\n2 3 .5");
  EXPECT_NEAR(json_of("kullback entropy a.mtx --base 2").number("/entropies/1"), 1, 1e-12);
  EXPECT_NEAR(
      json_of("gzip -c a.mtx | kullback pairwise - --measure js").number("/divergences/0/1"),
      std::log(2), 1e-12);
  save("b.mtx", "%%MatrixMarket matrix coordinate integer general\n3 2 3\n1 1 5\n2 2 4\n3 2 4\n");
  EXPECT_NEAR(json_of("kullback entropy b.mtx --transpose --base 2").number("/entropies/1"), 1,
              1e-12);
}

TEST_F(SparseFiles, BadMatrixMarketNamesItsLine) {
  const auto refused = [](const std::string& text, const std::vector<std::string>& parts) {
    save("a.mtx", "%%MatrixMarket matrix coordinate " + text);
    expect_refused("kullback entropy a.mtx", parts);
  };
  refused("complex general\n1 1 1\n1 1 1 1\n", {"line 1", "'complex'"});
  refused("real general\n2 2 1\n0 1 1\n", {"line 3", "row is '0'", "from 1 to 2"});
  refused("real general\n2 2 1\n1 3 1\n", {"line 3", "column is '3'"});
  refused("real general\n2 2 1\n1 1 -1\n", {"line 3", "negative"});
  refused("real general\n2 2 1\n1 1 1,5\n", {"line 3", "not a number"});
  refused("real general\n2 2 1\n1 1\n", {"line 3", "a row, a column and a value"});
  refused("real general\n2 2 3\n1 1 1\n2 2 1\n", {"after 2 of its 3", "cut short"});
  refused("real general\n2 2 1\n1 1 1\n2 2 1\n", {"line 4", "only 1"});
  refused("real symmetric\n2 2 1\n1 2 1\n", {"line 3", "above its diagonal"});
  refused("real general\n2 2 1\n1 1 1\n", {"row 1", "every bin is empty"});
  refused("real general\n9000000000000000000 2 1\n1 1 1\n", {"do not fit"});
}

}  // namespace
}  // namespace kullback::testing
