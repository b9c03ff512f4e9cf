#include "host/cli/commands/histograms/histogram_job.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "host/cli/commands/commands.hpp"
#include "host/io/refuse.hpp"

namespace kullback::cli {
namespace {

constexpr std::int64_t most_drawn_empty_bins = 100'000;

/// Turns a row into the shares that the measure sees.
void normalise(std::vector<double>& row, const divergence_options& options, bool logits) {
  const double largest = *std::max_element(row.begin(), row.end());
  long double total = 0;
  for (double& value : row) {
    total += value =
        logits ? std::exp((value - largest) / options.temperature) : value + options.pseudocount;
  }
  for (double& value : row) value = static_cast<double>(value / total);
}

std::string name_of(const io::histograms& file, std::int64_t row) {
  if (file.rows() == 1 && file.names.empty()) return file.source;
  return fmt::format("{} of {}", row_title(file, row), file.source);
}

std::string short_name(const io::histograms& file, std::int64_t row, bool with_file) {
  std::string name = file.source.substr(file.source.rfind('/') + 1);
  if (file.rows() == 1 && file.names.empty()) return name;
  return with_file ? name + ": " + file.row_name(row) : file.row_name(row);
}

}  // namespace

std::string row_title(const io::histograms& file, std::int64_t row) {
  return file.names.empty() ? "row " + file.row_name(row) : shown(file.names[row]);
}

histogram_job::histogram_job(session& session) : session_(session) {
  const arguments& args = session.args();
  io::histogram_options wanted = args.histograms;
  wanted.equal_bins = args.command == run_entropy;
  files_ = io::read_histograms(args.inputs, session.reading(), wanted);
  for (const io::histograms& file : files_) {
    session.add_reading(file.source, file.reading);
    if (args.pseudocount == 0 || (&file == &p() ? wanted.logits.p : wanted.logits.q)) continue;
    std::vector<double> scratch;
    const any_rows first =
        file.weights.is_sparse()
            ? file.weights.whole(scratch)
            : any_rows(file.weights.view(0, std::min<std::int64_t>(file.rows(), 8), scratch));
    const std::string warning = check_pseudocount(first, args.pseudocount, file.source);
    if (!warning.empty()) session.note(warning);
  }
}

divergence_options histogram_job::options() const {
  const arguments& args = session_.args();
  return {args.measure, args.base, args.pseudocount, args.histograms.logits, args.temperature};
}

void histogram_job::refuse_row(const fault& found) {
  const io::histograms& file = found.argument == "p" || found.argument == "queries" ? p() : q();
  std::string place = file.lines.empty()
                          ? fmt::format("{}, row {}", file.source, found.row)
                          : fmt::format("{}, line {}", file.source, file.lines[found.row]);
  if (!file.names.empty()) place += " (" + io::quote(file.names[found.row]) + ")";
  if (found.cause == cause::zero_total)
    io::refuse(
        "{}: every bin is empty, so the row sums to 0; if the columns are the histograms, pass "
        "--transpose",
        place);
  if (found.cause == cause::other) {
    io::refuse("{} has {}{}: {}", place, found.problem,
               found.bin < 0 ? "" : " in the bin " + io::quote(file.bin_name(found.bin)),
               found.rule);
  }
  io::refuse("{}, bin {}: {} {}", place, file.bin_name(found.bin), found.value,
             io::objection(io::value_rule::weight, found.value));
}

histogram_job::pair_detail histogram_job::detail(std::int64_t p_row, std::int64_t q_row,
                                                 std::int64_t empty_bins) {
  pair_detail pair;
  if (is_sparse()) {
    std::map<std::int64_t, std::pair<double, double>> held;
    for (const auto& entry : p().weights.entries(p_row, 1)) held[entry.bin].first += entry.value;
    for (const auto& entry : q().weights.entries(q_row, 1)) held[entry.bin].second += entry.value;
    for (std::int64_t bin = 0; bin < p().bins() && empty_bins > 0; ++bin)
      empty_bins -= held.try_emplace(bin).second;
    for (const auto& [bin, weights] : held) {
      pair.bins.push_back(bin);
      pair.p.push_back(weights.first);
      pair.q.push_back(weights.second);
    }
    // One more bin carries the pseudocounts of all that are not listed.
    if (const std::int64_t others = p().bins() - std::ssize(held); others > 0) {
      pair.p.push_back(static_cast<double>(others - 1) * options().pseudocount);
      pair.q.push_back(pair.p.back());
    }
  } else {
    pair = {p().weights.row(p_row), q().weights.row(q_row), {}};
  }
  const std::int64_t bins = std::ssize(pair.p);
  pair.contributions.resize(bins);
  contributions({pair.p.data(), bins}, {pair.q.data(), bins}, {pair.contributions.data(), bins},
                options());
  normalise(pair.p, options(), options().logits.p);
  normalise(pair.q, options(), options().logits.q);
  for (std::vector<double>* each : {&pair.p, &pair.q, &pair.contributions})
    each->resize(is_sparse() ? pair.bins.size() : each->size());
  return pair;
}

std::vector<bin_share> histogram_job::top_bins(std::int64_t p_row, std::int64_t q_row,
                                               std::int64_t count) {
  const pair_detail pair = detail(p_row, q_row, count);
  std::vector<std::int64_t> order(pair.p.size());
  std::iota(order.begin(), order.end(), 0);
  const auto end = order.begin() + std::min(count, p().bins());
  std::partial_sort(order.begin(), end, order.end(), [&](std::int64_t left, std::int64_t right) {
    return std::pair(-pair.contributions[left], left) <
           std::pair(-pair.contributions[right], right);
  });
  std::vector<bin_share> top;
  for (const std::int64_t bin : std::span(order.begin(), end)) {
    top.push_back({pair.bin(bin), pair.p[bin], pair.q[bin], pair.contributions[bin]});
  }
  return top;
}

void histogram_job::explain_infinite(std::int64_t p_row, std::int64_t q_row) {
  const bin_share worst = top_bins(p_row, q_row, 1).front();
  if (!std::isinf(worst.contribution)) return;
  std::string occupied = name_of(p(), p_row), empty = name_of(q(), q_row);
  if (worst.q > 0) std::swap(occupied, empty);
  session_.print("\n");
  session_.remark(fmt::format("{} is infinite because the bin {} is empty in {} but not in {}.",
                              options().measure, io::quote(p().bin_name(worst.bin)), empty,
                              occupied));
  session_.remark(fmt::format("{} --measure js, which is always finite.",
                              options().logits ? "Use" : "Smooth with --pseudocount 0.5, or use"));
}

void histogram_job::plot_pair(std::int64_t p_row, std::int64_t q_row, double divergence) {
  const pair_detail pair = detail(p_row, q_row, most_drawn_empty_bins);
  std::vector<std::string> labels;
  for (std::int64_t at = 0; at < std::ssize(pair.p); ++at) {
    if (!p().labels.empty() || std::ssize(pair.p) < p().bins())
      labels.push_back(p().bin_name(pair.bin(at)));
  }
  const bool ordered =
      !options().logits && std::all_of(labels.begin(), labels.end(), [](const std::string& label) {
        return io::looks_numeric(label) || text::parse_band(label);
      });
  if (!p().edges.empty()) {
    for (std::string& label : labels) label = label.substr(1, label.find(',') - 1);
  }
  const bool alike =
      p().row_name(p_row) == q().row_name(q_row) || p().names.empty() || q().names.empty();
  const std::string p_name = short_name(p(), p_row, alike), q_name = short_name(q(), q_row, alike);
  session_.save_chart(
      plot::comparison_chart({pair.p, pair.q, pair.contributions, labels, ordered, p_name, q_name,
                              divergence, p().edges.empty() ? "bin" : "lower edge of the bin"},
                             session_.quantity()));
}

const io::histograms* histogram_job::binned() const {
  const auto found = std::find_if(files_.begin(), files_.end(),
                                  [](const io::histograms& file) { return !file.binning.empty(); });
  return found == files_.end() ? nullptr : &*found;
}

void histogram_job::print_facts() {
  text_table facts("l");
  for (const io::histograms& file : files_) {
    facts.add({&file == &p() ? "p" : "q",
               fmt::format("{}: {} of {}", file.source, io::counted(file.rows(), "histogram"),
                           io::counted(file.bins(), "bin"))});
    facts.add({"read", session_.readings()[&file - files_.data()]});
  }
  if (const io::histograms* file = binned()) {
    facts.add({"bins", file->binning});
    if (!session_.shows_table()) session_.note(file->binning);
  }
  if (options().pseudocount != 0) facts.add({"pseudocount", figure(options().pseudocount)});
  facts.add({"device", std::string(session_.engine().last_device())});
  session_.print("\n" + facts.str());
}

void histogram_job::write_binning(json_writer& json) {
  const io::histograms* file = binned();
  if (file == nullptr) return;
  json.key("binning").text(file->binning).key("bins").texts(file->labels);
  if (file->edges.empty()) return;
  json.key("edges").open('[');
  for (const double edge : file->edges) json.number(edge);
  json.close();
}

}  // namespace kullback::cli
