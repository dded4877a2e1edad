// A whole program. Each unit of its twin is some macros, then clsan's device code, and then the rewritten source.

#include "compiler/tool/rewrite/program_twin.h"

#include <deque>

#include "compiler/tool/frontend/build_options.h"
#include "compiler/tool/passes/table.h"
#include "compiler/tool/rewrite/unit_rewriter.h"

namespace clsan::compiler {
namespace {

struct ParsedUnit {
  explicit ParsedUnit(const Unit& unit) : frontend(unit), tokens(frontend) {
    frontend.parse();
    if (!frontend.errors().empty()) throw Unsupported("Clang rejects it: " + frontend.errors().front().text);
  }

  Frontend frontend;
  TokenStream tokens;
};

/// The options that still matter after preprocessing. The runtime needs OpenCL C 1.2, which builds all older source.
std::string twin_options(const std::string& options, const TwinRequest& request) {
  std::string kept = "-w";
  const std::vector<std::string> words = split_build_options(options);
  for (auto word = words.begin(); word != words.end(); ++word) {
    if ((*word == "-D" || *word == "-I" || *word == "-U" || *word == "-include") && word + 1 != words.end()) {
      ++word;
    } else if (*word == "-cl-opt-disable" && (request.asks_for(kNanPass) || request.is_deep())) {
      // Each choice in clsan's own code would stay a branch, and PoCL or NVIDIA would take minutes over those.
    } else if (*word == "-cl-std=CL1.0" || *word == "-cl-std=CL1.1") {
      kept += " -cl-std=CL1.2";
    } else if (const BuildOptions language = parse_build_options(*word); language.is_cxx) {
      kept += language.version == 300U ? " -cl-std=CL3.0" : " -cl-std=CL2.0";
    } else if (!llvm::is_contained({"-D", "-I", "-U", "-W", "-w"}, word->substr(0, 2)) &&
               *word != "-cl-kernel-arg-info") {
      kept += " " + *word;
    }
  }
  return kept;
}

/// Completes the facts about the kernels, and returns the macros that go before the device code.
Code conclude(const TwinRequest& request, const ModuleSummary& module, const Passes& passes,
              const Summaries<FunctionSummary>& summaries, Twin& twin) {
  for (TwinKernelInfo& kernel : twin.kernels) {
    const std::set<std::string> reached = module.calls.reach(kernel.name);
    summaries.sum(reached).describe(kernel);
    kernel.shares = module.needs_whole_group(kernel.name);
    for (const auto& pass : passes) pass->summarise(kernel, reached);
  }
  Code macros = code::define("CLSAN_RESOLVES", summaries.sum().resolves) + code::define("CLSAN_DEEP", twin.is_deep) +
                code::define("CLSAN_FOR_GPU", request.is_for_gpu);
  for (const auto& pass : passes) macros += pass->macros(twin);
  return macros;
}

Twin rewrite_program(const TwinRequest& request) {
  std::deque<ParsedUnit> units;
  std::vector<const clang::FunctionDecl*> definitions;
  for (const Unit& unit : request.program.units)
    llvm::append_range(definitions, units.emplace_back(unit).frontend.functions());
  const ModuleSummary module(definitions);
  const Passes passes = make_passes({request, module});

  Twin twin{.links = request.program.links,
            .is_deep = request.is_deep(),
            .has_sub_group_barriers = module.has_sub_group_barriers};
  std::set<std::string> wanted = module.calls.reach_of_all({request.kernels.begin(), request.kernels.end()});
  if (wanted.empty()) wanted = module.reached;
  std::erase_if(definitions, [&](const auto* function) { return !wanted.contains(link_name(*function)); });
  const BoundsProofs proofs(module, definitions, request.largest_group);
  Summaries<FunctionSummary> summaries;
  std::vector<KernelParameters> kernel_parameters;
  for (ParsedUnit& unit : units) {
    UnitContext context{request, module, proofs, passes, twin, unit.frontend, unit.tokens};
    kernel_parameters.push_back(rewrite_unit(context, wanted, summaries));
  }
  const Code start =
      conclude(request, module, passes, summaries, twin) + device_code(request) + std::string(kEndOfRuntime);
  for (std::size_t index = 0; index < units.size(); ++index) {
    add_table_parameters(units[index].tokens, kernel_parameters[index], twin);
    twin.units.push_back(
        {start + units[index].tokens.whole(), twin_options(request.program.units[index].options, request)});
  }
  return twin;
}

}  // namespace

Twin rewrite(const TwinRequest& request) {
  try {
    return rewrite_program(request);
  } catch (const Unsupported& reason) {
    return {.failure = reason.what()};
  }
}

}  // namespace clsan::compiler
