#include <cstdio>
#include <new>

#include "host/cli/session.hpp"
#include "host/text/text.hpp"
#include "kullback/error.hpp"

namespace {

int fail(kullback::cli::exit_status status, std::string_view message) {
  std::fprintf(stderr, "kullback: %s\n", kullback::text::printable(message).c_str());
  return status;
}

}  // namespace

int main(int count, char** words) {
  using namespace kullback;
  try {
    const auto arguments = cli::parse_arguments(count, words);
    if (!arguments) return cli::success;
    cli::session session(*arguments);
    arguments->command(session);
    return session.finish();
  } catch (const io::output_closed&) {
    return cli::success;
  } catch (const invalid_input& error) {
    return fail(cli::bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return fail(cli::failure, "out of memory");
  } catch (const std::exception& error) {
    return fail(cli::failure, error.what());
  }
}
