#pragma once

#include <string>

#include "compiler/protocol/facts.h"

namespace clsan::cli {

/// The flaw in the compilers' format that editors parse: an error, the line with a caret, and the hint as a note.
std::string diagnostic(const compiler::Flaw& flaw);

}  // namespace clsan::cli
