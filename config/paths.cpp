#include "config/paths.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "config/options.h"
#include "config/session.h"
#include "support/text.h"

namespace clsan::config {
namespace {

struct Piece {
  enum class Kind : std::uint8_t { literal, pid, host, variable };
  Kind kind;
  std::string text;
};

std::vector<Piece> split(std::string_view pattern) {
  std::vector<Piece> pieces;
  while (!pattern.empty()) {
    std::size_t length = 2;
    if (pattern.front() != '%') {
      length = std::min(pattern.find('%'), pattern.size());
      pieces.push_back({Piece::Kind::literal, std::string(pattern.substr(0, length))});
    } else if (pattern.starts_with("%%")) {
      pieces.push_back({Piece::Kind::literal, "%"});
    } else if (pattern.starts_with("%p")) {
      pieces.push_back({Piece::Kind::pid});
    } else if (pattern.starts_with("%h")) {
      pieces.push_back({Piece::Kind::host});
    } else if (pattern.starts_with("%q")) {
      const std::size_t close = pattern.find('}');
      if (!pattern.starts_with("%q{") || close == std::string_view::npos || close == 3) {
        throw Error("%q needs the name of a variable in braces, as in %q{RANK}");
      }
      length = close + 1;
      pieces.push_back({Piece::Kind::variable, std::string(pattern.substr(3, close - 3))});
    } else {
      throw Error(quote(pattern.substr(0, 2)) + " is not one of %p, %h, %q{VAR} and %%");
    }
    pattern.remove_prefix(length);
  }
  return pieces;
}

std::string host_name() {
  utsname system{};
  ::uname(&system);
  return system.nodename;
}

}  // namespace

std::string expand_path(std::string_view pattern) {
  std::string path;
  for (const Piece& piece : split(pattern)) {
    switch (piece.kind) {
      case Piece::Kind::literal:
        path += piece.text;
        break;
      case Piece::Kind::pid:
        path += std::to_string(::getpid());
        break;
      case Piece::Kind::host:
        path += host_name();
        break;
      case Piece::Kind::variable:
        const char* value = std::getenv(piece.text.c_str());
        // mpirun lists OpenCL devices itself, and has none of the variables that it gives the ranks.
        if (value == nullptr && under_command()) value = "unset";
        if (value == nullptr) {
          throw Error("the path " + quote(pattern) + " needs the variable " + quote(piece.text) + ", which is not set");
        }
        path += value;
        break;
    }
  }
  return path;
}

bool is_per_process(std::string_view pattern) {
  return std::ranges::any_of(split(pattern), [](const Piece& piece) { return piece.kind == Piece::Kind::pid; });
}

bool can_expand(std::string_view pattern) {
  return std::ranges::all_of(split(pattern), [](const Piece& piece) {
    return piece.kind != Piece::Kind::variable || std::getenv(piece.text.c_str()) != nullptr;
  });
}

void check_pattern(std::string_view pattern) { split(pattern); }

std::string literal_pattern(std::string_view path) {
  std::string pattern;
  for (const char letter : path) pattern.append(letter == '%' ? 2 : 1, letter);
  return pattern;
}

std::string anchored(const std::string& pattern) {
  if (pattern.empty()) return pattern;
  const bool may_be_absolute = can_expand(pattern) ? expand_path(pattern).starts_with('/')
                                                   : pattern.starts_with('/') || pattern.starts_with("%q");
  return may_be_absolute ? pattern : literal_pattern((std::filesystem::current_path() / "").string()) + pattern;
}

}  // namespace clsan::config
