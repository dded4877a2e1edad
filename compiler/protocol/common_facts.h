#pragma once

#include <optional>

#include "compiler/protocol/facts.h"

/// A kernel object serves all the devices of its program, and their builds may differ in options and macros.
namespace clsan::compiler {

bool are_same(const KernelFacts& one, const KernelFacts& other);

/// What holds of the kernel in both builds: everything if they are the same, and otherwise the declarations of its
/// parameters. Nothing if those differ too.
std::optional<KernelFacts> common_facts(KernelFacts one, KernelFacts other);

/// Leaves only what the parameters' declarations tell.
void forget_uses(KernelFacts& kernel);

}  // namespace clsan::compiler
