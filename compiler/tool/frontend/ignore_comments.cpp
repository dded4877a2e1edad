#include "compiler/tool/frontend/ignore_comments.h"

#include <llvm/ADT/StringExtras.h>

#include "compiler/tool/frontend/include_files.h"

namespace clsan::compiler {
namespace {

/// Empty if it is an ordinary comment. The list ends with its line, or where a reason begins.
std::vector<std::string> kinds_named_in(llvm::StringRef comment) {
  constexpr llvm::StringLiteral kTool = "clsan:";
  if (comment.starts_with("/*")) comment.consume_back("*/");
  const std::size_t start = comment.find_insensitive(kTool);
  if (start == llvm::StringRef::npos) return {};
  llvm::StringRef rest = comment.substr(start + kTool.size()).ltrim(" \t");
  if (!rest.consume_front_insensitive("ignore") || (!rest.empty() && llvm::isAlnum(rest.front()))) return {};

  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(rest.substr(0, std::min(rest.find_first_of("\r\n"), rest.find("--"))), words, " \t,.:;()[]\\");
  std::vector<std::string> kinds;
  for (const llvm::StringRef word : words) kinds.push_back(word.lower());
  if (kinds.empty()) kinds.emplace_back("*");
  return kinds;
}

bool is_first_on_line(llvm::StringRef before) {
  before.consume_front("\xEF\xBB\xBF");
  before = before.rtrim(" \t");
  return before.empty() || before.back() == '\n' || before.back() == '\r';
}

/// The text from its first code on. A reason often runs on into further comments.
llvm::StringRef without_leading_comments(llvm::StringRef text) {
  for (text = text.ltrim(); text.starts_with("//") || text.starts_with("/*"); text = text.ltrim()) {
    text = text.starts_with("//") ? text.substr(text.find_first_of("\r\n")) : text.substr(2).split("*/").second;
  }
  return text;
}

}  // namespace

bool IgnoreComments::HandleComment(clang::Preprocessor& reader, clang::SourceRange range) {
  const clang::SourceManager& sources = reader.getSourceManager();
  const auto [file, begin] = sources.getDecomposedLoc(range.getBegin());
  const unsigned end = sources.getFileOffset(range.getEnd());
  const llvm::StringRef text = sources.getBufferData(file);
  std::vector<std::string> kinds = kinds_named_in(text.slice(begin, end));
  if (kinds.empty()) return false;

  const auto next_code = static_cast<unsigned>(text.size() - without_leading_comments(text.substr(end)).size());
  const unsigned line = sources.getLineNumber(file, is_first_on_line(text.take_front(begin)) ? next_code : begin);
  llvm::append_range(kinds_[{file, line}], kinds);
  const clang::PresumedLoc presumed = sources.getPresumedLoc(range.getBegin());
  llvm::StringRef name = presumed.getFilename();
  name.consume_front(IncludeFiles::header_folder);
  all_.push_back({name.str(), presumed.getLine(), std::move(kinds)});
  return false;
}

std::vector<std::string> IgnoreComments::kinds_at(clang::FileID file, unsigned line) const {
  const auto found = kinds_.find({file, line});
  return found == kinds_.end() ? std::vector<std::string>{} : found->second;
}

}  // namespace clsan::compiler
