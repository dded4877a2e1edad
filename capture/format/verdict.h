#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clsan::capture {

/// The helper that runs captures. It lies beside clsan-compiler.
inline constexpr const char* kReplayTool = "clsan-replay";

/// A finding of deep mode, with the fields of its JSON record that a mismatch repeats.
struct Cause {
  std::string kind;
  std::string severity;
  std::string message;
  std::string hint;
  std::optional<std::string> file;
  std::optional<std::uint32_t> line;
  std::optional<std::uint32_t> column;
  std::string source_line;
  std::uint32_t length = 0;
};

/// What `clsan-replay compare` tells the layer.
struct Verdict {
  enum class Outcome : std::uint8_t { same, different, not_compared, no_reference };

  Outcome outcome = Outcome::same;
  std::string message;  ///< A finding's sentences, or a note's reason.
  std::vector<std::string> details;
  std::string hint;
  std::optional<std::uint32_t> arg_index;
  std::optional<std::int64_t> offset;
  std::optional<std::uint64_t> count;
  std::optional<Cause> cause;
};

std::string encode(const Verdict& verdict);
/// Throws Error.
Verdict decode_verdict(std::string_view text);

/// What a JSON log says of one process.
struct LogContents {
  std::vector<Cause> findings;
  std::vector<std::string> gaps;
};

/// It passes over lines that are no whole records.
LogContents read_log(std::string_view text);

}  // namespace clsan::capture
