#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <numbers>
#include <optional>

#include "kernels/formula/language/syntax.hpp"
#include "kullback/error.hpp"
#include "support/spelling.hpp"

// comparison = sum {("<" | "<=" | ">" | ">=" | "==" | "!=") sum}
// sum        = product {("+" | "-") product}
// product    = signed {("*" | "/") signed}
// signed     = ("+" | "-") signed | atom [("^" | "**") signed]
// atom       = number | name | name "(" comparison {"," comparison} ")" | "(" comparison ")"

namespace kullback::formula {
namespace {

struct function {
  std::string name;
  symbol what;
  std::vector<std::string_view> arguments = {"a"};
  int family = 0;
};

const std::vector<function>& functions() {
  static const auto& all = *[] {
    using enum symbol;
    // clang-format off
    auto* table = new std::vector<function>{
        {"exp", exp}, {"log", log}, {"log1p", log1p}, {"expm1", expm1}, {"sqrt", sqrt},
        {"abs", abs}, {"sin", sin}, {"cos", cos}, {"tan", tan}, {"atan", atan}, {"tanh", tanh},
        {"gamma", gamma}, {"lgamma", lgamma}, {"erf", erf}, {"erfc", erfc},
        {"beta", beta, {"a", "b"}}, {"choose", choose, {"n", "k"}},
        {"min", min, {"a", "b"}}, {"max", max, {"a", "b"}},
        {"where", where, {"condition", "then", "otherwise"}},
        {"gamma_tail", gamma_tail, {"shape", "z", "upper"}},
        {"beta_tail", beta_tail, {"a", "b", "odds", "upper"}},
        {"log_zeta", log_zeta, {"s", "q", "count"}},
        {"beta_binomial_tail", beta_binomial_tail, {"k", "n", "alpha", "beta"}}};
    // clang-format on
    for (int index = 0; const callable_family& family : callable_families()) {
      std::vector<std::string_view> arguments = family.parameter_names;
      arguments.insert(arguments.begin(), "x");
      table->push_back({std::string(family.name) + "_pdf", pdf, arguments, index});
      table->push_back({std::string(family.name) + "_cdf", cdf, arguments, index++});
    }
    return table;
  }();
  return all;
}

/// What other languages and papers write, and how it is written here.
constexpr std::pair<std::string_view, std::string_view> other_spellings[] = {
    {"e", "exp(a) for e^a"},
    {"ln", "log"},
    {"log10", "log(a) / log(10)"},
    {"log2", "log(a) / log(2)"},
    {"pow", "a^b"},
    {"factorial", "gamma(x + 1)"},
    {"gammaln", "lgamma"},
    {"binom", "choose"},
    {"comb", "choose"},
    {"arctan", "atan"},
    {"cosh", "(exp(a) + exp(-a)) / 2"},
    {"sinh", "(exp(a) - exp(-a)) / 2"},
    {"if", "where(condition, then, otherwise)"},
    {"Phi", "normal_cdf(a, 0, 1)"},
    {"!", "gamma(x + 1) for x!"},
    {"=", "== to compare, and no name before the formula"},
    {"|", "abs(a) for |a|, and max(a, b) for either of two conditions"},
    {"&", "* for both of two conditions"},
    {"[", "round brackets"},
    {"{", "round brackets"},
    {"−", "-"},
    {"–", "-"},
    {"×", "*"},
    {"·", "*"},
    {"²", "^2"},
    {"√", "sqrt(a)"},
    {"π", "pi"},
    {"Γ", "gamma"}};

std::string other_spelling(std::string_view found) {
  for (const auto& [theirs, ours] : other_spellings) {
    if (found == theirs) return fmt::format("; write {}", ours);
  }
  return {};
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool continues_character(char c) { return (c & 0xc0) == 0x80; }

/// Of the name that the text starts with: Latin and Greek letters, underscores, and then digits.
std::size_t name_length(std::string_view text) {
  std::size_t at = 0;
  while (at < text.size()) {
    const char c = text[at];
    if (((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || (at > 0 && is_digit(c))) {
      ++at;
    } else if ((c & 0xfe) == 0xce && at + 1 < text.size() && continues_character(text[at + 1])) {
      at += 2;
    } else {
      break;
    }
  }
  return at;
}

class parser {
 public:
  parser(std::string_view text, std::span<const std::string> parameters, std::string_view subject,
         dialect words)
      : text_(text), parameters_(parameters), subject_(subject), words_(words) {}

  expression run() {
    if (column_of(text_.size()) > most_characters + 1)
      throw invalid_input(
          fmt::format("{} is longer than {} characters", subject_, most_characters));
    if (skip_space() == text_.size()) throw invalid_input(fmt::format("{} is empty", subject_));
    comparison();
    if (skip_space() < text_.size()) refuse_next(text_[at_] == ')' ? "" : "an operator");
    return std::move(parts_);
  }

 private:
  std::ptrdiff_t column_of(std::size_t at) const {
    return 1 + std::ranges::count_if(text_.substr(0, at),
                                     [](char c) { return !continues_character(c); });
  }

  [[noreturn]] void refuse(std::size_t at, std::string_view problem) const {
    throw invalid_input(
        {.cause = cause::bad_formula,
         .value = static_cast<double>(column_of(at)),
         .problem = fmt::format("{}, column {}: {}", subject_, column_of(at), problem)});
  }

  [[noreturn]] void refuse_next(std::string_view wanted) const {
    if (at_ == text_.size()) refuse(at_, fmt::format("it ends where {} should follow", wanted));
    const std::string_view rest = text_.substr(at_);
    if (wanted.empty()) refuse(at_, "this ')' closes nothing");
    if (name_length(rest) > 0 || is_digit(rest[0]) || rest[0] == '(')
      refuse(at_, "an operator is missing here; a product needs its *, as in 2*x");
    // Only whole, printable characters are quoted.
    const auto lead = static_cast<unsigned char>(rest[0]);
    const std::size_t size = lead > 0xe0 && lead < 0xed ? 3 : lead > 0xc1 && lead < 0xe0 ? 2 : 1;
    const bool printable =
        size == 1 ? lead > ' ' && lead < 0x7f
                  : size <= rest.size() &&
                        std::ranges::all_of(rest.substr(1, size - 1), continues_character);
    const std::string_view found = rest.substr(0, size);
    refuse(at_,
           fmt::format("expected {}, not {}{}", wanted,
                       printable ? fmt::format("'{}'", found) : fmt::format("the byte {:#x}", lead),
                       other_spelling(found)));
  }

  [[noreturn]] void refuse_name(std::size_t at, std::string_view name, bool called) const {
    std::string hint = other_spelling(name);
    const auto lower = [](std::string_view word) {
      std::string out(word);
      for (char& c : out) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
      return out;
    };
    std::size_t least = !hint.empty() ? 0 : name.size() < 3 ? 1 : name.size() < 5 ? 2 : 3;
    const auto offer = [&](std::string_view known) {
      if (const std::size_t distance = edit_distance(lower(name), lower(known)); distance < least) {
        least = distance;
        hint = fmt::format("; did you mean {}?", known);
      }
    };
    if (called) {
      for (const function& each : functions()) {
        if (is_offered(each)) offer(each.name);
        if (each.name == fmt::format("{}_pdf", name))
          hint = "; did you mean " + each.name + "?", least = 0;
      }
      refuse(at, fmt::format("there is no function '{}'{}", name, hint));
    }
    for (const std::string& each : parameters_) offer(each);
    offer("x");
    offer("pi");
    if (hint.empty()) {
      hint = parameters_.empty() ? "; the outcome is x, and no parameter was declared"
                                 : fmt::format("; the outcome is x, and the parameters are {}",
                                               fmt::join(parameters_, ", "));
    }
    refuse(at, fmt::format("'{}' is not a parameter{}", name, hint));
  }

  bool is_offered(const function& each) const {
    return words_ == dialect::built_in || each.what <= symbol::cdf;
  }
  const function* find_function(std::string_view name) const {
    const auto found = std::ranges::find(functions(), name, &function::name);
    return found != functions().end() && is_offered(*found) ? &*found : nullptr;
  }

  std::size_t skip_space() {
    return at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
  }
  bool take(std::string_view word) {
    if (!text_.substr(skip_space()).starts_with(word)) return false;
    at_ += word.size();
    return true;
  }

  int add(part next) {
    if (std::ssize(parts_) == most_parts)
      refuse(at_, fmt::format("there are more than {} numbers, names and operations", most_parts));
    parts_.push_back(std::move(next));
    return static_cast<int>(parts_.size()) - 1;
  }

  /// A chain such as a < x < b holds if each link does.
  int comparison() {
    struct relation {
      std::string_view word;
      symbol what;
      bool swapped;
    };
    static constexpr relation relations[] = {
        {"<=", symbol::less_equal, false}, {">=", symbol::less_equal, true},
        {"<", symbol::less, false},        {">", symbol::less, true},
        {"==", symbol::equal, false},      {"!=", symbol::not_equal, false}};
    std::optional<int> chain;
    for (int left = sum();;) {
      const relation* found =
          std::ranges::find_if(relations, [&](const relation& each) { return take(each.word); });
      if (found == std::end(relations)) return chain.value_or(left);
      const int right = sum();
      const int link =
          add({found->what, {found->swapped ? right : left, found->swapped ? left : right}});
      chain = chain ? add({symbol::multiply, {*chain, link}}) : link;
      left = right;
    }
  }

  int sum() {
    for (int left = product();;) {
      const bool plus = take("+");
      if (!plus && !take("-")) return left;
      left = add({plus ? symbol::add : symbol::subtract, {left, product()}});
    }
  }

  int product() {
    for (int left = signed_power();;) {
      const bool times = take("*");
      if (!times && !take("/")) return left;
      left = add({times ? symbol::multiply : symbol::divide, {left, signed_power()}});
    }
  }

  int signed_power() {
    if (++depth_ > most_nesting + 1)
      refuse(skip_space(), fmt::format("it is nested more than {} deep", most_nesting));
    int result = 0;
    if (take("-")) {
      result = add({symbol::negate, {signed_power()}});
    } else if (take("+")) {
      result = signed_power();
    } else {
      result = atom();
      if (take("^") || take("**")) result = add({symbol::power, {result, signed_power()}});
    }
    --depth_;
    return result;
  }

  void close_bracket(std::size_t opened) {
    if (take(")")) return;
    if (at_ == text_.size()) refuse(opened, "this '(' is never closed");
    refuse_next("an operator or ')'");
  }

  int atom() {
    const std::size_t start = skip_space();
    const std::string_view rest = text_.substr(start);
    if (take("(")) {
      const int inner = comparison();
      close_bracket(start);
      return inner;
    }
    if (!rest.empty() &&
        (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1])))) {
      double value = 0;
      const auto [end, status] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
      if (status != std::errc()) refuse(start, "this number is beyond the range of a double");
      at_ += end - rest.data();
      return add({.what = symbol::number, .number = value});
    }
    const std::string_view name = rest.substr(0, name_length(rest));
    if (name.empty()) refuse_next("a number, a name or '('");
    at_ += name.size();
    if (text_.substr(at_).starts_with('.') && name_length(text_.substr(at_ + 1)) > 0)
      refuse(start, fmt::format("a function needs no module; leave out '{}.'", name));

    const auto parameter = std::ranges::find(parameters_, name);
    const bool is_value = name == "x" || name == "pi" || parameter != parameters_.end();
    const function* known = find_function(name);
    if (const std::size_t opened = skip_space(); (known != nullptr || !is_value) && take("(")) {
      if (known == nullptr) refuse_name(start, name, true);
      return call(*known, start, opened);
    }
    if (parameter != parameters_.end())
      return add(
          {.what = symbol::parameter, .index = static_cast<int>(parameter - parameters_.begin())});
    if (name == "x") return add({symbol::outcome});
    if (name == "pi") return add({.what = symbol::number, .number = std::numbers::pi});
    if (known != nullptr)
      refuse(start, fmt::format("'{0}' is not a parameter; the function is {0}({1})", name,
                                fmt::join(known->arguments, ", ")));
    refuse_name(start, name, false);
  }

  int call(const function& known, std::size_t start, std::size_t opened) {
    std::vector<int> given;
    if (!take(")")) {
      do given.push_back(comparison());
      while (take(","));
      close_bracket(opened);
    }
    while ((known.what == symbol::min || known.what == symbol::max) && given.size() > 2) {
      const int last = given.back();
      given.pop_back();
      given.back() = add({known.what, {given.back(), last}});
    }
    if (given.size() != known.arguments.size()) {
      refuse(start, fmt::format("{}({}) takes {} argument{}, not {}", known.name,
                                fmt::join(known.arguments, ", "), known.arguments.size(),
                                known.arguments.size() == 1 ? "" : "s", given.size()));
    }
    return add({known.what, std::move(given), 0, known.family});
  }

  std::string_view text_;
  std::span<const std::string> parameters_;
  std::string_view subject_;
  dialect words_;
  std::size_t at_ = 0;
  int depth_ = 0;
  expression parts_;
};

}  // namespace

expression parse(std::string_view text, std::span<const std::string> parameters,
                 std::string_view subject, dialect words) {
  return parser(text, parameters, subject, words).run();
}

bool is_name(std::string_view text) { return !text.empty() && name_length(text) == text.size(); }

}  // namespace kullback::formula
