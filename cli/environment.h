#pragma once

#include <string>
#include <vector>

/// This process's environment, which the program inherits, and the colon-separated lists in it.
namespace clsan::cli {

/// Empty if the variable is not set.
std::string variable(const char* name);

/// Keeps empty entries, which in search paths mean the current directory.
std::vector<std::string> split_list(const std::string& list);

/// Adds no empty entry when either side is empty.
std::string join_lists(const std::string& first, const std::string& second);

void set_variable(const char* name, const std::string& value);

}  // namespace clsan::cli
