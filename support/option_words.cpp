#include "support/option_words.h"

#include <cctype>
#include <utility>

namespace clsan {

std::vector<OptionWord> option_words(std::string_view options) {
  options = options.substr(0, options.find('\0'));
  std::vector<OptionWord> words;
  std::string word;
  std::size_t start = 0;
  const auto end_word = [&](std::size_t end) {
    if (!word.empty()) words.push_back({std::exchange(word, {}), options.substr(start, end - start)});
    start = end + 1;
  };
  char open_quote = 0;
  for (std::size_t i = 0; i < options.size(); ++i) {
    const char c = options[i];
    const char next = i + 1 < options.size() ? options[i + 1] : '\0';
    // In -DX='a' the quotes belong to a character constant.
    const bool opens_group = c == '"' || (c == '\'' && (word.empty() || word == "-I" || word == "-D"));
    if (c == '\\' && (next == '"' || next == ' ')) {
      word += options[++i];
    } else if (open_quote != 0) {
      if (c == open_quote) {
        open_quote = 0;
      } else {
        word += c;
      }
    } else if (opens_group) {
      open_quote = c;
    } else if (std::isspace(static_cast<unsigned char>(c)) == 0) {
      word += c;
    } else {
      end_word(i);
    }
  }
  end_word(options.size());
  return words;
}

}  // namespace clsan
