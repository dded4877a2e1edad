#include "shadow/program_source.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "compiler/protocol/quotation.h"
#include "support/process_wide.h"
#include "support/text.h"

namespace clsan::shadow {
namespace {

constexpr std::size_t kLinesEachWay = 2;
/// Generated source may be one line of a megabyte, so only this many bytes each way are looked at.
constexpr std::size_t kReach = 1024;

/// The first and the last may be only parts of lines.
std::vector<std::string> split_lines(std::string_view part) {
  std::vector<std::string> lines(1);
  for (std::size_t at = 0; at < part.size(); ++at) {
    if (part.substr(at).starts_with("\r\n")) continue;
    if (part[at] == '\n' || part[at] == '\r') {
      lines.emplace_back();
    } else {
      lines.back() += part[at];
    }
  }
  return lines;
}

/// Beyond such a line is what the user knows as another file.
bool is_line_directive(std::string_view line) {
  const auto skip_blanks = [&] { line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size())); };
  skip_blanks();
  if (!line.starts_with('#')) return false;
  line.remove_prefix(1);
  skip_blanks();
  return line.starts_with("line") || (!line.empty() && std::isdigit(static_cast<unsigned char>(line[0])) != 0);
}

/// `lines` lead away from the place, and begin with the rest of its own line.
std::vector<std::string> neighbours(std::vector<std::string> lines, bool is_cut) {
  if (is_cut || lines.back().empty()) lines.pop_back();
  if (lines.empty()) return {};
  lines.erase(lines.begin());
  lines.resize(std::min(lines.size(), kLinesEachWay));
  lines.erase(std::ranges::find_if(lines, is_line_directive), lines.end());
  return lines;
}

struct ReleasedTexts {
  std::array<std::shared_ptr<compiler::Analysis>, 64> ring;
  std::size_t added = 0;
};

}  // namespace

void keep_texts_a_while(std::shared_ptr<compiler::Analysis> analysis) {
  ProcessWide<ReleasedTexts>::with(
      [&](ReleasedTexts& texts) { texts.ring.at(texts.added++ % texts.ring.size()).swap(analysis); });
}

void ProgramSource::index_texts(compiler::Analysis& analysis) const {
  const auto add = [&](const std::string& text, bool is_file) {
    by_hash_.try_emplace(compiler::hash_of_text(text), Text{&text, is_file});
  };
  for (const compiler::Unit& unit : analysis.request().units) {
    add(unit.source, false);
    for (const auto& [name, text] : unit.headers) add(text, false);
    for (const auto& [path, text] : unit.files) add(text, true);
  }
  if (const auto& facts = analysis.wait().facts) {
    for (const auto& [path, text] : facts->files) add(text, true);
  }
}

report::Surroundings ProgramSource::around(const compiler::Position& position) const {
  const auto analysis = analysis_.lock();
  if (!analysis) return {};
  std::call_once(indexed_, [&] { index_texts(*analysis); });
  const auto found = by_hash_.find(position.text_hash);
  if (found == by_hash_.end()) return {};
  const auto [content, is_file] = found->second;
  const std::string_view text = std::string_view{*content}.substr(0, content->find_last_not_of('\0') + 1);
  const std::size_t start = text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  if (position.offset < start || position.offset > text.size()) return {};

  const std::size_t first = position.offset - std::min(position.offset - start, kReach);
  std::vector<std::string> earlier = split_lines(text.substr(first, position.offset - first));
  std::ranges::reverse(earlier);
  report::Surroundings surroundings{
      .before = neighbours(std::move(earlier), first > start),
      .after = neighbours(split_lines(text.substr(position.offset, kReach)), position.offset + kReach < text.size()),
      .line_in_text = position.line_in_text};
  std::ranges::reverse(surroundings.before);
  if (!is_file) surroundings.text = {analysis, content};
  return surroundings;
}

}  // namespace clsan::shadow
