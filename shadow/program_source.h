#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "compiler/client/analysis.h"
#include "report/finding.h"

namespace clsan::shadow {

/// The texts of one build, and the call that created its program. Reports need them after the program is gone.
class ProgramSource {
 public:
  ProgramSource(std::shared_ptr<compiler::Analysis> analysis, report::Stack created_at)
      : analysis_(std::move(analysis)), created_at_(created_at) {}

  [[nodiscard]] report::Stack created_at() const { return created_at_; }
  /// Safe from any thread. Empty if the position is in none of the texts.
  [[nodiscard]] report::Surroundings around(const compiler::Position& position) const;

 private:
  struct Text {
    const std::string* content;
    bool is_file;
  };

  void index_texts() const;

  std::shared_ptr<compiler::Analysis> analysis_;
  report::Stack created_at_;
  mutable std::once_flag indexed_;
  mutable std::map<std::uint64_t, Text> by_hash_;
};

}  // namespace clsan::shadow
