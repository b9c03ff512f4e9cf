#include <fmt/format.h>

#include <random>

#include "host/io/text/records.hpp"
#include "tests/io/reading.hpp"

namespace kullback::testing {
namespace {

using ::testing::HasSubstr;
using namespace std::string_literals;

class Tables : public ReadingTest {};

TEST_F(Tables, EverySpellingOfAMatrixReadsTheSame) {
  for (const std::string_view text : {
           "shop,tea,cake\nnorth,1200,40.5\nsouth,7,9\n",
           "shop,tea,cake\r\nnorth,1200,40.5\r\nsouth,7,9",
           "shop,tea,cake\rnorth,1200,40.5\rsouth,7,9\r",
           "\uFEFFshop,tea,cake\nnorth,1.2e3,+40.5\nsouth,7.0,9\n",
           "shop;tea;cake\nnorth;1200;40,5\nsouth;7;9\n",
           "shop;tea;cake\nnorth;1.200;40,5\nsouth;7;9\n",
           "shop;tea;cake\nnorth;1\u00A0200;40,5\nsouth;7;9\n",
           "sep=;\nshop;tea;cake\nnorth;1200;40.5\nsouth;7;9\n",
           "shop\ttea\tcake\nnorth\t1,200\t40.5\nsouth\t7\t9\n",
           "shop|tea|cake\nnorth|1200|40.5\nsouth|7|9\n",
           "  shop   tea  cake\n north  1200  40.5\n south \t   7     9 \n",
           "\"shop\",\"tea\",\"cake\"\n\"north\",\"1200\",\"40,5\"\n\"south\",\"7\",\"9\"\n",
           "shop , tea , cake \n north , 1200 , 40.5\nsouth, 7, 9\n",
           "shop,tea,cake,,\n\nnorth,1200,40.5,,\n,,,,\n  \nsouth,7,9,,\n,,,,\n",
           ",shop,tea,cake\n,north,1200,40.5\n,south,7,9\n",
           "Sales, spring 2024\n\nshop,tea,cake\nnorth,1200,40.5\nsouth,7,9\n",
           "Sales,,\nExported:,2024,\nshop,tea,cake\nnorth,1200,40.5\nsouth,7,9\n",
           "Sales, spring\nshop,tea,cake,Unnamed: 3\nnorth,1200,40.5,\nsouth,7,9,\n",
           "Sales by shop in spring\nshop tea cake\nnorth 1200 40.5\nsouth 7 9\n",
           "# made in 2024\n# shop tea cake\nnorth 1200 40.5\nsouth 7 9\n",
           ",shop,tea,cake\n0,north,1200,40.5\n1,south,7,9\n",
           "\"\",\"shop\",\"tea\",\"cake\"\n\"1\",\"north\",1200,40.5\n\"2\",\"south\",7,9\n",
           "\"tea\" \"cake\"\n\"north\" 1200 40.5\n\"south\" 7 9\n",
           "tea,cake,shop\n1200,40.5,north\n7,9,south\n",
           "shop,tea,cake,Total\nnorth,1200,40.5,1240.5\nsouth,7,9,16\nTotal,1207,49.5,1256.5\n",
       }) {
    SCOPED_TRACE(text);
    const io::histograms read = histograms_of(text);
    EXPECT_EQ(weights(read), (numbers{1200, 40.5, 7, 9}));
    EXPECT_EQ(read.names.strings(), (words{"north", "south"}));
    EXPECT_EQ(read.labels.strings(), (words{"tea", "cake"}));
  }
}

TEST_F(Tables, EverySpellingOfAColumnReadsTheSame) {
  for (const std::string_view text : {
           "1.5\n20\n3\n",
           "wait in minutes\n1.5\n20\n3",
           "wait\n1,5\n20\n3\n",
           "wait;\n1,5;\n20;\n3;\n",
           "wait,\n1.5,\n20,\n3,\n",
           "Waiting times, March 2024\n\nwait\n1.5\n\n20\n3\n",
           "Waiting times\nwait\n150%\n2e1\n3\n",
           ",wait\n0,1.5\n1,20\n2,3\n",
           ",0\n0,1.5\n1,20\n2,3\n",
           ",count\n0,1.5\n1,20\n2,3\n",
           "\"x\"\n\"1\" 1.5\n\"2\" 20\n\"3\" 3\n",
           "day,wait\n2024-03-01,1.5\n2024-03-02,20\n2024-03-03,3\nTotal,24.5\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_EQ(observations_of(text), (numbers{1.5, 20, 3}));
  }
}

TEST_F(Tables, QuotesHoldDelimitersLineEndsAndQuotes) {
  const auto read =
      histograms_of("n,a,b,c\n\"x, \"\"y\"\"\nz\",1,2,5\n5\" pipe,3,4,1\n\"big\" one,1,1,1\n");
  EXPECT_EQ(read.names.strings(), (words{"x, \"y\"\nz", "5\" pipe", "\"big\" one"}));
  EXPECT_EQ(read.lines[1], 4);
  EXPECT_REFUSED(histograms_of("a,b\n1,2\n3,4\n\"5,6\n7,8\n"), "line 4", "never closed");
}

TEST_F(Tables, ACommaInANumberIsNeverGuessed) {
  EXPECT_REFUSED(observations_of("x\n\"1,234\"\n5\n"), "line 2", "1.234", "1234", "--decimal");
  EXPECT_REFUSED(observations_of("x\n1,234\n5,678\n"), "--decimal");
  EXPECT_REFUSED(histograms_of("a;b\n1.234;5\n"), "line 2", "column 1", "--decimal");
  EXPECT_REFUSED(histograms_of("a,b\n7,5\n1,234,5\n7,5\n"), "line 3", "3 cells", "quotes");
  EXPECT_REFUSED(observations_of("x\n1.5\n2.5\n\"3,5\"\n"), "line 4", "consistent");
  options.text.decimal = '.';
  EXPECT_EQ(observations_of("x\n1,234\n5,678\n"), (numbers{1234, 5678}));
  options.text.decimal = ',';
  EXPECT_EQ(observations_of("x\n1,234\n5,678\n"), (numbers{1.234, 5.678}));
  EXPECT_EQ(weights(histograms_of("a,b\n1,2\n3,\"4,5\"\n1,2\n5,6\n")),
            (numbers{1, 2, 3, 4.5, 1, 2, 5, 6}));
}

TEST_F(Tables, AMissingValueIsNotAZero) {
  for (const std::string gap : {"", "NA", "NaN", "n/a", "#N/A", "NULL"}) {
    const std::string text = "a,b\n1,2\n3," + gap + "\n5,6\n";
    options.text.skip_missing = false;
    EXPECT_REFUSED(histograms_of(text), "p.csv, line 3, column 2 (b)", "missing", "--skip-missing");
    options.text.skip_missing = true;
    EXPECT_EQ(weights(histograms_of(text)), (numbers{1, 2, 5, 6}));
  }
  EXPECT_THAT(notes, HasSubstr("left out 1 row with a missing value"));
  EXPECT_EQ(observations_of("x\n1\n\"\"\n2\n"), (numbers{1, 2}));
  EXPECT_THAT(notes, HasSubstr("left out 1 empty row"));
}

TEST_F(Tables, ABadCellIsNeverTakenForAHeaderOrAName) {
  EXPECT_REFUSED(observations_of("calls\nerror\n11\n12\n"), "line 2", "'error' is not a number");
  EXPECT_REFUSED(observations_of("calls per hour\n12a\n11\n"), "line 2", "'12a'");
  EXPECT_REFUSED(observations_of("NA\n11\n12\n"), "line 1");
  EXPECT_REFUSED(histograms_of("1,x,3\n4,5,6\n7,8,9\n"), "line 1, column 2", "--header");
  EXPECT_REFUSED(histograms_of("a,b,c\n1,x,3\n"), "line 2, column 2", "'x'");
  EXPECT_REFUSED(histograms_of("a,b\nkg,kg\n1,2\n"), "line 2", "--skip-lines 2");
  EXPECT_REFUSED(histograms_of("a,b\n1,-2\n"), "line 2, column 2", "negative");
  EXPECT_REFUSED(histograms_of("a,b\n1,1e999\n"), "line 2, column 2");
  options.text.skipped_lines = {{2, 2}, {4, 99}};
  EXPECT_EQ(weights(histograms_of("a,b\nkg,kg\n1,2\nSource: us\n")), (numbers{1, 2}));
}

TEST_F(Tables, NumbersInAHeaderAreToldFromData) {
  EXPECT_EQ(histograms_of(",0,1,2\n0,5,1,9\n1,2,2,2\n").rows(), 2);
  EXPECT_EQ(histograms_of("name,1,2,5\nx,5,1,9\n").rows(), 1);
  EXPECT_EQ(histograms_of("1,2,3\n9,1,4\n").rows(), 2);
  EXPECT_REFUSED(histograms_of("0,1,2\n5,1,9\n"), "line 1", "--no-header", "--header");
  EXPECT_REFUSED(histograms_of("shop,2021,2022,2023\nx,5,1,9\n"), "--header");
  options.text.header = true;
  EXPECT_EQ(histograms_of("0,1,2\n5,1,9\n").labels.strings(), (words{"0", "1", "2"}));
  options.text.header = false;
  EXPECT_EQ(histograms_of("0,1,2\n5,1,9\n").rows(), 2);
}

TEST_F(Tables, AnUnnamedTotalLeavesNoNameBehind) {
  options.text.totals = io::totals_rule::drop;
  const io::histograms read = histograms_of("name,a,b\np,1,2\nq,1,3\nr,1,2\ns,2,2\nt,1,2\n,6,11\n");
  EXPECT_EQ(read.rows(), 5);
  EXPECT_EQ(read.names.strings(), (words{"p", "q", "r", "s", "t"}));
}

TEST_F(Tables, ATotalIsNotACategory) {
  EXPECT_EQ(weights(histograms_of("colour,count\nred,3\nblue,4\nTOTAL:,7\n")), (numbers{3, 4}));
  EXPECT_THAT(notes, HasSubstr("line 4 is a total"));
  EXPECT_EQ(weights(histograms_of(
                "g,c,count\nx,a,1\nx,b,2\nx,Total,3\ny,a,5\ny,b,1\ny,Total,6\nGrand Total,,9\n")),
            (numbers{1, 2, 5, 1}));
  EXPECT_EQ(weights(histograms_of("word,count\nthe,9\nall,2\nsum,1\n")), (numbers{9, 2, 1}));

  const std::string word = "word,count\nthe,9\ntotal,2\nof,5\n",
                    unlabelled = "x\n1\n2\n3\n4\n5\n15\n";
  EXPECT_REFUSED(histograms_of(word), "line 3", "--totals");
  EXPECT_REFUSED(histograms_of("c,count\na,1\nb,2\nAll,3\n"), "line 4", "--totals");
  EXPECT_REFUSED(histograms_of("a,b,total\n1,2,9\n"), "column 3", "--totals");
  EXPECT_REFUSED(observations_of(unlabelled), "line 7", "--totals");
  options.text.totals = io::totals_rule::keep;
  EXPECT_EQ(weights(histograms_of(word)), (numbers{9, 2, 5}));
  EXPECT_EQ(observations_of(unlabelled).size(), 6);
  options.text.totals = io::totals_rule::drop;
  EXPECT_EQ(weights(histograms_of(word)), (numbers{9, 5}));
  EXPECT_EQ(observations_of(unlabelled).size(), 5);
}

TEST_F(Tables, OtherEncodingsAreNamedOrMarked) {
  EXPECT_EQ(observations_of("\xFF\xFEx\0\n\0007\0\n\0"s), numbers{7});
  const std::string latin = "c,count\ncaf\xE9,1\nbar,2\n";
  EXPECT_REFUSED(histograms_of(latin), "line 2, column 1", "--encoding");
  options.text.encoding = "windows-1252";
  EXPECT_EQ(histograms_of(latin).labels[0], "café");
}

TEST_F(Tables, WhatIsNotATableIsRefused) {
  EXPECT_REFUSED(io::read_data_sets("absent.csv", options), "absent.csv", "No such file");
  EXPECT_REFUSED(io::read_data_sets(".", options), "directory");
  EXPECT_REFUSED(sets_of(""), "p.csv is empty");
  EXPECT_REFUSED(sets_of("\n,,\n,,\n \n,\n"), "p.csv is empty");
  EXPECT_REFUSED(sets_of("calls\n"), "no data");
  EXPECT_REFUSED(sets_of("PK\3\4zip"), "xlsx");
  EXPECT_REFUSED(sets_of("PAR1\x15\4\0"s), "Parquet", "read_parquet");
  EXPECT_REFUSED(sets_of("1\n2\0\n"s), "line 2", "NUL");
}

TEST_F(Tables, LimitsAreStated) {
  std::string row;
  for (std::size_t column = 0; column <= io::max_columns; ++column) row += "1,";
  options.text.delimiter = ',';
  EXPECT_REFUSED(histograms_of(row), "line 1", "more than 2097152 columns");
  EXPECT_REFUSED(histograms_of(std::string(io::max_line_bytes + 9, '7')), "line 1", "64 MiB");
}

// Rows of every kind, so that both ways of reading a line meet the ends of the blocks.
TEST_F(Tables, ALargeFileKeepsEveryDigitAndLine) {
  std::mt19937_64 random(3);
  for (const std::string line_end : {"\n", "\r\n"}) {
    std::string text = "shop,a,b,c" + line_end;
    numbers expected;
    words names;
    std::int64_t line = 2;
    for (int row = 0; row < 30'000; ++row, ++line) {
      const bool broken = random() % 50 == 0;
      line += broken;
      names.push_back(fmt::format("s{}{}", broken ? line_end : "", row));
      text += broken || random() % 9 == 0 ? '"' + names.back() + '"' : names.back();
      for (int column = 0; column < 3; ++column) {
        const auto whole = static_cast<double>(random() >> (12 + random() % 52));
        expected.push_back(random() % 4 == 0 ? whole / 7 : whole);
        text += fmt::format(",{}{}", random() % 40 == 0 ? " " : "", expected.back());
      }
      text += line_end;
    }
    const io::histograms read = histograms_of(text);
    EXPECT_EQ(weights(read), expected);
    EXPECT_EQ(read.names.strings(), names);
    EXPECT_REFUSED(histograms_of(text + "x,1,2x,3\ny,1,2,3\n"),
                   fmt::format("line {}, column 3 (b)", line));
  }
}

}  // namespace
}  // namespace kullback::testing
