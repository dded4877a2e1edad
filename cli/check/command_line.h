#pragma once

#include <span>
#include <string>

#include "cli/command_line.h"

namespace clsan::cli {

/// Takes the words after "check". Throws Failure.
Request parse_check(std::span<const std::string> words, config::Options options);

}  // namespace clsan::cli
