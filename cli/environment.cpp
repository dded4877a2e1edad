#include "cli/environment.h"

#include <cerrno>
#include <cstdlib>
#include <sstream>
#include <system_error>

namespace clsan::cli {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::vector<std::string> split_list(const std::string& list) {
  std::vector<std::string> entries;
  std::istringstream stream(list + ':');
  for (std::string entry; std::getline(stream, entry, ':');) entries.push_back(entry);
  return entries;
}

std::string join_lists(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ':' + second;
}

void set_variable(const char* name, const std::string& value) {
  if (::setenv(name, value.c_str(), 1) != 0) throw std::system_error(errno, std::generic_category(), name);
}

}  // namespace clsan::cli
