#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <csignal>

#include "host/cli/bench/bench_report.hpp"
#include "tests/cli/shell.hpp"

namespace kullback::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string long_listing =
    "kullback sweep examples/calls.csv --family poisson --grid lambda=1:20/50000 ";

/// How the program behaves among files, pipes, terminals and signals.
class Process : public ShellTest {};

TEST_F(Process, AnInputIsNeverOverwritten) {
  const std::string before = contents("examples/may.csv");
  expect_refused("kullback entropy examples/may.csv -o examples/../examples/may.csv",
                 {"is an input"});
  expect_refused("kullback entropy - -o examples/may.csv < examples/may.csv", {"is an input"});
  EXPECT_EQ(contents("examples/may.csv"), before);
}

TEST_F(Process, AFailedRunLeavesTheOldFile) {
  save("out.csv", "old");
  const outcome full = run("ulimit -f 100\n" + long_listing + "-o out.csv --plot out.svg");
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err, HasSubstr("cannot write out.csv"));
  expect_refused("echo 1,-1 | kullback entropy - -o out.csv", {"negative"});
  EXPECT_EQ(contents("out.csv"), "old");
  EXPECT_THAT(files(), ElementsAre("examples", "out.csv"));
  EXPECT_EQ(run("kullback families > /dev/full").status, 1);
}

TEST_F(Process, AFatalSignalOrAThreadThatCannotStartLeavesNoDraft) {
  // SIGBUS is what a mapped input raises when it shrinks.
  run("mkfifo in; kullback entropy in -o out.csv & exec 3> in; kill -BUS $!; wait; rm in");
  EXPECT_THAT(files(), ElementsAre("examples"));
  const outcome result = run("OMP_STACKSIZE=900000G " + long_listing +
                             "--measure js --threads 2 --device cpu -o out.csv");
  EXPECT_NE(result.status, 0);
  EXPECT_THAT(files(), ElementsAre("examples"));
}

TEST_F(Process, GzipIsReadAsItComes) {
  const std::string expected = output_of("kullback entropy examples/may.csv --format csv");
  EXPECT_EQ(output_of("gzip < examples/may.csv > m.gz; kullback entropy m.gz --format csv"),
            expected);
  expect_refused("head -c 40 m.gz | kullback entropy -", {"cut short"});
}

TEST_F(Process, AFileThatTheShellOpenedIsNotReplaced) {
  save("log", "old\n");
  output_of("echo 1,1 | kullback entropy - --base 2 --format csv -o /dev/stdout >> log");
  EXPECT_THAT(contents("log"), ::testing::StartsWith("old\nrow,entropy (bits)\n"));
}

TEST_F(Process, AClosedPipeEndsQuietly) {
  const outcome alone = run(long_listing + "--all --format csv | head -1");
  EXPECT_EQ(alone.status, 0);
  EXPECT_EQ(alone.out, "lambda,kl (nats)\n");
  EXPECT_EQ(alone.err, "");
  EXPECT_EQ(output_of(long_listing + "--all --format json -o out.csv | head -c 1; wc -l < out.csv"),
            "{50001\n");
}

TEST_F(Process, ShowsProgressOnATerminalAndLeavesNoFileAfterCtrlC) {
  int terminal = -1;
  const pid_t child = forkpty(&terminal, nullptr, nullptr, nullptr);
  ASSERT_GE(child, 0);
  if (child == 0) {
    std::signal(SIGINT, SIG_DFL);
    execl(program().c_str(), "kullback", "sweep", "examples/calls.csv",
          "--family=negative_binomial", "--grid=r=1:99/1000000", "--grid=mean=1:20/1000000",
          "--measure=js", "--device=cpu", "--threads=1", "--plot=out.svg", nullptr);
    _exit(127);
  }
  std::string shown;
  pollfd readable{terminal, POLLIN, 0};
  char letter = 0;
  while (!shown.ends_with(" left") && poll(&readable, 1, 60'000) > 0 &&
         read(terminal, &letter, 1) == 1)
    shown += letter;
  EXPECT_THAT(shown, ::testing::ContainsRegex("sweeping: [0-9]+%, .* left"));
  EXPECT_EQ(files().size(), 2);
  kill(child, SIGINT);
  int status = 0;
  waitpid(child, &status, 0);
  close(terminal);
  EXPECT_TRUE(WIFSIGNALED(status));
  EXPECT_THAT(files(), ElementsAre("examples"));
}

TEST_F(Process, ShowsNoProgressElsewhere) {
  const outcome result = run(
      "(echo x; yes 3 | head -200000; sleep 1.1; yes 4 | head -200000; true) | kullback entropy -");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.err, "");
}

// Real times are no test's business, so the report is given made-up ones.
TEST_F(Process, TheBenchReportFindsWhereTheGpuStartsToWin) {
  const cli::bench_job* job = cli::bench_jobs().front();
  const std::vector<cli::bench_timing> timings{
      {job, "cpu", false, 100, 1, NAN},        {job, "cpu", false, 800, 8, NAN},
      {job, "cuda:0", false, 100, 2.995, NAN}, {job, "cuda:0", false, 800, 2.995, NAN},
      {job, "cuda:0", true, 100, 0.5, NAN},    {job, "cuda:1", false, 100, 2, NAN}};
  const cli::arguments arguments;
  cli::session session(arguments);
  cli::report_bench(session, {}, timings);
  ::testing::internal::CaptureStdout();
  session.finish();
  EXPECT_THAT(::testing::internal::GetCapturedStdout(),
              ::testing::AllOf(HasSubstr("cuda:0 with transfers wins from about 300 "),
                               HasSubstr("cuda:0 without transfers wins from about 100 "),
                               HasSubstr("cuda:1 with transfers does not win")));
}

// No input makes the engine miss its bound, so the session is told directly.
TEST_F(Process, AnErrorOverItsBoundExitsWith3) {
  const cli::arguments arguments;
  cli::session session(arguments);
  session.add_verification({.checked = 1, .total = 1, .error = 2e-9, .bound = 1e-9});
  session.add_verification({.checked = 1, .total = 1, .error = 1e-3, .bound = 1});
  ::testing::internal::CaptureStderr();
  EXPECT_EQ(session.finish(), 3);
  EXPECT_THAT(::testing::internal::GetCapturedStderr(), HasSubstr("verify FAILED: 2 of 2"));
}

}  // namespace
}  // namespace kullback::testing
