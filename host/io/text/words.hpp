#pragma once

#include "host/text/words.hpp"

namespace kullback::io {

using text::column_meaning;
using text::folded;
using text::is_one_of;
using text::meaning_of;
using text::says_total;
using text::total_word;

}  // namespace kullback::io
