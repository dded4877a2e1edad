#pragma once

#include <string>
#include <string_view>

namespace clsan::report {

/// The text with control characters and invalid UTF-8 written as \xNN, so that it stays on its line and cannot
/// command a terminal.
std::string printable(std::string_view text);

}  // namespace clsan::report
