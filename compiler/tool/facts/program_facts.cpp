#include "compiler/tool/facts/program_facts.h"

#include <algorithm>

#include "compiler/protocol/common_facts.h"
#include "compiler/tool/analysis/divisions.h"
#include "compiler/tool/analysis/floats.h"
#include "compiler/tool/analysis/pointer_flow.h"
#include "compiler/tool/analysis/syntax.h"
#include "compiler/tool/facts/executable_ties.h"
#include "compiler/tool/facts/executor.h"
#include "compiler/tool/facts/forbidden_parameters.h"
#include "compiler/tool/facts/parameters.h"
#include "compiler/tool/facts/space_casts.h"
#include "compiler/tool/facts/uninitialised_variables.h"
#include "compiler/tool/frontend/frontend.h"
#include "compiler/tool/frontend/outside_macros.h"

namespace clsan::compiler {
namespace {

using clang::FunctionDecl;

constexpr std::size_t most_errors = 10;
constexpr std::size_t most_flaws = 256;

KernelFacts describe_kernel(const Frontend& frontend, const FunctionDecl& function) {
  KernelFacts kernel{function.getNameAsString(), frontend.position(function.getLocation())};
  for (const auto* parameter : function.parameters()) kernel.parameters.push_back(describe_parameter(*parameter));
  return kernel;
}

KernelFacts possible_facts(const Frontend& frontend, EffectCache& effects, const FunctionDecl& function) {
  KernelFacts possible{.parameters = std::vector<ParameterFacts>(function.getNumParams())};
  SymbolicExecutor(frontend, effects, possible, SymbolicExecutor::Finds::possible).execute_kernel(function);
  return possible;
}

/// `reached` has the link_name of each function that the kernel may run. `possible` is absent if nothing has needed
/// the kernel's possible_facts yet.
std::optional<std::vector<Divisor>> divisors_of(const Frontend& frontend, EffectCache& effects,
                                                const FunctionDecl& kernel, const std::set<std::string>& reached,
                                                std::optional<KernelFacts> possible) {
  const clang::ASTContext& context = frontend.context();
  bool divides = false;
  bool has_removable_test = false;
  for (const FunctionDecl* function : frontend.functions()) {
    if (!reached.contains(link_name(*function))) continue;
    for_each_evaluated(function->getBody(), [&](const clang::Stmt& node) {
      divides |= doubtful_divisor(node, context) != nullptr;
      has_removable_test |= assumes_finite_math(context) && !as_finiteness_test(node, context).operands.empty();
    });
  }
  if (has_removable_test) return std::nullopt;
  if (!divides) return std::vector<Divisor>{};
  if (!possible) possible = possible_facts(frontend, effects, kernel);
  return possible->lists_all_accesses ? std::move(possible->divisors) : std::nullopt;
}

void move_possible_accesses(KernelFacts& possible, KernelFacts& kernel) {
  if (!possible.lists_all_accesses) return;
  kernel.lists_possible_accesses = true;
  for (auto&& [parameter, found] : llvm::zip(kernel.parameters, possible.parameters)) {
    parameter.possible_accesses = std::move(found.accesses);
    parameter.misalignments = std::move(found.misalignments);
  }
}

void add_unit(const Unit& unit, Facts& facts, ExecutableTies& ties) {
  Frontend frontend(unit);
  auto observer = std::make_unique<OutsideMacros>(frontend);
  const OutsideMacros& tested = *observer;
  frontend.preprocessor().addPPCallbacks(std::move(observer));
  SpaceCasts casts(frontend);
  frontend.parse([&](const clang::Diagnostic& diagnostic) { return casts.claim(diagnostic); });
  tested.add_to(facts);
  llvm::append_range(facts.ignore_comments, frontend.ignore_comments());
  facts.files.insert(frontend.files().read_from_disk().begin(), frontend.files().read_from_disk().end());
  facts.missing.insert(facts.missing.end(), frontend.files().missing().begin(), frontend.files().missing().end());

  const std::vector<const FunctionDecl*> functions = frontend.functions();
  const PointerFlow flow(functions);
  const CallGraph calls(functions, CallGraph::Calls::that_run);
  ties.add(frontend);
  std::vector<Frontend::Error> errors = frontend.errors();
  std::set<std::string> unreliable;
  for (const FunctionDecl* function : functions) {
    if (casts.damaged(function)) unreliable.insert(link_name(*function));
    if (!is_kernel(*function)) continue;
    for (Flaw& flaw : forbidden_parameters(frontend, *function, errors)) {
      facts.flaws.push_back(std::move(flaw));
      unreliable.insert(link_name(*function));
    }
  }
  for (Flaw& flaw : casts.flaws(flow, calls)) facts.flaws.push_back(std::move(flaw));
  for (const Frontend::Error& error : errors) facts.errors.push_back(error.text);
  if (errors.empty() && unreliable.empty()) llvm::append_range(facts.flaws, uninitialised_variables(frontend));

  EffectCache effects;
  for (const FunctionDecl* function : functions) {
    if (!is_kernel(*function) || function->isInvalidDecl() || !llvm::all_of(function->parameters(), is_understood)) {
      continue;
    }
    KernelFacts& kernel = facts.kernels.emplace_back(describe_kernel(frontend, *function));
    if (!errors.empty()) continue;
    const auto reached = calls.reach(link_name(*function));
    if (std::ranges::any_of(reached, [&](const std::string& name) { return unreliable.contains(name); })) continue;
    for (const auto* parameter : function->parameters()) {
      flow.describe_use(*parameter, kernel.parameters[parameter->getFunctionScopeIndex()]);
    }
    SymbolicExecutor(frontend, effects, kernel).execute_kernel(*function);
    std::optional<KernelFacts> possible;
    if (!kernel.lists_all_accesses) {
      possible = possible_facts(frontend, effects, *function);
      move_possible_accesses(*possible, kernel);
    }
    if (kernel.is_provable()) kernel.divisors = divisors_of(frontend, effects, *function, reached, std::move(possible));
  }
}

}  // namespace

Facts find_facts(const Request& request) {
  Facts facts;
  ExecutableTies ties;
  for (const Unit& unit : request.units) add_unit(unit, facts, ties);
  for (KernelFacts& kernel : facts.kernels) ties.describe(kernel);
  if (!facts.errors.empty()) std::ranges::for_each(facts.kernels, forget_uses);
  facts.errors.resize(std::min(facts.errors.size(), most_errors));
  facts.flaws.resize(std::min(facts.flaws.size(), most_flaws));
  return facts;
}

}  // namespace clsan::compiler
