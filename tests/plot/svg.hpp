#pragma once

#include "host/text/text.hpp"
#include "tests/support/backend_test.hpp"

namespace kullback::testing {

/// Small, whole, and with a finite number for every coordinate.
inline void expect_sound(const std::string& svg) {
  using ::testing::AllOf, ::testing::HasSubstr, ::testing::Not;
  EXPECT_LT(svg.size(), 1'000'000);
  EXPECT_TRUE(svg.starts_with("<svg ") && svg.ends_with("</svg>\n"));
  EXPECT_TRUE(text::is_utf8(svg));
  for (std::size_t open = 0; (open = svg.find('<', open)) != svg.npos; ++open) {
    const std::string tag = svg.substr(open, svg.find('>', open) - open);
    ASSERT_THAT(tag, AllOf(Not(HasSubstr("nan")), Not(HasSubstr("inf"))));
  }
}

}  // namespace kullback::testing
