#include <cmath>

#include "host/io/layout/align.hpp"
#include "tests/io/reading.hpp"

namespace kullback::testing {
namespace {

using ::testing::HasSubstr;

class DataSets : public ReadingTest {};
class Histograms : public ReadingTest {};

TEST_F(DataSets, CountsAreFoundByTheirName) {
  for (const std::string_view text :
       {"value,count\n0,5\n1,3\n2+,1\n", " Freq ,KICKS\n5,0\n3,1\n1,>=2\nTotal,\n",
        "\"\",\"Var1\",\"Freq\"\n\"1\",\"0\",5\n\"2\",\"1\",3\n\"3\",\"2+\",1\n",
        "Data,Figures\nvalue,count\n0,5\n1,3\n2+,1\nTotal,9\n"}) {
    SCOPED_TRACE(text);
    const io::data_sets data = sets_of(text);
    const counts& table = std::get<counts>(data.sets.at(0));
    EXPECT_EQ(listed(table.values), (numbers{0, 1, 2}));
    EXPECT_EQ(listed(table.counts), (numbers{5, 3, 1}));
    EXPECT_TRUE(table.open_last);
  }
  EXPECT_REFUSED(sets_of("value,count\n1+,5\n3,1\n"), "line 3", "overlaps 1+");
}

TEST_F(DataSets, TwoNumericColumnsAreNotGuessed) {
  EXPECT_REFUSED(sets_of("hour,calls\n1,11\n2,19\n"), "--column calls for",
                 "--column hour --counts calls");
  EXPECT_REFUSED(sets_of("0,5\n1,3\n"), "--column", "--counts");
  EXPECT_REFUSED(sets_of("height,weight\n170,65\n180,80\n"), "--column", "--weights");
  EXPECT_REFUSED(sets_of(",count\n3,10\n1,7\n"), "--column 1 --counts count");
  options.layout.column = "value";
  EXPECT_REFUSED(sets_of("value,count\n0,5\n1,3\n"), "--counts count", "--counts none");
  options.layout.counts = "none";
  EXPECT_EQ(observations_of("value,count\n0,5\n1,3\n"), (numbers{0, 1}));
}

TEST_F(DataSets, ColumnsAreChosenByNameOrNumber) {
  const std::string text = "hour,Größe  A,note\n1,11,\n2,19,late\n";
  for (const std::string column : {"2", "größe a", "GRÖßE_A"}) {
    options.layout.column = column;
    EXPECT_EQ(observations_of(text), (numbers{11, 19}));
  }
  options.layout.column = "4";
  EXPECT_REFUSED(sets_of(text), "no column '4'", "hour");
  options.layout.column = "x";
  EXPECT_REFUSED(sets_of("x,x\n1,2\n"), "several columns");
}

TEST_F(DataSets, CountsAreWholeAndWeightsNeedNotBe) {
  EXPECT_REFUSED(sets_of("calls\n3\n2.5\n", true), "line 3, column 1", "fractional");
  EXPECT_REFUSED(sets_of("calls\n3\n-2\n", true), "line 3, column 1", "negative");
  const std::string text = "value,count\n0,0.25\n1,0.75\n";
  EXPECT_REFUSED(sets_of(text), "line 2, column 2", "fractional", "--weights");
  options.layout.weights = "count";
  EXPECT_EQ(listed(std::get<counts>(sets_of(text).sets[0]).counts), (numbers{0.25, 0.75}));
}

TEST_F(DataSets, ANumberBeyondTheRangeOfADoubleIsNoHeader) {
  EXPECT_EQ(observations_of("1e-5000\n2\n"), (numbers{0, 2}));
  EXPECT_REFUSED(sets_of("1e5000\n2\n"), "line 1", "infinite");
}

TEST_F(DataSets, BinsHaveTwoColumnsOfEdgesOrOne) {
  for (const std::string_view text :
       {"lower,upper,count\n1,inf,4\n-Inf,0,2\n0,1,3\n", "edge,count\n-inf,2\n0,3\n1,4\ninf,\n"}) {
    const io::data_sets data = sets_of(text);
    EXPECT_EQ(listed(std::get<bins>(data.sets[0]).edges), (numbers{-HUGE_VAL, 0, 1, HUGE_VAL}));
    EXPECT_EQ(listed(std::get<bins>(data.sets[0]).counts), (numbers{2, 3, 4}));
  }
  const auto edges_in = [&](std::string_view text) {
    const io::data_sets data = sets_of(text);
    return listed(std::get<bins>(data.sets.at(0)).edges);
  };
  EXPECT_EQ(edges_in("lower,upper,count\n0,9,4\n10,19,2\n"), (numbers{-0.5, 9.5, 19.5}));
  EXPECT_EQ(edges_in("age,count\n0-9,4\n10-19,2\n"), (numbers{0, 10, 20}));
  EXPECT_EQ(edges_in("bin start,count\n0,4\n5,2\n"), (numbers{0, 5, 10}));
  EXPECT_EQ(edges_in("le,count\n1,4\n5,6\n+Inf,7\n"), (numbers{-HUGE_VAL, 1, 5, HUGE_VAL}));
  EXPECT_REFUSED(sets_of("lower,upper,count\n0,5,4\n10,15,2\n"), "'10 to 15'", "gap");
  EXPECT_REFUSED(sets_of("edge,count\n0,4\n1,2\n"), "line 3", "upper edge");
  EXPECT_REFUSED(sets_of("age,count\n0-9,4\n5-19,2\n"), "overlap");
}

TEST_F(DataSets, ADensityIsSortedByX) {
  const io::data_sets data = sets_of("x,density\n1,0.5\n0,0.25\n");
  EXPECT_EQ(listed(std::get<density>(data.sets[0]).x), (numbers{0, 1}));
  EXPECT_EQ(listed(std::get<density>(data.sets[0]).density), (numbers{0.25, 0.5}));
}

TEST_F(DataSets, GroupsKeepTheirOrderAndLines) {
  options.layout.by = "shop";
  const io::data_sets data = sets_of("shop,calls\nb,1\na,2\n\nb,3\nB,7\n");
  EXPECT_EQ(data.names.strings(), (words{"b", "a", "B"}));
  EXPECT_EQ(listed(std::get<observations>(data.sets[0]).values), (numbers{1, 3}));
  EXPECT_EQ(data.line_of(0, 1), 5);
  EXPECT_THAT(notes, HasSubstr("'b' and 'B' are taken as different"));
}

TEST_F(DataSets, EachRowMayBeADataSet) {
  options.layout.rows = true;
  const io::data_sets data = sets_of("name,0,1,5+\nx,4,2,1\ny,9,0,3\n");
  const counts& second = std::get<counts>(data.sets.at(1));
  EXPECT_EQ(listed(second.values), (numbers{0, 1, 5}));
  EXPECT_EQ(listed(second.counts), (numbers{9, 0, 3}));
  EXPECT_TRUE(second.open_last);
}

TEST_F(Histograms, ALongTableIsPivoted) {
  for (const std::string_view text :
       {"shop,size,count\nx,s,1\ny,l,2\nx,l,3\n", "n,size,shop\n1,s,x\n2,l,y\n3,l,x\n",
        "x,s,1\ny,l,2\nx,l,3\n", "shop,size,count\nx,s,1\ny,l,2\nx,l,1\nx,l,2\n"}) {
    SCOPED_TRACE(text);
    const io::histograms read = histograms_of(text);
    EXPECT_EQ(read.names.strings(), (words{"x", "y"}));
    EXPECT_EQ(read.labels.strings(), (words{"s", "l"}));
    EXPECT_EQ(weights(read), (numbers{1, 3, 0, 2}));
  }
  EXPECT_EQ(histograms_of("colour,count,remarks\nred,3,ok\nblue,4,ok\n").labels.strings(),
            (words{"red", "blue"}));
}

TEST_F(Histograms, LayoutsThatLookAlikeAreNotGuessed) {
  EXPECT_REFUSED(histograms_of("shop,size,sold\nx,1,5\nx,2,7\n"),
                 "--by shop --column size --counts sold");
  EXPECT_REFUSED(histograms_of("shop,wait\nx,5\nx,7\n"), "line 3", "--counts wait", "--by shop");
  EXPECT_REFUSED(histograms_of("item,price,count\nx,2,5\ny,2,7\n"), "comes twice", "--column");
  EXPECT_REFUSED(histograms_of("bin,price,count\nx,2,5\ny,2,7\n"), "--column");
  EXPECT_REFUSED(histograms_of("size,count,shop\ns,2,x\ns,7,y\n"), "line 3", "groups with --by");
  EXPECT_EQ(histograms_of("from,to,count,remark\n0,1,5,ok\n1,2,7,late\n").rows(), 1);
  EXPECT_REFUSED(histograms_of("0.1\n0.4\n0.5\n"), "sums to 1", "--counts");
  EXPECT_REFUSED(histograms_of("week,a,b\n1,5,5\n2,7,1\n3,2,2\n4,9,9\n5,1,1\n"), "--names week");
  EXPECT_REFUSED(histograms_of("store,a,b\n101,5,5\n102,7,1\n"), "--names store");
  EXPECT_REFUSED(histograms_of("till,a\n11,5\n25,7\n26,2\n40,9\n57,1\n"),
                 "--column till --counts a");
  EXPECT_EQ(histograms_of("user_id,a,b\n17,5,5\n42,7,1\n").names.strings(), (words{"17", "42"}));
}

// The labels-misaligned case: by position, red would meet blue.
TEST_F(Histograms, BinsAreMatchedByLabel) {
  auto both = pair_of("red,30\nblue,10\n", "blue,19\ngreen,1\nred,60\n");
  EXPECT_EQ(both[0].labels.strings(), (words{"red", "blue", "green"}));
  EXPECT_EQ(weights(both[0]), (numbers{30, 10, 0}));
  EXPECT_EQ(weights(both[1]), (numbers{60, 19, 1}));

  EXPECT_EQ(weights(pair_of("a,b\n1,2\n", " B ,A\n4,3\n")[1]), (numbers{3, 4}));
  EXPECT_EQ(weights(pair_of("value,count\n1,5\n2,6\n", "value,count\n2.0,8\n1.0,7\n")[1]),
            (numbers{7, 8}));
  EXPECT_EQ(pair_of("Apple,1\npear,2\n", "apple,1\npear,2\n")[0].bins(), 3);
  EXPECT_REFUSED(pair_of("1,2,4\n", "1,2\n"), "3 bins", "has 2");
  EXPECT_REFUSED(pair_of("a,a,b\n1,2,3\n", "a,b\n1,2\n"), "two bins are named 'a'");
  wanted.logits = true;
  EXPECT_EQ(weights(pair_of("a,b\n-1,2\n", "a,c\n1,2\n")[0]), (numbers{-1, 2, -HUGE_VAL}));
  wanted.by_position = true;
  EXPECT_EQ(weights(pair_of("a,b\n1,2\n", "b,a\n4,3\n")[1]), (numbers{4, 3}));
}

TEST_F(Histograms, DifferentEdgesAreAnError) {
  const std::string low = "lower,upper,count\n0,1,2\n1,2,5\n2,3,3\n";
  EXPECT_REFUSED(pair_of(low, "lower,upper,count\n10,12,2\n12,14,5\n14,16,3\n"),
                 "bin edges differ");
  EXPECT_REFUSED(pair_of(low, "lower,upper,count\n0,1,2\n1,2,5\n"), "bin edges differ");
  EXPECT_REFUSED(pair_of("0-10,2\n10-20,5\n", "0-10,2\n10-25,5\n"), "bin edges differ", "'10-25'");
  EXPECT_EQ(weights(pair_of("0-10,2\n10-20,5\n", "\"[10, 20)\",7\n20-30,1\n")[1]),
            (numbers{0, 7, 1}));
}

TEST_F(Histograms, RowsAreMatchedByName) {
  using enum io::row_matching;
  const auto aligned = [&](std::string_view q, io::row_matching matching) {
    auto both = pair_of("s,a,b\nx,1,2\ny,3,4\n", q);
    io::align_rows(both[0], both[1], matching, options);
    return weights(both[1]);
  };
  EXPECT_EQ(aligned("s,a,b\ny,7,8\nx,5,6\n", by_name), (numbers{5, 6, 7, 8}));
  EXPECT_EQ(aligned("s,a,b\ny,7,8\nx,5,6\n", by_position), (numbers{7, 8, 5, 6}));
  EXPECT_EQ(aligned("s,a,b\ny,7,8\nz,5,6\n", common_names), (numbers{7, 8}));
  EXPECT_REFUSED(aligned("s,a,b\ny,7,8\nz,5,6\n", by_name), "'x' is in p.csv but not in q.csv");
  EXPECT_REFUSED(aligned("a,b\n7,8\n5,6\n1,1\n", by_name), "2 rows", "has 3");
}

TEST_F(Histograms, ObservationsShareTheirBins) {
  auto both = pair_of("x\n3\n500\n3\n", "x\n4\n500\n500\n");
  EXPECT_EQ(weights(both[0]), (numbers{2, 0, 1}));
  EXPECT_EQ(weights(both[1]), (numbers{0, 1, 2}));
  EXPECT_THAT(both[0].binning, HasSubstr("one for each value"));

  EXPECT_EQ(weights(pair_of("x\n0.5\n2\n1\n", "lower,upper,count\n0,1,2\n1,2,5\n")[0]),
            (numbers{1, 2}));
  EXPECT_REFUSED(pair_of("x\n0.5\n7\n", "lower,upper,count\n0,1,2\n1,2,5\n"), "7 lies outside");
  EXPECT_EQ(weights(pair_of("x\n2\n2\n7\n", "value,count\n1,4\n2,5\n")[1]), (numbers{5, 0, 4}));
  EXPECT_EQ(weights(histograms_of("colour\nred\nblue\nred\n")), (numbers{2, 1}));

  wanted.bins = 2;
  both = pair_of("x\n0\n0.9\n1\n", "x\n2\n1.5\n");
  EXPECT_EQ(both[1].edges, (numbers{-HUGE_VAL, 1.75, HUGE_VAL}));
  EXPECT_EQ(weights(both[0]), (numbers{3, 0}));
  EXPECT_EQ(weights(both[1]), (numbers{1, 1}));
  wanted.equal_bins = true;
  EXPECT_EQ(histograms_of("x\n0\n0.9\n2\n").edges, (numbers{0, 1, 2}));
}

}  // namespace
}  // namespace kullback::testing
