#pragma once

#include "compiler/facts.h"
#include "compiler/request.h"

namespace clsan::compiler {

Facts find_facts(const Request& request);

}  // namespace clsan::compiler
