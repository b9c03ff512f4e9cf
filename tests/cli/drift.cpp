#include "tests/cli/shell.hpp"

namespace kullback::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

using DriftCommand = ShellTest;

const std::string orders = "kullback drift examples/orders_june.csv examples/orders_may.csv";

TEST_F(DriftCommand, ItsStatusTellsAPipelineAndItsFilesAreStillWritten) {
  EXPECT_EQ(run(orders).status, 0);
  const outcome failed = run(orders + " --fail-on-drift -o found.csv --plot found.svg");
  EXPECT_EQ(failed.status, 4);
  EXPECT_THAT(failed.out, StartsWith("3 of 6 columns drifted"));
  EXPECT_THAT(output_of("cat found.csv"),
              StartsWith("column,divergence,noise_floor,lower,p_value,q_value,drifted,top_bin,"));
  EXPECT_THAT(output_of("cat found.svg"), HasSubstr(">wallet<"));
  EXPECT_EQ(run(orders + " --fail-on-drift --tolerance 0.2").status, 0);
  EXPECT_EQ(run(orders + " --fail-on-drift --columns items,region").status, 0);
}

TEST_F(DriftCommand, JsonNamesTheGroupsTheNewCategoriesAndWhatWasSkipped) {
  const json_values found = json_of(orders + " --by date:week");
  EXPECT_EQ(found.text("/measure"), "js");
  EXPECT_EQ(found.text("/drifted"), "true");
  EXPECT_EQ(found.text("/rows/0/column"), "payment");
  EXPECT_THAT(found.text("/rows/0/group"), StartsWith("2024-06-"));
  EXPECT_EQ(found.text("/rows/0/reference_rows"), "800");
  EXPECT_EQ(found.text("/new_categories/0/categories/0"), "wallet");
  EXPECT_EQ(found.text("/skipped/0/column"), "order_id");
}

TEST_F(DriftCommand, AnUntidyExportGivesTheResultOfACleanOne) {
  output_of(R"(printf '%s\n' day,price,paid,size 2024-06-03,1.5,true,1 2024-06-13,,false,3+ )"
            R"(2024-06-13,1200.5,,1 2024-06-04,1.5,true, >clean.csv)");
  output_of(
      R"(printf '%s\r\n' 'Orders in June' '' 'Day;Price;Paid;Size' '03.06.2024;1,50 €;TRUE;1' )"
      R"('13.06.2024;NA;FALSE;"3+"' 'Day;Price;Paid;Size' '13.06.2024;1.200,50 €;;1,0' ';;;' )"
      R"('04.06.2024;1,50 €;True' 'Total;1203,5;;' >untidy.csv)");
  const std::string rest = " --by day:week --format csv";
  EXPECT_EQ(output_of("kullback drift clean.csv untidy.csv" + rest),
            output_of("kullback drift clean.csv clean.csv" + rest));
}

TEST_F(DriftCommand, AColumnsKindFollowsFromAllOfItsCells) {
  output_of("(echo x,note; seq 400 | sed 's/.*/1,/'; echo 1,late) >late.csv");
  EXPECT_EQ(json_of("kullback drift late.csv <(echo x,note; echo 1,NA)")
                .text("/new_categories/0/categories/0"),
            "late");
  const json_values changed = json_of("kullback drift late.csv <(echo x,note; echo 1,5)");
  EXPECT_THAT(changed.text("/skipped/0/reason"), HasSubstr("line 402 has 'late'"));
  EXPECT_EQ(changed.text("/skipped/0/changed"), "true");
}

TEST_F(DriftCommand, AnEmptyRowOfOneColumnIsAMissingValue) {
  EXPECT_EQ(json_of("kullback drift <(printf '%s\\n' x 1 '\"\"' 1 1) <(printf '%s\\n' y 1 1)")
                .text("/rows/0/top_bin"),
            "(missing)");
}

TEST_F(DriftCommand, UsersTextStaysText) {
  output_of(
      "(echo '=a<b>'; seq 30 | sed s/.*/=1+1/) >p.csv; (echo '=a<b>'; seq 30 | sed s/.*/x/) "
      ">q.csv");
  EXPECT_THAT(output_of("kullback drift p.csv q.csv --header --format csv --plot p.svg"),
              HasSubstr("\n'=a<b>,"));
  EXPECT_THAT(output_of("cat p.svg"), HasSubstr("=a&lt;b&gt;"));
}

TEST_F(DriftCommand, BadInputNamesItsCauseAndPlace) {
  expect_refused("kullback drift <(echo x; seq 500; echo 1O; echo 2) <(echo x; seq 9)",
                 {"line 502", "'1O' is not a number"});
  expect_refused("kullback drift <(printf '%s\\n' 'a;b' '1;1,234' '2;980') <(echo a; seq 9)",
                 {"line 2", "--decimal"});
  expect_refused(orders + " --by region:week", {"'region'", "is not a date"});
  expect_refused(orders + " --by shop", {"no column 'shop'"});
  expect_refused(orders + " --ignore shop", {"--ignore", "'shop'"});
  expect_refused(orders + " -o found.npy", {".csv or .json"});
  expect_refused(orders + " --bins 5,1", {"rise"});
}

TEST_F(DriftCommand, CompareTestsCountsInBlocks) {
  output_of("printf '%s\\n' who,a,b x,4,0 y,2,2 >p.csv; printf '%s\\n' who,a,b z,0,4 >q.csv");
  const std::string compare = "kullback compare p.csv q.csv --significance --measure js";
  for (const std::string options : {" --verify", " --block-size 0.00001"}) {
    const json_values found = json_of(compare + options);
    EXPECT_NEAR(found.number("/p_value/0"), 2. / 70, 1e-12);
    EXPECT_NEAR(found.number("/q_value/0"), 4. / 70, 1e-12);
    EXPECT_EQ(found.text("/names/1"), "y");
  }
  EXPECT_THAT(output_of(compare + " --model"), StartsWith("2 of 2 rows differ"));
  expect_refused("sed -i s/y,2/y,2.5/ p.csv; " + compare + " --block-size 0.00001",
                 {"p.csv, line 3", "fractional count, 2.5", "'a'", "whole counts"});
  expect_refused("kullback compare p.csv q.csv --model", {"--significance"});
}

}  // namespace
}  // namespace kullback::testing
