#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "compiler/client/analysis.h"
#include "report/finding.h"

namespace clsan::shadow {

/// The texts of one build, and the call that created its program. It does not own the texts, as thousands of released
/// kernels are remembered, each with its signature.
class ProgramSource {
 public:
  ProgramSource(const std::shared_ptr<compiler::Analysis>& analysis, report::Stack created_at)
      : analysis_(analysis), created_at_(created_at) {}

  [[nodiscard]] report::Stack created_at() const { return created_at_; }
  /// Safe from any thread. Empty if the position is in none of the texts, or they are gone.
  [[nodiscard]] report::Surroundings around(const compiler::Position& position) const;

 private:
  struct Text {
    const std::string* content;
    bool is_file;
  };

  void index_texts(compiler::Analysis& analysis) const;

  std::weak_ptr<compiler::Analysis> analysis_;
  report::Stack created_at_;
  mutable std::once_flag indexed_;
  mutable std::map<std::uint64_t, Text> by_hash_;
};

/// Keeps the texts of a released program until many others have followed, for the reports on its last launches.
void keep_texts_a_while(std::shared_ptr<compiler::Analysis> analysis);

}  // namespace clsan::shadow
