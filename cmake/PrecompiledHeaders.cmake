# Most of the host code's compile time goes on the same few headers.
foreach(target kullback_engine kullback_plot kullback_io kullback_commands)
  if(TARGET ${target})
    target_precompile_headers(${target} PRIVATE
      <algorithm> <array> <cmath> <functional> <map> <memory> <numeric> <optional> <span> <string>
      <variant> <vector> <fmt/format.h>)
  endif()
endforeach()
