#include <algorithm>

#include "host/cli/commands.hpp"
#include "host/cli/model_job.hpp"
#include "host/cli/result_stream.hpp"
#include "host/io/npy.hpp"
#include "host/io/refuse.hpp"

namespace kullback::cli {
namespace {

constexpr std::int64_t most_plotted = std::int64_t{1} << 22;
constexpr int grid_digits = 12;

grid read_grid(const arguments& args) {
  grid axes;
  for (const auto* texts : {&args.grid, &args.fixed}) {
    for (const std::string& text : *texts) axes.push_back(axis::parse(text));
  }
  return axes;
}

/// Fewer values on each long axis, among them its ends and its best.
grid thinned(const grid& full, const model& best) {
  const auto varying =
      std::count_if(full.begin(), full.end(), [](const axis& axis) { return axis.size() > 1; });
  const auto most =
      static_cast<std::int64_t>(std::pow(most_plotted, 1.0 / static_cast<double>(varying)));
  grid fewer;
  for (const axis& axis : full) {
    if (axis.size() <= most) {
      fewer.push_back(axis);
      continue;
    }
    std::vector<double> values{best.parameters[axis.name()]};
    for (std::int64_t index = 0; index < most; ++index) {
      values.push_back(axis[std::llround(1.0 * index / (most - 1) * (axis.size() - 1))]);
    }
    fewer.emplace_back(axis.name(), std::move(values));
  }
  return fewer;
}

class sweep_command {
 public:
  explicit sweep_command(session& session)
      : session_(session),
        family_(session.args().families.front()),
        grid_(read_grid(session.args())),
        candidates_(count_candidates(grid_, session.args().paired)),
        job_(session),
        options_{job_.options(), session.args().paired} {}

  void run() {
    const auto& destinations = session_.destinations();
    const auto wants_all = [&](const destination& to) { return lists_all(to); };
    if (session_.args().all || std::any_of(destinations.begin(), destinations.end(), wants_all)) {
      const double bytes = 1.0 * candidates_ * job_.size() * sizeof(double);
      if (const double available = available_memory(); bytes > available) {
        io::refuse(
            "keeping every divergence would take {:.2f} GB, but {:.2f} GB of memory are "
            "available; use a smaller grid, or get the best alone, without --all or an output that "
            "lists them",
            bytes / 1e9, available / 1e9);
      }
      divergences_ = io::number_buffer(candidates_ * job_.size());
      options_.divergences = divergences_.span();
    }
    job_.run("sweeping", [&] { compute(); });
    job_.require_a_result([&](std::int64_t set) { return has_result(set); },
                          results_.front().error);
    if (session_.plots()) plot();
    session_.meter().clear();
    for (const destination& to : destinations) {
      if (to.form == format::json) write_json(to);
      if (to.form == format::npy) write_npy(to.out);
      if (to.form == format::csv) lists_all(to) ? write_candidates(to.out) : write_best(to.out);
    }
    job_.has_groups() ? print_groups() : print_best(results_.front());
    if (session_.args().all && session_.shows_table()) print_candidates();
    text_table facts("l");
    facts.add({"family", family_});
    job_.print_facts(facts);
    const auto noted =
        std::find_if(results_.begin(), results_.end(),
                     [](const sweep_result& result) { return !result.note.empty(); });
    if (noted != results_.end()) job_.explain(noted->note);
  }

 private:
  bool lists_all(const destination& to) const { return to.is_file || session_.args().all; }
  bool has_result(std::int64_t set) const { return results_[set].error.empty(); }
  std::span<double> divergences_of(std::int64_t set) const {
    return divergences_.size() == 0 ? std::span<double>()
                                    : divergences_.span().subspan(set * candidates_, candidates_);
  }

  void compute() {
    const std::vector<data_set>& sets = job_.data().sets;
    if (job_.has_groups()) {
      results_ = sweep(session_.engine(), sets, family_, grid_, options_);
    } else {
      results_ = {sweep(session_.engine(), sets.front(), family_, grid_, options_)};
    }
    for (std::int64_t set = 0; set < job_.size(); ++set) {
      if (!has_result(set)) results_[set].error = job_.located(set, results_[set].error);
      if (!has_result(set) || !session_.args().verify) continue;
      sweep_options own = options_;
      own.divergences = divergences_of(set);
      session_.add_verification(
          verify_sweep(session_.engine(), sets[set], family_, grid_, own, results_[set]));
    }
  }

  void plot() {
    const std::int64_t set = job_.set_to_plot([&](std::int64_t set) { return has_result(set); });
    sweep_result result = results_[set];
    sweep_options options = options_;
    options.divergences = divergences_of(set);
    const bool too_many = candidates_ > most_plotted && !options.paired;
    const grid drawn = too_many ? thinned(grid_, result.best) : grid_;
    std::vector<double> values;
    if (too_many || options.divergences.empty()) {
      values.resize(count_candidates(drawn, options.paired));
      options.divergences = values;
      session_.meter().begin("drawing");
      result.best_index =
          sweep(session_.engine(), job_.data().sets[set], family_, drawn, options).best_index;
    }
    session_.save_chart(
        plot::sweep_chart(drawn, options.paired, options.divergences, result, session_.quantity()));
  }

  /// Calls `use` with the set, the parameters and the divergence of every candidate.
  void each_candidate(
      const std::function<void(std::int64_t, std::span<const double>, double)>& use) const {
    std::vector<double> values(grid_.size());
    for (std::size_t flat = 0; flat < divergences_.size(); ++flat) {
      const auto set = static_cast<std::int64_t>(flat) / candidates_;
      std::int64_t rest = static_cast<std::int64_t>(flat) % candidates_;
      for (std::size_t index = grid_.size(); index-- > 0;) {
        values[index] = grid_[index][rest % grid_[index].size()];
        if (!options_.paired) rest /= grid_[index].size();
      }
      use(set, values, divergences_[flat]);
    }
  }

