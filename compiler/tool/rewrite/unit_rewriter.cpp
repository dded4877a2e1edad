// Signatures, and the start and end of each kernel. A helper gets the context and the bounds of its pointers:
//
//   float get(global float* p, int i)      becomes      float get(global float* p, int i, clsan_Context*, clsan_Bounds)
//
// A kernel gets the hidden arguments of device/abi/arguments.h, and makes those two from them.

#include "compiler/tool/rewrite/unit_rewriter.h"

#include <bit>

#include "compiler/tool/rewrite/function_rewriter.h"
#include "compiler/tool/rewrite/mentions.h"
#include "device/abi/allocations.h"
#include "device/abi/arguments.h"

namespace clsan::compiler {
namespace {

using clang::FunctionDecl;
using llvm::dyn_cast;

class UnitRewriter {
 public:
  UnitRewriter(UnitContext& unit, const std::set<std::string>& wanted, Summaries<FunctionSummary>& summaries)
      : unit_(unit), wanted_(wanted), summaries_(summaries) {}

  KernelParameters rewrite() {
    // Text is replaced from the inside out, so what may lie inside a body or a signature comes first.
    const Mentions mentions(unit_.frontend, unit_.tokens);
    restore_places_of_callees(mentions, unit_.tokens);
    rename_hiding_locals(mentions, unit_.tokens);
    for (const Mentions::Call& call : mentions.calls) complete_call(call);
    for (const FunctionDecl* prototype : mentions.block_scope_prototypes) {
      if (unit_.module.calls.defines(*prototype)) rewrite(*prototype);
    }
    const auto declarations = unit_.frontend.context().getTranslationUnitDecl()->decls();
    for (const clang::Decl* declaration : declarations) {
      if (!declaration->isImplicit()) ++declarations_at_[declaration->getBeginLoc()];
    }
    for (const clang::Decl* declaration : declarations) {
      const auto* function = dyn_cast<FunctionDecl>(declaration);
      if (!function || function->isImplicit() || !unit_.tokens.has(function->getLocation())) continue;
      if (unit_.module.calls.defines(*function)) rewrite(*function);
    }
    return kernel_parameters_;
  }

 private:
  struct Parentheses {
    std::size_t open;
    std::size_t close;
  };

  /// Makes a call fit its helper even if it is never evaluated. The others get their real bounds later.
  void complete_call(const Mentions::Call& call) {
    const FunctionDecl* callee = call.expression->getDirectCallee();
    if (!callee || !unit_.module.calls.defines(*callee)) return;
    add_hidden_arguments(unit_.tokens, *call.expression, call.is_in_body ? code::kContext : "0",
                         [](const clang::Expr*) { return code::kNullBounds; });
  }

  [[nodiscard]] Parentheses parentheses(const FunctionDecl& function) const {
    const clang::FunctionTypeLoc type = function.getFunctionTypeLoc();
    if (!type) throw Unsupported("a function is declared through a typedef");
    return {unit_.tokens.index(type.getLParenLoc()), unit_.tokens.index(type.getRParenLoc())};
  }

  /// The function's parameters followed by the hidden ones of a kernel or of a helper, in parentheses.
  [[nodiscard]] Code parameters(const FunctionDecl& function, bool as_kernel) const {
    const auto [open, close] = parentheses(function);
    std::vector<Code> list;
    const auto add = [&](const auto& group, const Code& suffix) {
      for (const std::string_view declaration : group) list.push_back(Code(declaration) + suffix);
    };
    if (!function.param_empty()) list.push_back(unit_.tokens.text({open + 1, close - 1}));
    if (as_kernel) {
      add(abi::kLogArguments, "");
      if (unit_.twin.is_deep) add(abi::kShadowArguments, "");
    } else {
      list.emplace_back("clsan_Context* clsan");
    }
    for (const clang::ParmVarDecl* parameter : function.parameters()) {
      if (!carries_bounds(parameter->getType())) continue;
      if (as_kernel) {
        const Code index = code::spell(parameter->getFunctionScopeIndex());
        add(abi::kExtentArguments, index);
        if (unit_.twin.is_deep) add(abi::kParameterShadowArguments, index);
      } else {
        list.push_back("clsan_Bounds " + code::bounds_of_parameter(*parameter));
      }
    }
    return "(" + code::join(list, ", ") + ")";
  }

