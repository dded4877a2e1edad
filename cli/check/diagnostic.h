#pragma once

#include <string>

#include "compiler/protocol/facts.h"
#include "report/finding.h"

namespace clsan::cli {

report::Kind kind_of(const compiler::Flaw& flaw);

/// The flaw in the compilers' format that editors parse: an error, the line with a caret, and the hint as a note.
std::string diagnostic(const compiler::Flaw& flaw);

}  // namespace clsan::cli
