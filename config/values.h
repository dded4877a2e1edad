#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/options.h"

/// The types of option values. Each parse() throws Error, saying what it expected.
namespace clsan::config::values {

struct Switch {
  static constexpr std::string_view kPlaceholder = "BOOL";
  static bool parse(std::string_view text);
  static std::string format(bool value);
};

struct ModeName {
  static constexpr std::string_view kPlaceholder = "MODE";
  static Mode parse(std::string_view text);
  static std::string format(Mode value);
};

struct PathPattern {
  static constexpr std::string_view kPlaceholder = "PATH";
  static std::string parse(std::string_view text);
  static std::string format(const std::string& value);
};

struct ExitStatus {
  static constexpr std::string_view kPlaceholder = "N";
  static int parse(std::string_view text);
  static std::string format(int value);
};

struct RedZoneSize {
  static constexpr std::string_view kPlaceholder = "BYTES";
  static std::size_t parse(std::string_view text);
  static std::string format(std::size_t value);
};

struct CacheSize {
  static constexpr std::string_view kPlaceholder = "BYTES";
  static std::size_t parse(std::string_view text);
  static std::string format(std::size_t value);
};

struct Seconds {
  static constexpr std::string_view kPlaceholder = "N";
  static int parse(std::string_view text);
  static std::string format(int value);
};

/// Written in seconds.
struct Milliseconds {
  static constexpr std::string_view kPlaceholder = "SECONDS";
  static int parse(std::string_view text);
  static std::string format(int value);
};

struct Globs {
  static constexpr std::string_view kPlaceholder = "GLOBS";
  static std::vector<std::string> parse(std::string_view text);
  static std::string format(const std::vector<std::string>& value);
};

struct Count {
  static constexpr std::string_view kPlaceholder = "N";
  static std::uint64_t parse(std::string_view text);
  static std::string format(std::uint64_t value);
};

/// A number, or "auto".
struct Processes {
  static constexpr std::string_view kPlaceholder = "N";
  static std::optional<int> parse(std::string_view text);
  static std::string format(std::optional<int> value);
};

struct Launches {
  static constexpr std::string_view kPlaceholder = "LAUNCHES";
  static std::vector<LaunchChoice> parse(std::string_view text);
  static std::string format(const std::vector<LaunchChoice>& value);
};

struct Reference {
  static constexpr std::string_view kPlaceholder = "REFERENCE";
  static std::string parse(std::string_view text) { return std::string(text); }
  static std::string format(const std::string& value) { return value; }
};

}  // namespace clsan::config::values