  /// Makes the context and the bounds of the arguments. `locals` more entries are kept for local variables.
  [[nodiscard]] Code kernel_start(const FunctionDecl& kernel, std::size_t locals) const {
    Code text;
    std::vector<Code> known(locals, "clsan_bounds(~0UL, 0, 0)");
    std::size_t known_global = 0;
    for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
      const clang::QualType type = parameter->getType();
      if (!carries_bounds(type)) continue;
      const Code index = code::spell(parameter->getFunctionScopeIndex());
      const Code bounds = code::bounds_of_parameter(*parameter);
      const bool is_pointer = type->isPointerType() && parameter->getIdentifier();
      const Code address =
          is_pointer ? code::address_of(name_in_twin(*parameter), type->getPointeeType(), kernel.getASTContext()) : "0";
      text += "clsan_Bounds " + bounds + " = " + code::call("clsan_argument", address, "clsan_extent_" + index, index) +
              ";\n";
      if (!is_pointer) continue;
      if (unit_.twin.is_deep)
        text += bounds + " = " + code::call("clsan_shadowed", bounds, "clsan_place_" + index, "clsan_bitmap_" + index) +
                ";\n";
      known.insert(known.begin() + static_cast<std::ptrdiff_t>(known_global), bounds);
      if (!is_in_local_memory(type->getPointeeType())) ++known_global;
    }
    text +=
        "clsan_Context clsan_context = {clsan_log, clsan_flag, clsan_launch, CLSAN_NULL, 0, 0, 0};\n"
        "clsan_Context* const clsan = &clsan_context;\n";
    if (const auto* required = kernel.getAttr<clang::ReqdWorkGroupSizeAttr>()) {
      const auto spare = [](unsigned size) { return std::to_string(~(std::bit_ceil(size) - 1)) + "U, "; };
      text += "clsan->spare_id_bits = (uint4)(" + spare(required->getXDim()) + spare(required->getYDim()) +
              spare(required->getZDim()) + "0U);\n";
    }
    text += "CLSAN_SEEM_TO_DIVERGE;\n";
    for (const auto& pass : unit_.passes) text += pass->kernel_prologue(kernel);
    text += "#if CLSAN_RESOLVES\nCLSAN_BEGIN_LOOK_UPS;\n";
    if (known.empty()) return text + "#endif\n";
    // The entries are the same for all work-items, so a group may share them.
    text += "CLSAN_TABLE clsan_Bounds clsan_known[" + std::to_string(known.size()) + "];\n";
    for (const auto& [index, bounds] : llvm::enumerate(known))
      text += "clsan_known[" + std::to_string(index) + "] = " + bounds + ";\n";
    return text + "clsan->known = clsan_known; clsan->known_global = " + std::to_string(known_global) +
           "; clsan->known_all = " + std::to_string(known.size()) + ";\n#endif\n";
  }

  /// Enters a kernel's local variables among its known memory, from the end, and returns their number.
  std::size_t enter_locals(const FunctionDecl& kernel, Provenance& provenance) {
    std::size_t count = 0;
    for (const clang::Stmt* statement : kernel.getBody()->children()) {
      const auto* declarations = dyn_cast<clang::DeclStmt>(statement);
      if (!declarations) continue;
      std::string text;
      for (const clang::Decl* declaration : declarations->decls()) {
        const auto* variable = dyn_cast<clang::VarDecl>(declaration);
        if (!variable || !is_in_local_memory(variable->getType())) continue;
        text += "clsan_known[clsan->known_all - " + std::to_string(++count) +
                "] = " + provenance.bounds_of_variable(*variable) + ";\n";
      }
      const std::size_t end = unit_.tokens.index(declarations->getEndLoc());
      if (!text.empty()) unit_.tokens.replace({end, end}, ";\n#if CLSAN_RESOLVES\n" + text + "#endif\n");
    }
    return count;
  }

  void rewrite_body(const FunctionDecl& declaration, bool starts_kernel) {
    FunctionContext function(unit_, declaration, starts_kernel);
    const std::size_t brace = unit_.tokens.index(declaration.getBody()->getBeginLoc());
    // These must open the block, unlike the loop hints that rewriting adds.
    const std::string pragmas = unit_.tokens.take_directives(brace + 1);
    rewrite_function(function);
    const Code start = starts_kernel ? kernel_start(declaration, enter_locals(declaration, function.provenance)) : "";
    unit_.tokens.replace({brace, brace}, "{\n" + pragmas + start + function.prologue);
    if (!function.epilogue.empty()) {
      const std::size_t end = unit_.tokens.index(declaration.getBody()->getEndLoc());
      unit_.tokens.replace({end, end}, code::kExit + (": " + function.epilogue) + "}");
    }
    summaries_[function.name].add(function.summary);
  }

  /// A prototype is left, unless the body has directives, which may bear on what follows.
  void drop_body(const FunctionDecl& function) {
    const TokenStream::Span body = unit_.tokens.span(function.getBody()->getSourceRange());
    const std::string directives = unit_.tokens.directives_in(body);
    unit_.tokens.replace(body, directives.empty() ? ";" : "{" + directives + "}");
  }

