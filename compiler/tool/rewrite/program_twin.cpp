// A whole program: signatures, the start of each kernel, and build options.

#include "compiler/tool/rewrite/program_twin.h"

#include <clang/AST/Attr.h>
#include <llvm/ADT/StringExtras.h>

#include <bit>
#include <deque>

#include "compiler/tool/frontend/build_options.h"
#include "compiler/tool/rewrite/function_rewriter.h"
#include "compiler/tool/rewrite/mentions.h"
#include "device/sources.h"

namespace clsan::compiler {
namespace {

using clang::FunctionDecl;
using llvm::dyn_cast;

constexpr std::size_t kMostDeepSites = 0xFFFE;
// Each one doubles the time that PoCL takes to compile.
constexpr std::size_t kMostSkippableBarriersOnCpu = 6;

struct ParsedUnit {
  explicit ParsedUnit(const Unit& unit) : frontend(unit), tokens(frontend) {
    frontend.parse();
    if (!frontend.errors().empty()) throw Unsupported("Clang rejects it: " + frontend.errors().front().text);
  }

  Frontend frontend;
  TokenStream tokens;
};

/// What all the units of a program share.
struct Progress {
  const TwinRequest& request;
  const Survey& survey;
  GroupSize largest_group;
  std::set<std::string> wanted;  ///< The functions to keep; empty for all.
  Twin twin;
  std::map<std::string, Traits> traits;  ///< Of the functions of each name.
  std::uint32_t next_scope = Convergence::kFunctionScope + 1;
};

bool is_local(clang::QualType type) { return type.getAddressSpace() == clang::LangAS::opencl_local; }

class UnitRewriter {
 public:
  UnitRewriter(ParsedUnit& unit, Progress& program)
      : unit_{unit.frontend, unit.tokens, program.survey, program.twin, program.next_scope, program.request.is_for_gpu},
        program_(program) {
    if (unit_.twin.is_deep)
      unit_.uniformity.emplace(unit.frontend, program.survey, program.request.program.units.size() == 1);
  }

  void rewrite() {
    // Text is replaced from the inside out, so what may lie inside a body or a signature comes first.
    const Mentions mentions(unit_.frontend, unit_.tokens);
    restore_places_of_callees(mentions, unit_.tokens);
    rename_hiding_locals(mentions, unit_.tokens);
    for (const Mentions::Call& call : mentions.calls) complete_call(call);
    for (const FunctionDecl* prototype : mentions.block_scope_prototypes) {
      if (unit_.survey.defines(*prototype)) rewrite(*prototype);
    }
    for (const clang::Decl* declaration : unit_.frontend.context().getTranslationUnitDecl()->decls()) {
      const auto* function = dyn_cast<FunctionDecl>(declaration);
      if (!function || function->isImplicit() || !unit_.tokens.has(function->getLocation())) continue;
      if (unit_.survey.defines(*function)) rewrite(*function);
    }
  }

 private:
  struct Parentheses {
    std::size_t open;
    std::size_t close;
  };

  /// Makes a call fit its helper even if it is never evaluated. The others get their real bounds later.
  void complete_call(const Mentions::Call& call) {
    const FunctionDecl* callee = call.expression->getDirectCallee();
    if (!callee || !unit_.survey.defines(*callee)) return;
    add_hidden_arguments(unit_.tokens, *call.expression, call.is_in_body ? "clsan" : "0",
                         [](const clang::Expr*) { return "CLSAN_NULL"; });
  }

  [[nodiscard]] Parentheses parentheses(const FunctionDecl& function) const {
    const clang::FunctionTypeLoc type = function.getFunctionTypeLoc();
    if (!type) throw Unsupported("a function is declared through a typedef");
    return {unit_.tokens.index(type.getLParenLoc()), unit_.tokens.index(type.getRParenLoc())};
  }

