#pragma once

#include <string>

#include "report/text.h"

namespace clsan::report {

/// Quotes the finding's places in kernel source, each with the lines around it.
void add_places(std::string& text, const Finding& finding, Colour colour);

}  // namespace clsan::report
