#pragma once

#include "host/cli/options/flags.hpp"
#include "host/io/layout/data_sets.hpp"
#include "host/io/layout/histograms.hpp"
#include "tests/io/scratch.hpp"

namespace kullback::testing {

using numbers = std::vector<double>;
using words = std::vector<std::string>;

class ReadingTest : public ScratchTest {
 protected:
  ReadingTest() {
    options.note = [this](const std::string& text) { notes += text + "\n"; };
  }

  io::histograms histograms_of(std::string_view text) {
    return io::read_histograms({save("p.csv", text)}, options, wanted).front();
  }
  std::vector<io::histograms> pair_of(std::string_view p, std::string_view q) {
    return io::read_histograms({save("p.csv", p), save("q.csv", q)}, options, wanted);
  }
  io::data_sets sets_of(std::string_view text, bool discrete = false) {
    return io::read_data_sets(save("p.csv", text), options,
                              discrete ? io::outcome_kind::counts : io::outcome_kind::any);
  }
  numbers observations_of(std::string_view text) {
    const io::data_sets data = sets_of(text);
    return listed(std::get<observations>(data.sets.at(0)).values);
  }

  static numbers listed(std::span<const double> values) { return {values.begin(), values.end()}; }
  /// Row after row.
  static numbers weights(const io::histograms& rows) {
    numbers all;
    for (std::int64_t row = 0; row < rows.rows(); ++row) {
      for (const double value : rows.weights.row(row)) all.push_back(value);
    }
    return all;
  }

  io::read_options options{cli::flag_for};
  io::histogram_options wanted;
  std::string notes;
};

/// Expects `invalid_input` with all these parts in its message.
#define EXPECT_REFUSED(call, ...) EXPECT_THAT([&] { call; }, IsRefusedWith(__VA_ARGS__))

}  // namespace kullback::testing
