#pragma once

#include "config/text.h"

namespace clsan::report {

using config::printable;

}  // namespace clsan::report