  std::vector<std::string> header() const {
    std::vector<std::string> names;
    if (job_.has_groups()) names.push_back(job_.data().group_name);
    for (const axis& axis : grid_) names.push_back(axis.name());
    names.push_back(session_.quantity().label());
    return names;
  }

  void write_candidates(io::output& out) const {
    io::csv_writer csv(out);
    for (const std::string& name : header()) csv.text(name);
    csv.end_row();
    each_candidate([&](std::int64_t set, std::span<const double> values, double divergence) {
      if (job_.has_groups()) csv.text(job_.data().names[set]);
      for (const double value : values) csv.number(value);
      csv.number(divergence);
      csv.end_row();
    });
  }

  void write_best(io::output& out) const {
    io::csv_writer csv(out);
    for (const std::string& name : header()) csv.text(name);
    csv.text("on_edge");
    if (job_.has_groups()) csv.text("error");
    csv.end_row();
    for (std::int64_t set = 0; set < job_.size(); ++set) {
      const sweep_result& result = results_[set];
      if (job_.has_groups()) csv.text(job_.data().names[set]);
      for (const axis& axis : grid_)
        csv.number(has_result(set) ? result.best.parameters[axis.name()] : NAN);
      csv.number(has_result(set) ? result.divergence : NAN);
      csv.text(!has_result(set) ? "" : result.on_edge ? "true" : "false");
      if (job_.has_groups()) csv.text(result.error);
      csv.end_row();
    }
  }

  void write_npy(io::output& out) const {
    std::vector<std::int64_t> shape;
    if (job_.has_groups()) shape.push_back(job_.size());
    if (options_.paired) shape.push_back(candidates_);
    for (const axis& axis : grid_) {
      if (!options_.paired && axis.size() > 1) shape.push_back(axis.size());
    }
    if (shape.empty()) shape.push_back(1);
    out.write(io::npy_header({}, shape));
    write_elements(out, divergences_.data(), candidates_ * job_.size());
  }

  void write_json(const destination& to) {
    json_writer json(to.out);
    json.open('{').key("family").text(family_);
    write_provenance(json, session_);
    json.key("candidates").number(candidates_);
    if (job_.has_groups()) json.key("groups").open('[');
    for (std::int64_t set = 0; set < job_.size(); ++set) {
      const sweep_result& result = results_[set];
      if (job_.has_groups()) {
        json.open('{')
            .key("group")
            .text(job_.data().names[set])
            .key("error")
            .text_or_null(result.error);
      }
      write_parameters(json, "best", has_result(set) ? result.best.parameters : parameter_values());
      json.key("divergence").number(has_result(set) ? result.divergence : NAN);
      json.key("on_edge").boolean(result.on_edge);
      has_result(set) ? json.key("best_index").number(result.best_index)
                      : json.key("best_index").null();
      json.key("note").text_or_null(result.note);
      if (lists_all(to)) {
        json.key("divergences").open('[');
        for (const double value : divergences_of(set)) json.number(value);
        json.close();
      }
      json.close();
    }
    if (job_.has_groups()) json.close().close();
  }

  void print_best(const sweep_result& result) {
    session_.print(fmt::format("The best of {} is {}, with {}.",
                               io::counted(candidates_, "candidate"),
                               describe(result.best.parameters, grid_digits),
                               amount(session_.quantity(), result.divergence)));
    if (result.on_edge) {
      session_.print(
          "It lies on the grid's edge, so a better one may lie beyond: widen the grid, or run "
          "'kullback fit'.");
    }
  }

  void print_groups() {
    session_.print(fmt::format("The best of {} for each {}:\n\n",
                               io::counted(candidates_, "candidate"),
                               shown(job_.data().group_name)));
    text_table table("l" + std::string(grid_.size() + 1, 'r') + "l");
    table.add(header());
    for (std::int64_t set = 0; set < session_.rows_shown(job_.size()); ++set) {
      const sweep_result& result = results_[set];
      std::vector<std::string> cells{shown(job_.data().names[set])};
      for (const axis& axis : grid_) {
        cells.push_back(
            has_result(set)
                ? fmt::format("{:.{}g}", result.best.parameters[axis.name()], grid_digits)
                : "-");
      }
      cells.push_back(has_result(set) ? figure(result.divergence) : "-");
      cells.push_back(has_result(set) && result.on_edge ? "on the grid's edge" : result.error);
      table.add(std::move(cells));
    }
    session_.print(table.str());
    session_.print_remainder(job_.size(), "group");
    const auto failed =
        std::count_if(results_.begin(), results_.end(),
                      [](const sweep_result& result) { return !result.error.empty(); });
    if (failed > 0) session_.remark(fmt::format("No result for {}.", io::counted(failed, "group")));
  }

  void print_candidates() {
    text_table table(job_.has_groups() ? "lr" : "r");
    table.add(header());
    each_candidate([&](std::int64_t set, std::span<const double> values, double divergence) {
      std::vector<std::string> cells;
      if (job_.has_groups()) cells.push_back(shown(job_.data().names[set]));
      for (const double value : values) cells.push_back(fmt::format("{:.{}g}", value, grid_digits));
      cells.push_back(figure(divergence));
      table.add(std::move(cells));
    });
    session_.print("\n" + table.str());
  }

  session& session_;
  std::string family_;
  grid grid_;
  std::int64_t candidates_;
  model_job job_;
  sweep_options options_;
  io::number_buffer divergences_;
  std::vector<sweep_result> results_;
};

}  // namespace

void run_sweep(session& session) { sweep_command(session).run(); }

}  // namespace kullback::cli
