// A whole program. Its twin has a rewritten module for each of the original's, and then a unit of OpenCL C with the
// functions that those import.

#include <algorithm>
#include <sstream>

#include "compiler/spirv/front_end.h"
#include "compiler/spirv/function_rewriter.h"
#include "compiler/spirv/kernel_entry.h"
#include "device/abi/shadow.h"
#include "device/sources.h"

namespace clsan::compiler::spirv {
namespace {

// Outside deep mode, a kernel's table of its own memory is searched without a loop if it has no more entries.
constexpr std::size_t kMostUnrolled = 12;

struct RewrittenFunction {
  RewrittenFunction(TwinContext& context, Builder& builder, const Definition& definition)
      : editor(context, builder, definition) {
    rewrite_function(editor, provenance);
  }

  FunctionEditor editor;
  Provenance provenance{editor};
};

/// Those of a build's options that a link takes too.
std::string link_options(const std::string& options) {
  constexpr std::string_view kForLinks[] = {"-cl-denorms-are-zero",          "-cl-no-signed-zeros",
                                            "-cl-unsafe-math-optimizations", "-cl-finite-math-only",
                                            "-cl-fast-relaxed-math",         "-cl-no-subgroup-ifp"};
  std::string kept;
  std::istringstream words(options);
  for (std::string word; words >> word;) {
    if (std::ranges::count(kForLinks, word) > 0) kept += (kept.empty() ? "" : " ") + word;
  }
  return kept;
}

std::string runtime_for(const TwinContext& context, const FunctionSummary& all) {
  const TwinRequest& request = context.request;
  const Twin& twin = context.twin;
  const bool unrolls = !twin.is_deep && context.most_known <= kMostUnrolled;
  std::string text = "#define CLSAN_TABLE private\n";
  const std::pair<const char*, unsigned> macros[] = {
      {"CLSAN_DEEP", twin.is_deep},
      {"CLSAN_FOR_GPU", request.is_for_gpu},
      {"CLSAN_RESOLVES", all.resolves},
      {"CLSAN_UNROLLED_KNOWN", unrolls ? std::max<std::size_t>(context.most_known, 1) : 0},
      {"CLSAN_MOVES_BLOCKS", all.moves_blocks},
      {"CLSAN_SITE_BITS", abi::site_bits(twin.sites.size())},
      {"CLSAN_SUB_GROUPS", twin.has_sub_group_barriers},
      {"CLSAN_INLINES_SHORTCUTS", 0},
      {"CLSAN_MAY_TRUST_WARPS", 0},
      {"CLSAN_FINE_IN_BUFFERS", 1},
      {"CLSAN_FINE_IN_GROUP", 1},
      {"CLSAN_PASSED_POISONS", 1},
      {"CLSAN_FOLLOWS_EVENTS", 0},
  };
  for (const auto& [name, value] : macros) text += std::string("#define ") + name + " " + std::to_string(value) + "\n";
  // OpenCL C 1.2 is the one version that every driver takes, and not all of them declare these there.
  for (const char* query : {"get_sub_group_size", "get_max_sub_group_size", "get_sub_group_local_id"})
    text += std::string("uint __attribute__((overloadable)) ") + query + "(void);\n";
  text += device::twin_runtime(request.has_64_bit_atomics);
  text += device::source_of("bounds.cl");
  if (twin.is_deep) {
    for (const char* file : {"abi/bitmap.h", "abi/shadow.h", "abi/poison.h", "poison.cl", "uninit.cl", "races.cl",
                             "shortcuts.cl", "events.cl", "shadow.cl", "barriers.cl"}) {
      text += device::source_of(file);
    }
  }
  for (const char* file : {"pointers.cl", "abi/spirv.h", "spirv.cl"}) text += device::source_of(file);
  return text;
}

class ProgramRewriter {
 public:
  explicit ProgramRewriter(const TwinRequest& request) : program_(request.program), context_(request, program_) {
    for (const ParsedUnit& unit : program_.units) builders_.try_emplace(&unit, unit.module, unit.symbols);
  }

  Twin rewrite() && {
    Twin& twin = context_.twin;
    for (const Definition* each : context_.reached)
      functions_.try_emplace(each, context_, builders_.at(each->unit), *each);
    for (const EntryPoint* kernel : context_.kernels) {
      auto& [editor, provenance] = functions_.at(kernel->definition);
      twin.kernels.push_back(add_kernel_entry(*kernel, sum(program_.reach({kernel->definition})), editor, provenance));
    }
    const Request& original = context_.request.program;
    for (std::size_t index = 0; index < program_.units.size(); ++index)
      twin.units.push_back({write(assemble(program_.units[index])), original.units[index].options, true});

    const FunctionSummary all = sum(context_.reached);
    twin.has_sub_group_barriers = all.has_sub_group_barriers;
    twin.units.push_back({runtime_for(context_, all), "-w -cl-std=CL1.2"});
    twin.links = original.links;
    if (twin.links.empty()) twin.links.push_back({.options = link_options(original.units.at(0).options)});
    twin.links.back().unit_count = twin.units.size();
    return std::move(twin);
  }

 private:
  [[nodiscard]] FunctionSummary sum(const std::vector<const Definition*>& definitions) const {
    FunctionSummary all;
    for (const Definition* each : definitions) all.add(functions_.at(each).editor.summary);
    return all;
  }

  /// It leaves out the functions that no kernel reaches.
  Module assemble(const ParsedUnit& unit) {
    Builder& builder = builders_.at(&unit);
    std::vector<Function> kept;
    for (const Function& function : unit.module.functions) {
      const Definition* definition = program_.definition_of(unit, function.id());
      if (!definition) {
        kept.push_back(function);
      } else if (const auto found = functions_.find(definition); found != functions_.end()) {
        kept.push_back(function.is_defined() ? found->second.editor.finish()
                                             : import_of_twin(function, *definition, context_, builder));
      }
    }
    if (context_.request.must_inline_id_queries) {
      for (Function& function : kept)
        function.head.operands.at(0) &=
            ~Word{spv::FunctionControlDontInlineMask | spv::FunctionControlOptNoneINTELMask};
    }
    return std::move(builder).finish(std::move(kept));
  }

  Program program_;
  TwinContext context_;
  std::map<const ParsedUnit*, Builder> builders_;
  std::map<const Definition*, RewrittenFunction> functions_;
};

}  // namespace

Twin rewrite(const TwinRequest& request) try {
  return ProgramRewriter(request).rewrite();
} catch (const Unreadable& reason) {
  return {.failure = reason.what()};
}

}  // namespace clsan::compiler::spirv