  /// A kernel that is also called becomes a helper, and a kernel that calls that.
  void split_kernel(const FunctionDecl& kernel) {
    const std::string helper = code::body_of_kernel(kernel);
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
      if (carries_bounds(parameter->getType())) bounds += ", " + code::bounds_of_parameter(*parameter);
    }
    unit_.tokens.replace(kernel.getBody(), "{\n" + kernel_start(kernel, 0) + head + ";\n" +
                                               code::call(helper, passed + code::kContext + bounds) + ";\n" +
                                               kernel_epilogue(unit_.passes) + "}\n" + head +
                                               unit_.tokens.text(kernel.getBody()));
  }

  /// The driver then compiles no spare copy of a helper that it has inlined, and inlines one that has a single call.
  /// PoCL takes twice as long for each level of calls that remains.
  void make_static(const FunctionDecl& helper) {
    const clang::SourceLocation start = helper.getBeginLoc();
    // Later declarations follow the first.
    if (!helper.isFirstDecl() || helper.isLocalExternDecl() || helper.getStorageClass() != clang::SC_None ||
        helper.getMostRecentDecl()->isWeak() || declarations_at_[start] > 1 || !unit_.tokens.has(start)) {
      return;
    }
    const std::size_t first = unit_.tokens.index(start);
    unit_.tokens.replace({first, first}, "static " + unit_.tokens.text({first, first}));
  }

  void require_sub_group_size(const FunctionDecl& kernel) {
    const auto& sizes = unit_.request.sub_group_sizes;
    const auto size = sizes.find(kernel.getNameAsString());
    if (size == sizes.end() || kernel.getMostRecentDecl()->hasAttr<clang::OpenCLIntelReqdSubGroupSizeAttr>()) return;
    const std::size_t first = unit_.tokens.index(kernel.getBeginLoc());
    unit_.tokens.replace({first, first}, "__attribute__((intel_reqd_sub_group_size(" + std::to_string(size->second) +
                                             "))) " + std::string(unit_.tokens.spelling(first)));
  }

  void rewrite(const FunctionDecl& function) {
    const bool kernel = is_kernel(*function.getMostRecentDecl());
    const std::string name = link_name(function);
    const bool is_wanted = wanted_.contains(name);
    const bool is_split = kernel && is_wanted && unit_.module.calls.is_called(name);
    if (function.doesThisDeclarationHaveABody() && !is_wanted) {
      drop_body(function);
    } else if (function.doesThisDeclarationHaveABody()) {
      rewrite_body(function, kernel && !is_split);
      if (kernel) unit_.twin.kernels.push_back({.name = name});
    }
    if (is_split) split_kernel(function);
    if (kernel) require_sub_group_size(function);
    if (!kernel && is_wanted && may_inline_early_ && unit_.module.calls.stays_in_its_unit(name)) make_static(function);
    // Every function now writes to its context.
    for (const clang::Attr* attribute : function.attrs()) {
      if (!llvm::isa<clang::ConstAttr, clang::PureAttr>(attribute) || !unit_.tokens.has(attribute->getLocation()))
        continue;
      const std::size_t word = unit_.tokens.index(attribute->getLocation());
      unit_.tokens.replace({word, word}, "unused");
    }
    const auto [open, close] = parentheses(function);
    unit_.tokens.replace({open, close}, parameters(function, kernel));
    if (kernel) kernel_parameters_.emplace(name, TokenStream::Span{open, close});
  }

  UnitContext& unit_;
  const std::set<std::string>& wanted_;
  Summaries<FunctionSummary>& summaries_;
  KernelParameters kernel_parameters_;
  /// PoCL 5 miscompiles some kernels with barriers whose helpers were inlined before its own passes ran.
  const bool may_inline_early_ = unit_.request.is_for_gpu || llvm::none_of(wanted_, [&](const std::string& function) {
                                   return unit_.module.needs_whole_group(function);
                                 });
  llvm::DenseMap<clang::SourceLocation, unsigned> declarations_at_;  ///< Those of `int f(), g();` start together.
};

}  // namespace

KernelParameters rewrite_unit(UnitContext& unit, const std::set<std::string>& wanted,
                              Summaries<FunctionSummary>& summaries) {
  return UnitRewriter(unit, wanted, summaries).rewrite();
}

void add_table_parameters(TokenStream& tokens, const KernelParameters& lists, const Twin& twin) {
  for (const TwinKernelInfo& kernel : twin.kernels) {
    if (!kernel.takes_allocations) continue;
    for (const auto& [name, list] : llvm::make_range(lists.equal_range(kernel.name))) {
      Code text = tokens.text(list);
      tokens.replace(list, text.insert(text.size() - 1, ", " + Code(abi::kAllocationsArgument)));
    }
  }
}

}  // namespace clsan::compiler
