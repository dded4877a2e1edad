#include "cli/help/manual.h"

#include "cli/help/help.h"
#include "config/table.h"

namespace clsan::cli::manual {
namespace {

std::vector<Entry> commands() {
  return {
      {"check", "Look for faults in kernel source files. It needs no device."},
      {"report", "Merge JSON logs into one report on standard output. A LOG of - is standard input."},
      {"replay", "Run a launch that --capture has saved, by itself."},
      {"doctor", "Show the loader that the program would get, the devices, and the modes that work on each."},
  };
}

std::vector<Entry> options() {
  std::vector<Entry> entries;
  for (const config::Option& option : config::table()) {
    const std::string preset = option.write({});
    entries.push_back({usage(option), std::string(option.help) + (preset.empty() ? "" : " Default: " + preset + '.')});
  }
  entries.push_back({"-h, --help", "Print a summary of the commands and options."});
  entries.push_back({"--version", "Print the version."});
  return entries;
}

std::vector<Entry> report_options() {
  return {
      {"--format=FORMAT", "Write text, sarif or junit. Default: text."},
      {"--source-root=DIR",
       "Look for the kernels' .cl files under this folder, and give paths from it. Default: the current folder for "
       "sarif and junit, none for text."},
      {"--baseline=LOG", "Leave out the findings that this earlier log has too. It may be given several times."},
      {"--error-exitcode=N", "The exit status if the report holds an error. Default: 0, or 66 with a baseline."},
      {"--strict", "Count warnings, kernels with no twin, and logs in which nothing was checked, as failures."},
  };
}

std::vector<Entry> replay_options() {
  return {
      {"--device=NAME",
       "Use the device with this in its name or its platform's. Default: the one most like the captured one."},
      {"--write-c=FILE", "Instead of replaying, write a C program that makes the launch without clsan."},
  };
}

}  // namespace

std::vector<Section> sections() {
  return {{"Commands", commands()},
          {"Options", options()},
          {"Report options", report_options()},
          {"Replay options", replay_options()}};
}

}  // namespace clsan::cli::manual
