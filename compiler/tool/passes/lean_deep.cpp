// Makes a deep twin lean. Its cells say nothing of single bytes, so each must stand for bytes that are only ever used
// together. This pass finds the largest such granule for each buffer and local variable: one of floats keeps granules
// of 4 bytes in a kernel that also reads one of chars. device/lean_deep.cl has the checks.

#include <llvm/ADT/MapVector.h>

#include <bit>

#include "compiler/tool/analysis/synchronisation.h"
#include "compiler/tool/analysis/syntax.h"
#include "compiler/tool/analysis/unsupported.h"
#include "compiler/tool/passes/table.h"
#include "compiler/tool/rewrite/context.h"
#include "device/abi/shadow.h"

namespace clsan::compiler {
namespace {

/// Empty for a struct or a union, into whose members a pointer of any type may lead.
std::string scalar_in(clang::QualType element, const clang::ASTContext& ast) {
  clang::QualType type = ast.getBaseElementType(element).getCanonicalType();
  if (const auto* vector = type->getAs<clang::VectorType>()) type = vector->getElementType();
  const auto* scalar = type->getAs<clang::BuiltinType>();
  return scalar ? scalar->getName(ast.getPrintingPolicy()).str() : "";
}

unsigned grain_of(const GuardedAccess& access) {
  std::uint32_t granule = std::gcd(abi::granule_of(access.size, access.alignment), access.shadow->spoils_by);
  const std::vector<bool>& used = access.shadow->used;
  for (std::size_t byte = 1; byte < used.size(); ++byte) {
    if (used[byte] != used[byte - 1]) granule = std::gcd(granule, byte);
  }
  return std::countr_zero(granule);
}

/// The type that a cast gives to memory of another scalar type. Null for any other statement.
clang::QualType reinterpreted_as(const clang::Stmt& statement, const clang::ASTContext& ast) {
  const auto* cast = llvm::dyn_cast<clang::CastExpr>(&statement);
  if (!cast || !cast->getType()->isPointerType() || !cast->getSubExpr()->getType()->isPointerType()) return {};
  const clang::QualType to = cast->getType()->getPointeeType();
  return scalar_in(to, ast) != scalar_in(cast->getSubExpr()->getType()->getPointeeType(), ast) ? to : clang::QualType();
}

/// The accesses to one address space.
struct Grains {
  void note(const std::string& scalar, unsigned grain) {
    unsigned& least = finest.try_emplace(scalar, grain).first->second;
    least = std::min(least, grain);
  }
  void add(const Grains& other) {
    for (const auto& [scalar, grain] : other.finest) note(scalar, grain);
    mixes_types |= other.mixes_types;
  }
  [[nodiscard]] unsigned of_memory_of(const std::string& own) const {
    unsigned grain = abi::CLSAN_WORD_GRAIN;
    for (const auto& [scalar, least] : finest) {
      if (mixes_types || own.empty() || own == scalar) grain = std::min(grain, least);
    }
    return grain;
  }

  std::map<std::string, unsigned> finest;  ///< By the scalar type of the pointer.
  bool mixes_types = false;                ///< A pointer may lead to memory of another type.
};

class LeanDeepPass final : public Pass {
 public:
  void begin(FunctionContext& function) override {
    pairs_cells_ |= function.unit.module.needs_whole_group(function.name);
    for_each_node(function.declaration.getBody(), [&](const clang::Stmt* part) {
      const clang::QualType type = reinterpreted_as(*part, function.ast);
      summaries_[function.name].global.mixes_types |= may_be_global(type);
      summaries_[function.name].local.mixes_types |= may_be_local(type);
    });
    if (!is_kernel(function.declaration)) return;
    for (const clang::ParmVarDecl* parameter : function.declaration.parameters()) {
      const clang::QualType pointee = parameter->getType()->getPointeeType();
      parameters_[function.name].push_back(
          pointee.isNull() ? Memory{} : Memory{scalar_in(pointee, function.ast), is_in_local_memory(pointee)});
    }
  }

  std::optional<Code> guard(FunctionContext& function, GuardedAccess& access) override {
    if (access.site >= abi::CLSAN_LEAN_SITES) throw Unsupported("it has too many accesses for a lean twin");
    if (!access.shadow) return std::nullopt;
    const std::string scalar = scalar_in(access.element, function.ast);
    if (may_be_local(access.element)) summaries_[function.name].local.note(scalar, grain_of(access));
    if (!is_in_local_memory(access.element)) summaries_[function.name].global.note(scalar, grain_of(access));
    return std::nullopt;
  }

