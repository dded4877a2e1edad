#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/check/command_line.h"
#include "cli/failure.h"
#include "cli/help/help.h"
#include "cli/help/man_page.h"
#include "config/table.h"
#include "support/text.h"

namespace clsan::cli {
namespace {

constexpr const char* kMarkdownFlag = "--help-markdown";
constexpr const char* kManFlag = "--help-man";
constexpr const char* kOptionsFlag = "--print-options";
constexpr const char* kEnvironmentFlag = "--print-environment";

struct Parts {
  std::vector<std::string> flags;
  std::vector<std::string> command;
  bool after_dashes = false;
};

// CLI11 would take a mistyped flag for the program, and the word after "--json=" for its value.
Parts split_at_program(std::span<const std::string> words, const CLI::App& app) {
  Parts parts;
  auto next = words.begin();
  while (next != words.end() && next->starts_with('-')) {
    const std::string& word = *next++;
    parts.after_dashes = word == "--";
    if (parts.after_dashes) break;
    const std::size_t equals = word.find('=');
    const std::string flag = word.substr(0, equals);
    const CLI::Option* known = app.get_option_no_throw(flag);
    if (known == nullptr) {
      const auto& option = config::find_option(flag.substr(std::min(flag.find_first_not_of('-'), flag.size())));
      throw Failure("unknown option " + quote(flag) + "; write --" + std::string(option.key));
    }
    if (known->get_items_expected_max() == 0) {
      if (word == flag + '=') throw Failure("option " + quote(flag) + " needs a value after '='");
      parts.flags.push_back(word);
    } else if (equals != std::string::npos) {
      parts.flags.insert(parts.flags.end(), {flag, word.substr(equals + 1)});
    } else if (next != words.end() && !next->starts_with("--")) {
      parts.flags.insert(parts.flags.end(), {flag, *next++});
    } else {
      throw Failure("option " + quote(flag) + " needs a value");
    }
  }
  parts.command.assign(next, words.end());
  return parts;
}

std::string flag_of(const config::Option& option) { return "--" + std::string(option.key); }

void declare_flags(CLI::App& app) {
  app.set_version_flag("--version", "clsan " CLSAN_VERSION);
  for (const char* flag : {kMarkdownFlag, kManFlag, kOptionsFlag, kEnvironmentFlag}) app.add_flag(flag);
  for (const config::Option& option : config::table()) {
    (option.is_switch ? app.add_flag(flag_of(option)) : app.add_option(flag_of(option)))->take_all();
  }
}

config::Options options_from(const CLI::App& app) {
  config::Options options = config::from_environment();
  for (const config::Option& option : config::table()) {
    for (const std::string& value : app[flag_of(option)]->results()) config::set(options, option, value);
  }
  return options;
}

/// Returns the text that a flag such as --help asks for.
std::optional<PrintText> parse(CLI::App& app, std::span<const std::string> words) {
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return PrintText{help_text()};
  } catch (const CLI::CallForVersion& version) {
    return PrintText{std::string(version.what()) + '\n'};
  } catch (const CLI::ParseError& error) {
    throw Failure(printable(error.what()));
  }
  return std::nullopt;
}

Request parse_report(std::span<const std::string> words, const config::Options& options, bool has_exitcode) {
  using Format = ReportLogs::Format;
  const std::map<std::string, Format> formats{
      {"text", Format::text}, {"sarif", Format::sarif}, {"junit", Format::junit}};
  ReportLogs request{.strict = options.strict, .error_exitcode = options.error_exitcode};
  std::string format = "text";
  CLI::App app;
  app.add_option("--format", format)->check(CLI::IsMember(formats));
  app.add_option("--source-root", request.source_root)->check(CLI::ExistingDirectory);
  app.add_option("--baseline", request.baselines)->allow_extra_args(false);
  app.add_option("--error-exitcode", request.error_exitcode)->check(CLI::Range(0, 255));
  app.add_flag("--strict", request.strict);
  app.add_option("LOG", request.logs);
  // CLI11 would take the first log for the value.
  if (std::ranges::count(words, "--baseline=") > 0) throw Failure("option '--baseline' needs a value after '='");
  if (auto text = parse(app, words)) return *text;
  if (request.logs.empty()) {
    throw Failure("no log to read; try 'clsan report run.jsonl', or 'clsan -- report' to run a program of that name");
  }
  if (std::ranges::count(request.logs, "-") > 0 && std::ranges::count(request.baselines, "-") > 0) {
    throw Failure("standard input cannot be both a log and the baseline");
  }
  // Writing a report succeeds whatever it holds, unless the command line itself asks for a verdict.
  if (!has_exitcode && app.count("--error-exitcode") == 0 && request.baselines.empty()) request.error_exitcode = 0;
  request.format = formats.at(format);
  return request;
}

Request parse_doctor(std::span<const std::string> words, config::Options options) {
  Diagnose request{std::move(options)};
  CLI::App app;
  app.add_option("PROGRAM", request.program);
  if (auto text = parse(app, words)) return *text;
  return request;
}

/// The options may stand before "replay", after it and after the folder.
Request parse_replay(std::vector<std::string> flags, std::span<const std::string> words) {
  ReplayCapture request;
  CLI::App app;
  declare_flags(app);
  app.add_option("--device", request.device);
  app.add_option("--write-c", request.c_file);
  std::vector<std::string> folders;
  for (Parts parts{.command = {words.begin(), words.end()}}; !parts.command.empty();) {
    if (!parts.after_dashes) parts = split_at_program(parts.command, app);
    std::ranges::move(std::exchange(parts.flags, {}), std::back_inserter(flags));
    if (parts.command.empty()) break;
    folders.push_back(parts.command.front());
    parts.command.erase(parts.command.begin());
  }
  if (auto text = parse(app, flags)) return *text;
  if (folders.size() != 1) {
    throw Failure(
        "name one capture, as in 'clsan replay captures/blur-launch1', or use 'clsan -- replay' to run a program of "
        "that name");
  }
  if (app.count("--write-c") != 0 && request.c_file.empty())
    throw Failure("option '--write-c' needs a value after '='");
  request.folder = folders.front();
  request.options = options_from(app);
  request.has_mode = app.count("--mode") != 0 || request.options.mode != config::Options{}.mode;
  return request;
}

}  // namespace

Request parse_command_line(std::span<const std::string> words) {
  CLI::App app;
  declare_flags(app);
  auto [flags, command, after_dashes] = split_at_program(words, app);
  if (auto text = parse(app, flags)) return *text;
  if (app.count(kMarkdownFlag) != 0) return PrintText{markdown_table()};
  if (app.count(kManFlag) != 0) return PrintText{man_page()};

  config::Options options = options_from(app);
  if (app.count(kOptionsFlag) != 0) return PrintText{config::serialize(options)};
  if (app.count(kEnvironmentFlag) != 0) return PrintEnvironment{std::move(options)};
  if (command.empty()) throw Failure("no program to run; try 'clsan ./app' or 'clsan --help'");
  if (!after_dashes) {
    const auto rest = std::span(command).subspan(1);
    if (command.front() == "check") return parse_check(rest, std::move(options));
    if (command.front() == "doctor") return parse_doctor(rest, std::move(options));
    if (command.front() == "replay") return parse_replay(flags, rest);
    if (command.front() == "report") return parse_report(rest, options, app.count("--error-exitcode") != 0);
  }
  return RunProgram{std::move(options), std::move(command)};
}

}  // namespace clsan::cli
