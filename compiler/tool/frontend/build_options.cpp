#include "compiler/tool/frontend/build_options.h"

#include <cctype>
#include <map>
#include <set>
#include <utility>

#include "support/option_words.h"

namespace clsan::compiler {
namespace {

BuildOptions::Macro definition(const std::string& text) {
  const auto equals = text.find('=');
  if (equals == std::string::npos) return {text, "1"};
  return {text.substr(0, equals), text.substr(equals + 1)};
}

/// Takes the value of -cl-std, which Clang accepts in either case.
void set_language(BuildOptions& options, std::string name) {
  static const std::map<std::string, std::uint32_t> versions = {
      {"cl", 100},    {"cl1.0", 100}, {"cl1.1", 110}, {"cl1.2", 120},    {"cl2.0", 200},    {"cl3.0", 300},
      {"cl3.1", 300}, {"c++", 200},   {"clc++", 200}, {"clc++1.0", 200}, {"clc++2021", 300}};
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const auto found = versions.find(name);
  if (found == versions.end()) return;
  options.version = found->second;
  options.is_cxx = name.find("++") != std::string::npos;
}

}  // namespace

std::vector<std::string> split_build_options(std::string_view text) {
  std::vector<std::string> words;
  for (OptionWord& word : option_words(text)) words.push_back(std::move(word.text));
  return words;
}

BuildOptions parse_build_options(std::string_view text) {
  static const std::set<std::string> flags = {"-cl-fast-relaxed-math", "-cl-finite-math-only",
                                              "-cl-single-precision-constant"};
  BuildOptions options;
  const std::vector<std::string> words = split_build_options(text);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const auto operand = [&] { return word.size() > 2 || i + 1 == words.size() ? word.substr(2) : words[++i]; };
    if (word.starts_with("-D")) {
      options.macros.push_back(definition(operand()));
    } else if (word.starts_with("-U")) {
      options.macros.push_back({operand(), std::nullopt});
    } else if (word.starts_with("-I")) {
      options.include_folders.push_back(operand());
    } else if (word == "-include" && i + 1 < words.size()) {
      options.forced_includes.push_back(words[++i]);
    } else if (word.starts_with("-cl-std=")) {
      set_language(options, word.substr(word.find('=') + 1));
    } else if (flags.contains(word)) {
      options.language_flags.push_back(word);
    }
  }
  return options;
}

}  // namespace clsan::compiler
