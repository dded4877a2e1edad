#pragma once

#include <string>

#include "report/symbols/stack.h"

/// A binary that a framework cached in a bare run has no source, and so gets no twin.
///
/// Such a cache has to be keyed on the driver's version. If clsan adds a mark to that, the framework builds from source
/// once more, and keeps those binaries beside the others. The mark changes whenever clsan's cache has been emptied, as
/// their source is then lost too.
namespace clsan::programs {

/// What to append to CL_DRIVER_VERSION for the current call. It is empty for a program that is not known to need it.
std::string driver_mark();

/// What the user can do about a binary without source, which this call has made into a program.
std::string cure_for_unknown_binary(report::Stack created_at);

}  // namespace clsan::programs
