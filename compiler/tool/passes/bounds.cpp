// Checks that each access lies in the memory that its pointer came from, is aligned, and is allowed by the buffer's
// flags. A bad access is left out, so that the device survives it. In effect
//
//   out[i] = x;        becomes        if (clsan_check(clsan, site, WRITE, bounds_of_out, &out[i], 4, 1)) out[i] = x;
//
// device/bounds.cl has the checks.

#include "compiler/tool/analysis/counted_loop.h"
#include "compiler/tool/passes/compact.h"
#include "compiler/tool/passes/lean.h"
#include "compiler/tool/passes/table.h"
#include "compiler/tool/rewrite/built_ins.h"

namespace clsan::compiler {
namespace {

// A read through a sampler is undefined outside the image only if it has no addressing mode. Layers are clamped.
void check_pixel(FunctionContext& function, BuiltinCall call, bool writes) {
  const clang::QualType type = call.expression.getArg(0)->getType();
  const std::string spelling = type.getCanonicalType().getAsString();
  const llvm::StringRef sort = spelling;
  const bool is_sampled = call.expression.getArg(1)->getType()->isSamplerT();
  const Code& image = call.bounds[0];
  const Code& sampler = call.bounds[1];
  if (sort.contains("msaa") || (is_sampled && sampler == code::kNullBounds)) return;
  std::size_t dimensions = sort.contains("image1d") ? 1 : 2;
  if (sort.contains("image3d") || (sort.contains("array") && writes)) ++dimensions;

  const unsigned at = is_sampled ? 2 : 1;
  const clang::QualType coordinate = call.expression.getArg(at)->getType();
  const bool is_float = coordinate->hasFloatingRepresentation();
  const auto* vector = coordinate->getAs<clang::VectorType>();
  const Code point = function.fresh("point");
  call.setup += Code(is_float ? "const float" : "const int") + (vector ? code::spell(vector->getNumElements()) : "") +
                " " + point + " = " + call.arguments[at] + "; ";
  std::vector<Code> position(4, is_float ? "0.0f" : "0");
  for (std::size_t d = 0; d < dimensions; ++d) position[d] = vector ? point + ".s" + code::spell(d) : point;

  const Code limits = code::call("clsan_pixels", image);
  Code pixel = code::call(is_float ? "(float4)" : "(int4)", code::join(position, ", "));
  if (is_float) pixel = code::call("clsan_pixel_at", pixel, limits, sampler + ".base");
  const std::uint32_t site =
      function.add_site({.expression = &call.expression, .reads = !writes, .writes = writes, .element = type});
  const Code check = code::call("clsan_check_pixel", code::kContext, site, image + ".object", pixel, limits);
  call.conditions.push_back(is_sampled ? "!" + sampler + ".readable || " + check : check);
  call.finish();
}

// A loop that would have crashed may never end once its bad accesses are dropped.
void end_if_runaway(FunctionContext& function, const clang::Stmt& loop) {
  const clang::Stmt* body = body_of(&loop);
  // A pragma cannot be put inside braces, and leaving a loop with a barrier would make the group diverge.
  if (llvm::isa<clang::AttributedStmt>(body) || counts_to_a_limit(condition_of(&loop))) return;
  const auto* once = llvm::dyn_cast<clang::DoStmt>(&loop);
  if (function.unit.module.has_barrier(body) || (once && is_null(once->getCond(), function.ast))) return;
  function.surround(body, "if (" + code::call("clsan_has_run_away", code::kContext) + ") break; ", "");
}

class BoundsPass final : public Pass {
 public:
  explicit BoundsPass(const PassInputs& inputs) : inputs_(inputs) {}

  std::optional<Code> guard(FunctionContext& function, GuardedAccess& access) override {
    if (access.is_proven) return std::nullopt;
    summaries_[function.name].has_checks = true;
    if ((inputs_.request.is_lean() && has_lean_check(access)) || has_compact_guard(function, access))
      return std::nullopt;
    return code::call("clsan_check", code::kContext, access.site, access.use(), access.bounds, access.address,
                      access.size, alignment_to_check(access, inputs_.module));
  }

  void guard_copy(FunctionContext& /*function*/, BuiltinCall& copy, llvm::ArrayRef<CopySide> sides) override {
    for (const CopySide& side : sides) {
      copy.conditions.push_back(code::call("clsan_check_copy", code::kContext, side.site, side.use(), side.bounds,
                                           side.address, side.size, side.count, side.stride));
    }
  }

  void call(FunctionContext& function, const clang::CallExpr& call, const Builtin* builtin) override {
    if (builtin && builtin->kind == Builtin::Kind::image_transfer)
      check_pixel(function, {function, call}, builtin->writes);
  }

  void after(FunctionContext& function, const clang::Stmt& statement) override {
    if (body_of(&statement)) end_if_runaway(function, statement);
  }

  void summarise(TwinKernelInfo& kernel, const std::set<std::string>& reached) override {
    kernel.has_checks = summaries_.sum(reached).has_checks;
  }

  [[nodiscard]] Code macros(const Twin& /*twin*/) const override {
    return code::define("CLSAN_LEAN", inputs_.request.is_lean());
  }

 private:
  struct Summary {
    void add(const Summary& other) { has_checks |= other.has_checks; }

    bool has_checks = false;
  };

  PassInputs inputs_;
  Summaries<Summary> summaries_;
};

}  // namespace

std::unique_ptr<Pass> make_bounds_pass(const PassInputs& inputs) { return std::make_unique<BoundsPass>(inputs); }

}  // namespace clsan::compiler
