#pragma once

#include <string>

namespace clsan::cli {

/// clsan(1), in roff.
std::string man_page();

}  // namespace clsan::cli
