#pragma once

#include <string>

#include "compiler/protocol/facts.h"
#include "compiler/tool/frontend/clang.h"

namespace clsan::compiler {

/// False if Clang made up its type to recover from an error.
bool is_understood(const clang::ParmVarDecl* parameter);

/// What a kernel parameter's declaration says. The facts about its use stay conservative.
ParameterFacts describe_parameter(const clang::ParmVarDecl& parameter);

/// As the user would write it, without qualifiers or address space at the top level.
std::string type_name(clang::QualType type, const clang::ASTContext& context);

}  // namespace clsan::compiler
