#include "config/options.h"

#include <algorithm>
#include <cstdlib>

#include "config/table.h"
#include "support/text.h"

namespace clsan::config {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";
// Other tools separate settings with these.
constexpr std::string_view kWrongSeparators = " \t\r\n,;";

bool is_one_of(std::string_view letters, char letter) { return letters.find(letter) != std::string_view::npos; }

bool starts_with_setting(std::string_view text) {
  return std::ranges::any_of(table(),
                             [text](const Option& option) { return text.starts_with(std::string(option.key) + '='); });
}

// Consumes the text up to the first unescaped delimiter, and returns it without escapes or surrounding blanks.
std::string take_word(std::string_view& text, std::string_view delimiters) {
  std::string word;
  std::size_t length = 0;
  for (; !text.empty() && !is_one_of(delimiters, text.front()); text.remove_prefix(1)) {
    const bool escaped = text.front() == '\\';
    if (escaped) text.remove_prefix(1);
    if (text.empty()) throw Error(R"(a backslash ends the text; write \\ for a real one)");
    if (!escaped && !word.empty() && is_one_of(kWrongSeparators, text.front()) && starts_with_setting(text.substr(1))) {
      throw Error("put ':' between settings, before " + quote(text.substr(1)));
    }
    const bool blank = !escaped && is_one_of(kBlanks, text.front());
    if (!blank || !word.empty()) word += text.front();
    if (!blank) length = word.size();
  }
  return word.substr(0, length);
}

bool take(std::string_view& text, char letter) {
  const bool found = text.starts_with(letter);
  if (found) text.remove_prefix(1);
  return found;
}

void take_setting(std::string_view& text, Options& options) {
  const std::string key = take_word(text, ":=");
  const bool has_value = take(text, '=');
  if (key.empty() && !has_value) return;
  const Option& option = find_option(key);
  if (has_value) {
    set(options, option, take_word(text, ":"));
  } else if (option.is_switch) {
    set(options, option, "true");
  } else {
    throw Error("option " + quote(option.key) + " needs a value, as in " + std::string(option.key) + '=' +
                std::string(option.placeholder));
  }
}

}  // namespace

Options parse(std::string_view text) {
  Options options;
  do {
    take_setting(text, options);
  } while (take(text, ':'));
  return options;
}

std::string serialize(const Options& options) {
  std::string text;
  for (const Option& option : table()) {
    const std::string value = option.write(options);
    if (value == option.write(Options{})) continue;
    if (!text.empty()) text += ':';
    text.append(option.key).append("=");
    for (const char letter : value) {
      if (letter == ':' || letter == '\\' || is_one_of(kWrongSeparators, letter)) text += '\\';
      text += letter;
    }
  }
  return text;
}

Options from_environment() {
  const char* text = std::getenv(kOptionsVariable);
  try {
    return parse(text != nullptr ? text : "");
  } catch (const Error& error) {
    throw Error(std::string(kOptionsVariable) + ": " + error.what());
  }
}

}  // namespace clsan::config
