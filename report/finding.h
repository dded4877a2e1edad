#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "report/scope.h"
#include "report/symbols/stack.h"

namespace clsan::report {

enum class Kind : std::uint8_t {
  oob_write,
  oob_read,
  readonly_write,
  writeonly_read,
  misaligned_access,
  device_fault,
  arg_size,
  arg_kind,
  arg_unset,
  arg_declaration,
  address_space_cast,
  element_size,
  data_type,
  launch_config,
  transfer_bounds,
  map_overflow,
  use_while_mapped,
  missing_flush,
  api_error,
  use_after_release,
  invalid_free,
  leak,
  missing_dependency,
  data_race,
  uninit_read,
  barrier_divergence,
  hang,
  divide_by_zero,
  finite_math,
  nan_origin,
  mismatch,
};

enum class Severity : std::uint8_t { error, warning };

struct LabelledStack {
  enum class Role : std::uint8_t {
    other,
    enqueue,  ///< Of a command that is at fault. Suppressions by library look at the first of these.
  };

  std::string label;  ///< Such as "buffer created at".
  Stack stack;
  Role role = Role::other;
};

/// Labels the stack as in "kernel enqueued at".
inline LabelledStack enqueue_of(const std::string& command, Stack stack) {
  return {command + (stack.recording().empty() ? " enqueued at" : " replayed at"), stack, LabelledStack::Role::enqueue};
}

/// The source around a place.
struct Surroundings {
  std::vector<std::string> before;  ///< A few lines, in their order, as is the next.
  std::vector<std::string> after;
  std::shared_ptr<const std::string> text;  ///< All of it, unless it is a file already.
  std::uint32_t line_in_text = 0;           ///< No #line changes this.
  std::string saved_file;                   ///< Where save-sources has put the text.
};

/// A place in a kernel's source.
struct Excerpt {
  std::optional<std::string> file;
  std::optional<std::uint32_t> line;
  std::optional<std::uint32_t> column;
  std::string source_line;
  std::uint32_t underlined = 0;
  std::optional<std::string> function;
  Surroundings surroundings;
};

/// The objects of one sort that one call created, and that the program still held at a normal exit.
struct Leaked {
  std::string sort;  ///< Such as "buffer".
  std::uint64_t bytes = 0;
};

struct Finding {
  Kind kind{};
  Severity severity = Severity::error;
  std::string message;               ///< What happened and where, in whole sentences.
  std::vector<std::string> details;  ///< Further evidence, one line each.
  std::string hint;                  ///< The likely cause and what to do.
  std::optional<std::string> kernel;
  std::optional<std::uint64_t> launch;
  /// Without `launch`: the first and the last of the kernel's launches that it may be about.
  std::optional<std::pair<std::uint64_t, std::uint64_t>> launch_range;
  bool needs_program = false;          ///< Its evidence lies outside the launch, so a replay cannot show it.
  std::optional<std::string> capture;  ///< The folder in which its launch is saved.
  std::optional<std::uint32_t> arg_index;
  std::optional<std::string> arg_name;
  std::optional<std::uint64_t> buffer_size;
  std::optional<std::int64_t> offset;
  std::optional<std::uint64_t> access_size;
  std::optional<std::uint64_t> count;
  std::optional<std::array<std::uint64_t, 3>> work_item;
  std::optional<std::string> file;
  std::optional<std::uint32_t> line;
  std::optional<std::uint32_t> column;
  std::optional<std::string> function;  ///< The kernel or helper function that holds that place.
  std::string source_line;              ///< The text at `line`, which reports quote.
  std::uint32_t underlined = 0;         ///< Bytes of it from `column`.
  std::optional<Excerpt> other;         ///< The second place involved, as in a race.
  std::optional<std::array<std::uint64_t, 3>> other_work_item;
  Surroundings surroundings;
  std::vector<std::string> ignored_kinds;  ///< By comments at either place. "*" stands for all.
  Stack program_created_at;                ///< Of the program that has those places.
  std::optional<Leaked> leaked;
  /// Empty stacks are left out of reports.
  std::vector<LabelledStack> stacks;
  /// Findings are repeats when they agree in kind, severity, kernel, argument, source position, the first
  /// stack and this, which sets apart faults that share all the rest, such as the two sides of a buffer.
  std::string variant;
  /// Only findings of one scope are repeats. A finding that comes after its command takes the command's scope.
  ScopeId scope_id = current_scope();
  std::optional<std::string> scope;  ///< Its label, which the reporter adds.
};

/// The finding's own place in the kernel's source.
inline Excerpt excerpt_of(const Finding& finding) {
  return {finding.file,       finding.line,     finding.column,      finding.source_line,
          finding.underlined, finding.function, finding.surroundings};
}

/// Something that went unchecked. It is no finding.
struct Note {
  std::string message;
  std::optional<std::string> kernel;
  std::optional<std::string> gap;  ///< Its id. Logs of older releases have none, and those of newer ones have others.
};

}  // namespace clsan::report
