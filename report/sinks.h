#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/options.h"
#include "report/leak_list.h"
#include "report/log.h"
#include "report/scopes.h"
#include "report/summary.h"

namespace clsan::report {

/// Where reports go: the text log and the JSON log. A record is written at once. Its text waits for the summary if it
/// is a leak's, or if the program has asked to show reports itself. Not thread-safe.
class Sinks {
 public:
  /// The number of a report in the Journal. Without one, its text is never held.
  using Number = std::optional<std::size_t>;

  /// A log that cannot be opened costs a note on standard error.
  void open(const config::Options& options);

  void write(const Finding& finding, const std::vector<Backtrace>& backtraces, Number number);
  void write(const Note& note, Number number);
  void write(const Scope& ended);
  /// It comes after all the text that has waited.
  void write(const Summary& summary);
  /// Only to a terminal.
  void write_progress(std::string_view text);

  void move_standard_error_to(int descriptor) { standard_error_->move_to(descriptor); }
  void hold_text();
  void drop_held_text(std::size_t number);

  void after_fork();

 private:
  /// Null if no such log is wanted, or it cannot be opened.
  std::shared_ptr<Output> open_file(const std::string& pattern, LogFormat format);
  [[nodiscard]] Colour colour() const;
  void write_json(const std::string& record);
  template <typename... Parts>
  void write_text(Number number, const Parts&... parts);

  std::shared_ptr<Output> standard_error_ = std::make_shared<Output>();
  std::vector<std::shared_ptr<Output>> files_;
  std::shared_ptr<Output> text_output_ = standard_error_;
  Log text_{standard_error_, standard_error_};
  std::optional<Log> json_;
  /// For the JSON log, until it is open. A program may use scopes before it uses OpenCL.
  std::optional<std::vector<std::string>> early_records_{std::in_place};
  std::optional<std::map<std::size_t, std::string>> held_;
  LeakList leaks_;
};

}  // namespace clsan::report
