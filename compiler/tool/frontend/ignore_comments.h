#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "compiler/protocol/facts.h"
#include "compiler/tool/frontend/clang.h"

namespace clsan::compiler {

/// Gathers the comments that say `clsan: ignore`. One covers its own line, or the next if it stands alone.
class IgnoreComments : public clang::CommentHandler {
 public:
  bool HandleComment(clang::Preprocessor& reader, clang::SourceRange range) override;

  [[nodiscard]] const std::vector<IgnoreComment>& all() const { return all_; }
  /// The line is counted in the file, whatever #line says.
  [[nodiscard]] std::vector<std::string> kinds_at(clang::FileID file, unsigned line) const;

 private:
  std::vector<IgnoreComment> all_;
  std::map<std::pair<clang::FileID, unsigned>, std::vector<std::string>> kinds_;
};

}  // namespace clsan::compiler