  /// The function's parameters followed by the hidden ones of a kernel or of a helper, in parentheses.
  [[nodiscard]] std::string parameters(const FunctionDecl& function, bool as_kernel) const {
    const auto [open, close] = parentheses(function);
    std::string list = function.param_empty() ? "(" : "(" + unit_.tokens.text({open + 1, close - 1}) + ", ";
    list += as_kernel ? "global ulong* clsan_log, global uint* clsan_flag, ulong clsan_launch" : "clsan_Context* clsan";
    const bool is_deep = as_kernel && unit_.twin.is_deep;
    if (is_deep) list += ", global ulong* clsan_pool, local ulong* clsan_cells, ulong2 clsan_layout";
    for (const clang::ParmVarDecl* parameter : function.parameters()) {
      if (!carries_bounds(parameter->getType())) continue;
      const unsigned index = parameter->getFunctionScopeIndex();
      list +=
          as_kernel ? ", ulong4 clsan_extent_" + std::to_string(index) : ", clsan_Bounds " + bounds_of_parameter(index);
      if (is_deep)
        list +=
            ", ulong2 clsan_place_" + std::to_string(index) + ", global uint* clsan_bitmap_" + std::to_string(index);
    }
    return list + ")";
  }

  /// Makes the context and the bounds of the arguments. `locals` more entries are kept for local variables.
  [[nodiscard]] std::string kernel_start(const FunctionDecl& kernel, std::size_t locals) const {
    std::string code;
    std::vector<std::string> known(locals, "clsan_bounds(~0UL, 0, 0)");
    std::size_t known_global = 0;
    for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
      const clang::QualType type = parameter->getType();
      if (!carries_bounds(type)) continue;
      const std::string index = std::to_string(parameter->getFunctionScopeIndex());
      const std::string bounds = bounds_of_parameter(parameter->getFunctionScopeIndex());
      const bool is_pointer = type->isPointerType() && parameter->getIdentifier();
      const std::string address = is_pointer ? address_of(kernel.getASTContext(), name_in_twin(*parameter), type) : "0";
      code +=
          "clsan_Bounds " + bounds + " = clsan_argument(" + address + ", clsan_extent_" + index + ", " + index + ");\n";
      if (!is_pointer) continue;
      if (unit_.twin.is_deep)
        code += bounds + " = clsan_shadowed(" + bounds + ", clsan_place_" + index + ", clsan_bitmap_" + index + ");\n";
      known.insert(known.begin() + static_cast<std::ptrdiff_t>(known_global), bounds);
      if (!is_local(type->getPointeeType())) ++known_global;
    }
    code +=
        "clsan_Context clsan_context = {clsan_log, clsan_flag, clsan_launch, CLSAN_NULL, 0, 0, 0};\n"
        "clsan_Context* const clsan = &clsan_context;\n";
    if (const auto* required = kernel.getAttr<clang::ReqdWorkGroupSizeAttr>()) {
      const auto spare = [](unsigned size) { return std::to_string(~(std::bit_ceil(size) - 1)) + "U, "; };
      code += "clsan->spare_id_bits = (uint4)(" + spare(required->getXDim()) + spare(required->getYDim()) +
              spare(required->getZDim()) + "0U);\n";
    }
    code += "CLSAN_SEEM_TO_DIVERGE;\n";
    if (unit_.twin.is_deep) {
      code += "clsan_enter(clsan, clsan_pool, clsan_cells, clsan_layout, CLSAN_TRAITS_OF_" + kernel.getNameAsString() +
              ");\n";
    }
    if (known.empty()) return code;
    // The entries are the same for all work-items, so a group may share them.
    code += "#if CLSAN_RESOLVES\nCLSAN_TABLE clsan_Bounds clsan_known[" + std::to_string(known.size()) + "];\n";
    for (const auto& [index, bounds] : llvm::enumerate(known))
      code += "clsan_known[" + std::to_string(index) + "] = " + bounds + ";\n";
    return code + "clsan->known = clsan_known; clsan->known_global = " + std::to_string(known_global) +
           "; clsan->known_all = " + std::to_string(known.size()) + ";\n#endif\n";
  }

  /// Enters a kernel's local variables among its known memory, from the end, and returns their number.
  std::size_t enter_locals(const FunctionDecl& kernel, FunctionRewriter& rewriter) {
    std::size_t count = 0;
    for (const clang::Stmt* statement : kernel.getBody()->children()) {
      const auto* declarations = dyn_cast<clang::DeclStmt>(statement);
      if (!declarations) continue;
      std::string code;
      for (const clang::Decl* declaration : declarations->decls()) {
        const auto* variable = dyn_cast<clang::VarDecl>(declaration);
        if (!variable || !is_local(variable->getType())) continue;
        code += "clsan_known[clsan->known_all - " + std::to_string(++count) +
                "] = " + rewriter.bounds_of_variable(*variable) + ";\n";
      }
      const std::size_t end = unit_.tokens.index(declarations->getEndLoc());
      if (!code.empty()) unit_.tokens.replace({end, end}, ";\n#if CLSAN_RESOLVES\n" + code + "#endif\n");
    }
    return count;
  }

