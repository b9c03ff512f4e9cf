#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "host/text/text.hpp"

/// What the names of columns and rows say about them.
namespace kullback::io {

using text::folded;

/// `words` are in lower case.
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words);

enum class column_meaning {
  unknown,
  index,  ///< Unnamed, as pandas and R write it.
  row_name,
  outcome,
  count,
  weight,
  density,
  edge,
  lower_edge,
  upper_edge,
};

column_meaning meaning_of(std::string_view name);

enum class total_word {
  no,
  perhaps,  ///< Such as "All", which is often an ordinary label.
  yes,
};

total_word says_total(std::string_view label);

}  // namespace kullback::io
