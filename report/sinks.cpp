#include "report/sinks.h"

#include <utility>

#include "report/json.h"
#include "report/text.h"
#include "support/text.h"

namespace clsan::report {

void Sinks::open(const config::Options& options) {
  if (const auto file = open_file(options.log_file, LogFormat::text)) {
    text_ = Log{file, standard_error_};
    text_output_ = file;
  }
  if (const auto file = open_file(options.json, LogFormat::json)) json_.emplace(file, standard_error_);
  if (const auto early = std::exchange(early_records_, std::nullopt)) {
    for (const std::string& record : *early) write_json(record);
  }
}

template <typename... Parts>
void Sinks::write_text(Number number, const Parts&... parts) {
  if (number && held_ && text_output_ == standard_error_) {
    (*held_)[*number] += to_text(parts...);
  } else {
    text_.write(to_text(parts..., colour()));
  }
}

// Each record comes before its text, which goes to a pipe more often, where it can block.
void Sinks::write(const Finding& finding, const std::vector<Backtrace>& backtraces, Number number) {
  write_json(to_json(finding, backtraces));
  if (finding.leaked) return leaks_.add(finding, backtraces);
  // After these the program may never get to show anything.
  const bool is_urgent = finding.kind == Kind::hang || finding.kind == Kind::device_fault;
  write_text(is_urgent ? std::nullopt : number, finding, backtraces);
}

void Sinks::write(const Note& note, Number number) {
  write_json(to_json(note));
  write_text(number, note);
}

void Sinks::write(const Scope& ended) { write_json(to_json(ended)); }

void Sinks::write(const Summary& summary) {
  if (const auto held = std::exchange(held_, std::nullopt)) {
    for (const auto& [number, text] : *held) text_.write(text);
  }
  if (const std::string leaks = std::exchange(leaks_, {}).to_text(colour()); !leaks.empty()) text_.write(leaks);
  write_json(to_json(summary));
  write_text(std::nullopt, summary);
}

void Sinks::write_progress(std::string_view text) {
  if (standard_error_->is_terminal()) standard_error_->write("clsan: " + printable(text) + "\n");
}

void Sinks::hold_text() {
  if (!held_) held_.emplace();
}

void Sinks::drop_held_text(std::size_t number) {
  if (held_) held_->erase(number);
}

void Sinks::after_fork() {
  held_.reset();
  if (early_records_) early_records_->clear();
  standard_error_->after_fork();
  for (const auto& file : files_) file->after_fork();
}

std::shared_ptr<Output> Sinks::open_file(const std::string& pattern, LogFormat format) {
  if (pattern.empty()) return nullptr;
  try {
    return files_.emplace_back(std::make_shared<Output>(pattern));
  } catch (const std::system_error& cause) {
    Log{standard_error_, standard_error_}.write(note_without_log(format, cause));
    return nullptr;
  }
}

Colour Sinks::colour() const { return text_output_->is_terminal() ? terminal_colour() : Colour::off; }

void Sinks::write_json(const std::string& record) {
  constexpr std::size_t kMostEarlyRecords = 100'000;
  if (json_) json_->write(record);
  if (early_records_ && early_records_->size() < kMostEarlyRecords) early_records_->push_back(record);
}

}  // namespace clsan::report
