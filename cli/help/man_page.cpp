#include "cli/help/man_page.h"

#include <cctype>

#include "cli/help/manual.h"

namespace clsan::cli {
namespace {

manual::Section exit_statuses() {
  return {"Exit status",
          {{"66, or --error-exitcode",
            "The program returned 0, and it or a child process had an error. A log that cannot be opened does not "
            "change this."},
           {"1", "'clsan check' found an error, or 'clsan doctor' a problem."},
           {"2",
            "An option or an input file is bad, a log is the program or the other log, or a part of clsan is missing."},
           {"126, 127", "The program cannot be executed, or was not found."},
           {"any other", "The program's own."}}};
}

manual::Section examples() {
  return {"Examples",
          {{"clsan ./app --its-flags", "Check one program."},
           {"clsan --json=run.jsonl -- ctest -j8", "Check a test suite."},
           {"clsan report --format=sarif run.jsonl > clsan.sarif", "Convert its log for a CI service."}}};
}

/// Plain roff would typeset hyphens and quotes as characters that a shell does not take.
std::string line(std::string_view text) {
  std::string roff = "\\&";
  for (const char letter : text) {
    switch (letter) {
      case '\\':
        roff += "\\e";
        break;
      case '-':
        roff += "\\-";
        break;
      case '\'':
        roff += "\\(aq";
        break;
      case '~':
        roff += "\\(ti";
        break;
      default:
        roff += letter;
    }
  }
  return roff + '\n';
}

std::string section(const manual::Section& content) {
  std::string roff = ".SH ";
  for (const unsigned char letter : content.title) roff += static_cast<char>(std::toupper(letter));
  roff += '\n';
  for (const auto& [term, text] : content.entries) roff += ".TP\n.B " + line(term) + line(text);
  return roff;
}

}  // namespace

std::string man_page() {
  std::string roff = ".TH CLSAN 1 \"\" \"clsan " CLSAN_VERSION "\"\n.nh\n.ad l\n";
  roff += ".SH NAME\nclsan \\- sanitizer for OpenCL programs\n.SH SYNOPSIS\n";
  for (const std::string_view usage : manual::kUsages) roff += ".B clsan\n" + line(usage) + ".br\n";
  roff += ".SH DESCRIPTION\n" + line(manual::kPurpose) + ".PP\n" + line(manual::kSettings);
  for (const manual::Section& content : manual::sections()) roff += section(content);
  roff += section(exit_statuses()) + section(examples());
  return roff + ".SH SEE ALSO\nThe manual is in share/doc/clsan under the prefix where clsan is installed.\n";
}

}  // namespace clsan::cli
