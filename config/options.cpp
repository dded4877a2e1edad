#include "config/options.h"

#include <cstdlib>
#include <vector>

#include "config/table.h"
#include "config/text.h"

namespace clsan::config {
namespace {

std::vector<std::string> split_settings(std::string_view text) {
  std::vector<std::string> settings(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ':') {
      settings.emplace_back();
      continue;
    }
    if (text[i] == '\\' && ++i == text.size()) throw Error(R"(a backslash ends the text; write \\ for a real one)");
    settings.back() += text[i];
  }
  return settings;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) + 1 - first);
}

void apply_setting(Options& options, std::string_view setting) {
  const std::size_t equals = setting.find('=');
  const Option& option = find_option(trim(setting.substr(0, equals)));
  if (equals != std::string_view::npos) {
    set(options, option, setting.substr(equals + 1));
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
  for (const std::string& setting : split_settings(text)) {
    if (!trim(setting).empty()) apply_setting(options, setting);
  }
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
      if (letter == ':' || letter == '\\') text += '\\';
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
