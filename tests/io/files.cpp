#include <cmath>
#include <cstdint>

#include "host/io/npy/npy.hpp"
#include "host/io/write/csv_writer.hpp"
#include "tests/io/reading.hpp"

namespace kullback::testing {
namespace {

using namespace std::string_literals;

class Arrays : public ReadingTest {};
class Outputs : public ScratchTest {};

TEST_F(Arrays, EveryCommonTypeAndOrderReadsTheSame) {
  for (const std::string& file : {
           npy_file<double>("<f8", "(2, 3)", {1, 2, 3, 4, 5, 200}),
           npy_file<double>("<f8", "(2, 3)", {1, 4, 2, 5, 3, 200}, true),
           npy_file<float>("<f4", "(2L, 3L)", {1, 2, 3, 4, 5, 200}),
           npy_file<std::uint16_t>("<f2", "(2, 3)",
                                   {0x3C00, 0x4000, 0x4200, 0x4400, 0x4500, 0x5A40}),
           npy_file<std::uint16_t>("<V2", "(2, 3)",
                                   {0x3F80, 0x4000, 0x4040, 0x4080, 0x40A0, 0x4348}),
           npy_file<std::uint8_t>("|u1", "(1, 2, 1, 3)", {1, 2, 3, 4, 5, 200}),
           npy_file<std::uint8_t>("|u1", "(2, 3)", {1, 2, 3, 4, 5, 200}),
           npy_file<std::int32_t>("<i4", "(2, 3)", {1, 4, 2, 5, 3, 200}, true),
           npy_file<std::int64_t>("<i8", "(2, 3)", {1, 2, 3, 4, 5, 200}),
           npy_file<std::uint16_t>(">i2", "(2, 3)", {0x100, 0x200, 0x300, 0x400, 0x500, 0xC800}),
       }) {
    SCOPED_TRACE(file.substr(10, 60));
    const io::histograms read = histograms_of(file);
    EXPECT_EQ(weights(read), (numbers{1, 2, 3, 4, 5, 200}));
    numbers scratch;
    EXPECT_EQ(read.weights.view(0, 2, scratch)(1, 0), 4);
  }
}

// The format promises no order of keys, and other writers than NumPy pad and quote as they like.
TEST_F(Arrays, EveryVersionAndSpellingOfTheHeaderReadsTheSame) {
  const double values[] = {1, 2};
  for (const char version : {1, 2, 3}) {
    for (const std::string header : {
             "{'descr': '<f8', 'fortran_order': False, 'shape': (2,), }\n",
             R"({"shape":(1,2),"fortran_order":True,"descr":"=f8"})",
             "{\n\t'fortran_order' :\tFalse,\n\t'descr' : 'f8',\n\t'shape' : (\n2,\n1\n)\n}\n",
         }) {
      SCOPED_TRACE(header);
      std::string file = "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size());
      file.append(version == 1 ? 1 : 3, '\0').append(header);
      file.append(reinterpret_cast<const char*>(values), sizeof values);
      EXPECT_EQ(weights(histograms_of(file)), (numbers{1, 2}));
    }
  }
}

TEST_F(Arrays, AreMappedAndNotCopied) {
  const io::histograms read = histograms_of(npy_file<float>("<f4", "(3,)", {1, 2, 3}));
  std::vector<float> scratch;
  const matrix_view<const float> view = read.weights.view(0, 1, scratch);
  EXPECT_TRUE(scratch.empty());
  const float changed = 9;
  std::fstream("p.csv", std::ios::in | std::ios::out | std::ios::binary)
      .seekp(128)
      .write(reinterpret_cast<const char*>(&changed), sizeof changed);
  EXPECT_EQ(view(0, 0), 9);
}

TEST_F(Arrays, HoldObservationsOrCounts) {
  EXPECT_EQ(observations_of(npy_file<std::int32_t>("<i4", "(3, 1)", {4, 5, 6})),
            (numbers{4, 5, 6}));
  EXPECT_REFUSED(sets_of(npy_file<double>("<f8", "(2,)", {1, NAN})), "index 1", "not a number");
  const std::string pairs = npy_file<std::int32_t>("<i4", "(2, 2)", {0, 7, 1, 9});
  EXPECT_REFUSED(sets_of(pairs), "--column", "--rows");
  options.layout = {.column = "1", .counts = "2"};
  const io::data_sets data = sets_of(pairs);
  EXPECT_EQ(listed(std::get<counts>(data.sets[0]).values), (numbers{0, 1}));
  EXPECT_EQ(listed(std::get<counts>(data.sets[0]).counts), (numbers{7, 9}));
}

TEST_F(Arrays, RowsOfManyAxesAreNumberedInCOrder) {
  const io::histograms read = histograms_of(
      npy_file<std::int16_t>("<i2", "(2, 3, 2)", {0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11}, true));
  EXPECT_EQ(weights(read), (numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}));
}

TEST_F(Arrays, AreReadByColumnOnRequest) {
  options.layout.transpose = true;
  for (const std::string& file : {npy_file<double>("<f8", "(2, 3)", {1, 2, 3, 4, 5, 6}),
                                  npy_file<std::int32_t>("<i4", "(2, 3)", {1, 2, 3, 4, 5, 6}),
                                  npy_file<float>("<f4", "(2, 3)", {1, 4, 2, 5, 3, 6}, true)}) {
    EXPECT_EQ(histograms_of(file).rows(), 3);
    EXPECT_EQ(weights(histograms_of(file)), (numbers{1, 4, 2, 5, 3, 6}));
    const io::data_sets data = sets_of(file);
    EXPECT_EQ(listed(std::get<counts>(data.sets.at(2)).counts), (numbers{3, 6}));
  }
  for (const char* shape : {"(2,)", "(2, 1)"})
    EXPECT_EQ(histograms_of(npy_file<double>("<f8", shape, {1, 2})).bins(), 2);
  EXPECT_REFUSED(histograms_of(npy_file<double>("<f8", "(2, 1, 1)", {1, 2})), "3 axes");
}

TEST_F(Arrays, RefuseOptionsThatOnlyATableHeeds) {
  const std::string file = npy_file<double>("<f8", "(2, 2)", {0, 7, 1, 9});
  options.layout = {.ignored = {"1"}};
  EXPECT_REFUSED(histograms_of(file), "--ignore needs a text table");
  EXPECT_EQ(weights(pair_of("id,a,b\n7,1,2\n", file).front()), (numbers{1, 2}));
  options.layout = {.column = "1", .counts = "2"};
  EXPECT_REFUSED(histograms_of(file), "--counts needs a text table");
  options.layout = {.counts = "1", .cumulative = true};
  EXPECT_EQ(weights(histograms_of("n\n1\n3\n7\n")), (numbers{1, 2, 4}));
  options.layout.counts = "";
  EXPECT_REFUSED(histograms_of(file), "--cumulative needs a text table");
}

TEST_F(Arrays, DamageIsNamed) {
  const auto with = [](const std::string& type, const std::string& shape) {
    return npy_file<double>(type, shape, {1, 2});
  };
  EXPECT_REFUSED(histograms_of(with("<f8", "(3,)")), "cut short");
  EXPECT_REFUSED(histograms_of(with("<f8", "(4294967296, 4294967296)")), "cut short");
  EXPECT_REFUSED(histograms_of(with("<f8", "(1,)")), "more after");
  EXPECT_REFUSED(histograms_of(with("<f8", "(0, 2)")), "empty");
  EXPECT_REFUSED(histograms_of(with("<f8", "(4294967296, 4294967296, 2)")), "cut short");
  EXPECT_REFUSED(histograms_of(with("<f8", "(-2,)")), "'shape'");
  EXPECT_REFUSED(histograms_of(with("<c16", "(1,)")), "'<c16'");
  EXPECT_REFUSED(histograms_of(with("<f4,<i4", "(4,)")), "'<f4,<i4'");
  EXPECT_REFUSED(histograms_of(with("<f8", "()")), "0 axes");
  EXPECT_REFUSED(histograms_of(with("<f8", "(2,)").replace(7, 1, "\1")), "version 1.1");
  EXPECT_REFUSED(histograms_of(with("|O", "(2,)")), "'|O'");
  EXPECT_REFUSED(histograms_of(with("<f8", "(2,)").substr(0, 40)), "ends within");
  EXPECT_REFUSED(histograms_of("\x93NUMPY\2\0\xFF\xFF\xFF\x7F{"s), "limit is 65536");
}

TEST_F(Arrays, AWrittenHeaderIsPaddedAndReadsBack) {
  const std::string header = io::npy_header({'u', 1}, std::vector<std::int64_t>{1, 2});
  EXPECT_EQ(header.size() % 64, 0);
  EXPECT_EQ(weights(histograms_of(header + "\3\4")), (numbers{3, 4}));
}

TEST_F(Outputs, AFileAppearsWholeOrNotAtAll) {
  save("out.csv", "old");
  {
    io::output abandoned("out.csv");
    abandoned.write(std::string(1 << 20, 'x'));
    EXPECT_EQ(contents("out.csv"), "old");
  }
  EXPECT_EQ(files(), words{"out.csv"});

  std::filesystem::create_symlink("out.csv", "link.csv");
  std::filesystem::permissions("out.csv", std::filesystem::perms{0640});
  io::output out("link.csv");
  out.write("new");
  out.finish();
  EXPECT_EQ(contents("out.csv"), "new");
  EXPECT_EQ(std::filesystem::status("out.csv").permissions(), std::filesystem::perms{0640});
  EXPECT_REFUSED(io::output("absent/out.csv"), "absent/out.csv", "No such file");
}

TEST_F(Outputs, AnInputIsKnownUnderAnyName) {
  const words inputs{save("in.csv", "1")};
  std::filesystem::create_symlink("in.csv", "soft.csv");
  std::filesystem::create_hard_link("in.csv", "hard.csv");
  for (const std::string name : {"./in.csv", "soft.csv", "hard.csv"}) {
    EXPECT_REFUSED(io::check_outputs(words{name}, inputs), name, "is an input");
  }
  EXPECT_REFUSED(io::check_outputs(words{"a.svg", "./a.svg"}, inputs), "two outputs");
}

TEST_F(Outputs, CsvKeepsDigitsAndKeepsTextAsText) {
  io::output out("out.csv");
  io::csv_writer csv(out);
  for (const char* label : {"=SUM(A1)", " @x", "+1+2", "-3.5", "a,\"b\"", "x;=1", "<b>"})
    csv.text(label);
  csv.end_row();
  for (const double value : {0.1 + 0.2, HUGE_VAL, double{NAN}, 5e-324}) csv.number(value);
  csv.number(0.1F);
  out.finish();
  EXPECT_EQ(contents("out.csv"),
            "'=SUM(A1),' "
            "@x,'+1+2,-3.5,\"a,\"\"b\"\"\",\"x;=1\",<b>\n0.30000000000000004,inf,,5e-324,0.1");
}

}  // namespace
}  // namespace kullback::testing
