#pragma once

#include <string>

#include "config/table.h"

/// The option table, laid out for people.
namespace clsan::cli {

/// As in "--json=PATH".
std::string usage(const config::Option& option);

std::string help_text();

/// The table in docs/options.md.
std::string markdown_table();

}  // namespace clsan::cli
