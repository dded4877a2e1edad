#pragma once

#include "compiler/protocol/facts.h"
#include "compiler/protocol/request.h"

namespace clsan::compiler {

Facts find_facts(const Request& request);

}  // namespace clsan::compiler
