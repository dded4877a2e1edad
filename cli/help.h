#pragma once

#include <string>

/// The option table, laid out for people.
namespace clsan::cli {

std::string help_text();

/// The table in docs/options.md.
std::string markdown_table();

}  // namespace clsan::cli