  void extend_bounds(FunctionContext& function, const clang::VarDecl& variable, Code& bounds) override {
    const clang::QualType type = variable.getType();
    if (!is_in_local_memory(type)) return;
    const auto entry =
        variables_.insert({&variable, {scalar_in(type, function.ast), true, size_of(type, function.ast)}});
    const std::size_t index = entry.first - variables_.begin();
    bounds = code::call("clsan_lean_variable", bounds, name_of_first_cell(index), name_of_variables_grain(index));
  }

  [[nodiscard]] Code kernel_prologue(const clang::FunctionDecl& kernel) const override {
    Code text = code::call("clsan_enter_lean", code::kContext) + ";\n";
    for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
      if (!parameter->getType()->isPointerType() || !parameter->getIdentifier()) continue;
      const Code bounds = code::bounds_of_parameter(*parameter);
      const Code grain = name_of_grain(kernel.getNameAsString(), parameter->getFunctionScopeIndex());
      const bool is_local = is_in_local_memory(parameter->getType()->getPointeeType());
      text += bounds + " = " + code::call("clsan_with_grain", bounds, grain, is_local) + ";\n";
    }
    return text;
  }

  [[nodiscard]] Code kernel_epilogue() const override {
    return code::call("clsan_record_noted_deep", code::kContext) + ";\n";
  }

  void summarise(TwinKernelInfo& kernel, const std::set<std::string>& reached) override {
    const Summary all = summaries_.sum(reached);
    LeanCells& cells = kernel.lean_cells.emplace();
    for (const Memory& parameter : parameters_[kernel.name])
      cells.grains.push_back((parameter.is_local ? all.local : all.global).of_memory_of(parameter.scalar));
    cells.are_paired = pairs_cells_;
    cells.of_variables = lay_out_variables().cells;
  }

  [[nodiscard]] Code macros(const Twin& twin) const override {
    Code text =
        lay_out_variables().macros +
        code::define("CLSAN_HAS_LOCAL_CELLS", llvm::any_of(twin.kernels, std::mem_fn(&TwinKernelInfo::shares))) +
        code::define("CLSAN_PAIRS_CELLS", pairs_cells_);
    for (const TwinKernelInfo& kernel : twin.kernels) {
      if (!kernel.lean_cells) continue;
      for (const auto [index, grain] : llvm::enumerate(kernel.lean_cells->grains))
        text += code::define(name_of_grain(kernel.name, index), grain);
    }
    return text;
  }

 private:
  struct Memory {
    std::string scalar;
    bool is_local = false;
    std::uint64_t size = 0;  ///< Of a variable.
  };

  struct Summary {
    void add(const Summary& other) {
      global.add(other.global);
      local.add(other.local);
    }

    Grains global;  ///< With constant memory.
    Grains local;
  };

  struct Layout {
    Code macros;
    std::uint32_t cells = 0;
  };

  /// A lean twin is made for one kernel, so all its local variables can lie side by side.
  [[nodiscard]] Layout lay_out_variables() const {
    const Grains local = summaries_.sum().local;
    Layout layout;
    for (const auto [index, entry] : llvm::enumerate(variables_)) {
      const unsigned grain = local.of_memory_of(entry.second.scalar);
      layout.macros +=
          code::define(name_of_first_cell(index), layout.cells) + code::define(name_of_variables_grain(index), grain);
      layout.cells += llvm::alignTo(entry.second.size, abi::kWordBytes) >> grain;
    }
    return layout;
  }

  static Code name_of_grain(const std::string& kernel, std::size_t parameter) {
    return "CLSAN_GRAIN_" + code::spell(parameter) + "_OF_" + kernel;
  }
  static Code name_of_variables_grain(std::size_t index) { return "CLSAN_GRAIN_OF_VARIABLE_" + code::spell(index); }
  static Code name_of_first_cell(std::size_t index) { return "CLSAN_CELLS_BEFORE_VARIABLE_" + code::spell(index); }

  Summaries<Summary> summaries_;
  bool pairs_cells_ = false;
  std::map<std::string, std::vector<Memory>> parameters_;  ///< By kernel.
  llvm::MapVector<const clang::VarDecl*, Memory> variables_;
};

}  // namespace

std::unique_ptr<Pass> make_lean_deep_pass(const PassInputs& /*inputs*/) { return std::make_unique<LeanDeepPass>(); }

}  // namespace clsan::compiler
