// Makes a deep twin lean. Its cells say nothing of single bytes, so each must stand for bytes that are only ever used
// together. This pass finds the largest such granule for each buffer: one of floats keeps granules of 4 bytes in a
// kernel that also reads a buffer of chars. device/lean_deep.cl has the checks.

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
  std::uint32_t granule = abi::granule_of(access.size, access.alignment);
  const std::vector<bool>& used = access.shadow->used;
  for (std::size_t byte = 1; byte < used.size(); ++byte) {
    if (used[byte] != used[byte - 1]) granule = std::gcd(granule, byte);
  }
  return std::countr_zero(granule);
}

bool changes_scalar(const clang::Stmt& statement, const clang::ASTContext& ast) {
  const auto* cast = llvm::dyn_cast<clang::CastExpr>(&statement);
  if (!cast || !cast->getType()->isPointerType() || !cast->getSubExpr()->getType()->isPointerType()) return false;
  const clang::QualType to = cast->getType()->getPointeeType();
  return may_be_global(to) && scalar_in(to, ast) != scalar_in(cast->getSubExpr()->getType()->getPointeeType(), ast);
}

class LeanDeepPass final : public Pass {
 public:
  void begin(FunctionContext& function) override {
    for_each_node(function.declaration.getBody(), [&](const clang::Stmt* part) {
      summaries_[function.name].mixes_types |= changes_scalar(*part, function.ast);
    });
    if (!is_kernel(function.declaration)) return;
    for (const clang::ParmVarDecl* parameter : function.declaration.parameters()) {
      const clang::QualType pointee = parameter->getType()->getPointeeType();
      scalars_of_parameters_[function.name].push_back(pointee.isNull() ? "" : scalar_in(pointee, function.ast));
    }
  }

  std::optional<Code> guard(FunctionContext& function, GuardedAccess& access) override {
    if (access.site >= abi::CLSAN_LEAN_SITES) throw Unsupported("it has too many accesses for a lean twin");
    if (access.shadow) summaries_[function.name].note(scalar_in(access.element, function.ast), grain_of(access));
    return std::nullopt;
  }

  [[nodiscard]] Code kernel_prologue(const clang::FunctionDecl& kernel) const override {
    Code text = code::call("clsan_enter_lean", code::kContext) + ";\n";
    for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
      if (!parameter->getType()->isPointerType() || !parameter->getIdentifier()) continue;
      const Code bounds = code::bounds_of_parameter(*parameter);
      const Code grain = name_of_grain(kernel.getNameAsString(), parameter->getFunctionScopeIndex());
      text += bounds + " = " + code::call("clsan_with_grain", bounds, grain) + ";\n";
    }
    return text;
  }

  [[nodiscard]] Code kernel_epilogue() const override {
    return code::call("clsan_record_noted_deep", code::kContext) + ";\n";
  }

  void summarise(TwinKernelInfo& kernel, const std::set<std::string>& reached) override {
    const Summary all = summaries_.sum(reached);
    for (const std::string& own : scalars_of_parameters_[kernel.name]) {
      unsigned grain = abi::CLSAN_WORD_GRAIN;
      for (const auto& [scalar, finest] : all.grains) {
        if (all.mixes_types || own.empty() || own == scalar) grain = std::min(grain, finest);
      }
      kernel.grains.push_back(grain);
    }
  }

  [[nodiscard]] Code macros(const Twin& twin) const override {
    Code text;
    for (const TwinKernelInfo& kernel : twin.kernels) {
      for (const auto [index, grain] : llvm::enumerate(kernel.grains))
        text += code::define(name_of_grain(kernel.name, index), grain);
    }
    return text;
  }

 private:
  struct Summary {
    void note(const std::string& scalar, unsigned grain) {
      unsigned& finest = grains.try_emplace(scalar, grain).first->second;
      finest = std::min(finest, grain);
    }
    void add(const Summary& other) {
      for (const auto& [scalar, grain] : other.grains) note(scalar, grain);
      mixes_types |= other.mixes_types;
    }

    std::map<std::string, unsigned> grains;  ///< The finest, by the scalar type of the pointer.
    bool mixes_types = false;                ///< A pointer may lead to a buffer of another type.
  };

  static Code name_of_grain(const std::string& kernel, std::size_t parameter) {
    return "CLSAN_GRAIN_" + code::spell(parameter) + "_OF_" + kernel;
  }

  Summaries<Summary> summaries_;
  std::map<std::string, std::vector<std::string>> scalars_of_parameters_;  ///< By kernel.
};

}  // namespace

std::unique_ptr<Pass> make_lean_deep_pass(const PassInputs& /*inputs*/) { return std::make_unique<LeanDeepPass>(); }

}  // namespace clsan::compiler
