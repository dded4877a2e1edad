#pragma once

#include <span>
#include <string>
#include <string_view>

#include "config/options.h"

/// The one list of options, which feeds CLSAN_OPTIONS, the flags, --help and docs/options.md.
namespace clsan::config {

struct Option {
  std::string_view key;
  std::string_view placeholder;
  std::string_view help;
  bool is_switch;  ///< The key alone means true.
  void (*read)(Options& options, std::string_view value);
  std::string (*write)(const Options& options);
};

std::span<const Option> table();

/// Throws Error, naming the nearest key, when there is no such option.
const Option& find_option(std::string_view key);

/// Throws Error, naming the key, for a bad value.
void set(Options& options, const Option& option, std::string_view value);

/// Throws Error if an option is set that would do nothing without another.
void check_combination(const Options& options);

}  // namespace clsan::config
