#include "cli/check/command_line.h"

#include "cli/failure.h"
#include "cli/help/help.h"
#include "support/text.h"

namespace clsan::cli {
namespace {

bool takes_value(std::string_view flag) { return flag == "-D" || flag == "-U" || flag == "-I"; }

bool is_build_option(std::string_view word) {
  return takes_value(word.substr(0, 2)) || word.starts_with("-cl-") || word == "-w" || word == "-Werror" ||
         word == "-g";
}

}  // namespace

Request parse_check(std::span<const std::string> words, config::Options options) {
  CheckSources request{std::move(options)};
  for (auto next = words.begin(); next != words.end();) {
    const std::string& word = *next++;
    if (word == "--") {
      request.files.insert(request.files.end(), next, words.end());
      break;
    }
    if (word == "-h" || word == "--help") return PrintText{help_text()};
    if (takes_value(word)) {
      if (next == words.end() || next->empty()) throw Failure("option " + quote(word) + " needs a value");
      request.build_options.push_back(word + *next++);
    } else if (is_build_option(word)) {
      request.build_options.push_back(word);
    } else if (word.starts_with('-')) {
      throw Failure("unknown option " + quote(word) +
                    "; 'check' takes -D, -U, -I and -cl-..., and clsan's own options go before it");
    } else {
      request.files.push_back(word);
    }
  }
  if (request.files.empty()) {
    throw Failure("no file to check; try 'clsan check kernel.cl', or 'clsan -- check' to run a program of that name");
  }
  return request;
}

}  // namespace clsan::cli