  /// Returns where the cells of its local variables end.
  std::vector<std::uint32_t> rewrite_body(const FunctionDecl& function, bool starts_kernel) {
    const auto* required = starts_kernel ? function.getAttr<clang::ReqdWorkGroupSizeAttr>() : nullptr;
    FunctionRewriter rewriter(
        unit_, function,
        required ? GroupSize{required->getXDim(), required->getYDim(), required->getZDim()} : program_.largest_group,
        starts_kernel);
    const std::size_t brace = unit_.tokens.index(function.getBody()->getBeginLoc());
    // These must open the block, unlike the loop hints that rewriting adds.
    const std::string pragmas = unit_.tokens.take_directives(brace + 1);
    std::string start = rewriter.rewrite();
    if (starts_kernel) start.insert(0, kernel_start(function, enter_locals(function, rewriter)));
    unit_.tokens.replace({brace, brace}, "{\n" + pragmas + start);
    if (starts_kernel && unit_.twin.is_deep) {
      const std::size_t end = unit_.tokens.index(function.getBody()->getEndLoc());
      unit_.tokens.replace({end, end}, "clsan_exit: clsan_leave(clsan); CLSAN_JOIN;\n}");
    }
    if (required) rewriter.traits.relies_on_group = rewriter.traits.checks_arrays = false;
    program_.traits[link_name(function)].add(rewriter.traits);
    return rewriter.local_variables;
  }

  /// A kernel that is also called becomes a helper, and a kernel that calls that.
  void split_kernel(const FunctionDecl& kernel) {
    const std::string helper = "clsan_body_of_" + kernel.getNameAsString();
    const std::string head = "void " + helper + parameters(kernel, false);
    if (!kernel.doesThisDeclarationHaveABody()) {
      const std::size_t close = parentheses(kernel).close;
      std::size_t end = close;
      while (unit_.tokens.spelling(end) != ";") ++end;
      return unit_.tokens.replace({end, end}, "; " + head + ";");
    }
    std::string passed;
    std::string bounds;
    for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
      passed += name_in_twin(*parameter) + ", ";
      if (carries_bounds(parameter->getType()))
        bounds += ", " + bounds_of_parameter(parameter->getFunctionScopeIndex());
    }
    unit_.tokens.replace(kernel.getBody(),
                         "{\n" + kernel_start(kernel, 0) + head + ";\n" + helper + "(" + passed + "clsan" + bounds +
                             (unit_.twin.is_deep ? ");\nclsan_leave(clsan); CLSAN_JOIN;\n}\n" : ");\n}\n") + head +
                             unit_.tokens.text(kernel.getBody()));
  }

  void require_sub_group_size(const FunctionDecl& kernel) {
    const auto& sizes = program_.request.sub_group_sizes;
    const auto size = sizes.find(kernel.getNameAsString());
    if (size == sizes.end() || kernel.getMostRecentDecl()->hasAttr<clang::OpenCLIntelReqdSubGroupSizeAttr>()) return;
    const std::size_t first = unit_.tokens.index(kernel.getBeginLoc());
    unit_.tokens.replace({first, first}, "__attribute__((intel_reqd_sub_group_size(" + std::to_string(size->second) +
                                             "))) " + std::string(unit_.tokens.spelling(first)));
  }

  void rewrite(const FunctionDecl& function) {
    const bool kernel = function.getMostRecentDecl()->hasAttr<clang::OpenCLKernelAttr>();
    const std::string name = link_name(function);
    const bool is_wanted = program_.wanted.empty() || program_.wanted.contains(name);
    const bool is_split = kernel && is_wanted && unit_.survey.called.contains(name);
    if (function.doesThisDeclarationHaveABody() && !is_wanted) {
      unit_.tokens.replace(function.getBody(), "{}");
    } else if (function.doesThisDeclarationHaveABody()) {
      auto local_variables = rewrite_body(function, kernel && !is_split);
      if (kernel) unit_.twin.kernels.push_back({.name = name, .local_variables = std::move(local_variables)});
    }
    if (is_split) split_kernel(function);
    if (kernel) require_sub_group_size(function);
    // Every function now writes to its context.
    for (const clang::Attr* attribute : function.attrs()) {
      if (!llvm::isa<clang::ConstAttr, clang::PureAttr>(attribute) || !unit_.tokens.has(attribute->getLocation()))
        continue;
      const std::size_t word = unit_.tokens.index(attribute->getLocation());
      unit_.tokens.replace({word, word}, "unused");
    }
    const auto [open, close] = parentheses(function);
    unit_.tokens.replace({open, close}, parameters(function, kernel));
  }

  Workpiece unit_;
  Progress& program_;
};

/// The options that still matter after preprocessing. The runtime needs OpenCL C 1.2, which builds all older source.
std::string twin_options(const std::string& options) {
  std::string kept = "-w";
  const std::vector<std::string> words = split_build_options(options);
  for (auto word = words.begin(); word != words.end(); ++word) {
    if ((*word == "-D" || *word == "-I" || *word == "-U" || *word == "-include") && word + 1 != words.end()) {
      ++word;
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

std::string define(const std::string& name, std::size_t value) {
  return "#define " + name + " " + std::to_string(value) + "\n";
}

/// Completes the facts about the kernels, and returns the code that goes before each unit.
std::string conclude(Progress& program) {
  Twin& twin = program.twin;
  const TwinRequest& request = program.request;
  std::string macros;
  for (TwinKernelInfo& kernel : twin.kernels) {
    Traits traits;
    for (const std::string& function : program.survey.reach(kernel.name)) traits.add(program.traits[function]);
    traits.describe(kernel);
    if (!twin.is_deep) continue;
    const bool can_vote = traits.is_foreseeable && (request.is_for_gpu || !traits.may_part ||
                                                    traits.skippable_barriers <= kMostSkippableBarriersOnCpu);
    kernel.lacks_votes = !can_vote;
    macros += "#define CLSAN_TRAITS_OF_" + kernel.name + " (0" + (kernel.shares ? " | CLSAN_SHARES" : "") +
              (request.wants_votes && traits.has_votes && can_vote ? " | CLSAN_VOTES" : "") +
              (traits.has_barriers ? " | CLSAN_COMPARES_BARRIER_HASHES)\n" : ")\n");
  }
  const bool resolves = llvm::any_of(program.traits, [](const auto& function) { return function.second.resolves; });
  const bool is_short =
      !request.only_kernel.empty() && llvm::all_of(twin.kernels, std::mem_fn(&TwinKernelInfo::is_short));
  macros += define("CLSAN_RESOLVES", resolves) + define("CLSAN_DEEP", twin.is_deep) +
            define("CLSAN_FOR_GPU", request.is_for_gpu) +
            define("CLSAN_RECORDS_IN_PLACE", is_short && request.is_for_gpu);
  const std::string runtime =
      device::twin_runtime(request.has_64_bit_atomics) + std::string(device::source_of("bounds.cl"));
  if (!twin.is_deep) return macros + runtime;
  if (twin.sites.size() > kMostDeepSites) throw Unsupported("it has more than 65,000 accesses");
  std::string deep;
  for (const char* file : {"abi/bitmap.h", "abi/shadow.h", "races.cl", "shadow.cl", "uninit.cl", "barriers.cl"})
    deep += device::source_of(file);
  return macros + define("CLSAN_SITE_BITS", std::bit_width(twin.sites.size())) +
         define("CLSAN_SUB_GROUPS", twin.has_sub_group_barriers) + runtime + deep;
}

Twin rewrite_program(const TwinRequest& request) {
  std::deque<ParsedUnit> units;
  std::vector<const Frontend*> frontends;
  for (const Unit& unit : request.program.units) frontends.push_back(&units.emplace_back(unit).frontend);
  const Survey survey(frontends);

  Progress program{.request = request,
                   .survey = survey,
                   .largest_group = request.largest_group,
                   .wanted = survey.reach(request.only_kernel),
                   .twin = {.is_deep = request.is_deep, .has_sub_group_barriers = survey.has_sub_group_barriers}};
  for (ParsedUnit& unit : units) UnitRewriter(unit, program).rewrite();
  const std::string start = conclude(program);
  for (std::size_t index = 0; index < units.size(); ++index) {
    program.twin.units.push_back(
        {start + units[index].tokens.whole(), twin_options(request.program.units[index].options)});
  }
  program.twin.links = request.program.links;
  return std::move(program.twin);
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
