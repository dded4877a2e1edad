// Keeps the long helpers of a very long kernel out of line. This finds nothing: it keeps PoCL's build time in
// proportion to the source.
//
// Generated code, such as an unrolled hash, calls each helper once, so the driver inlines them all into one basic
// block. The original runs that block on vectors of work-items. A twin's checks prevent that, and for scalar code
// LLVM's x86 scheduler takes time in the square of a block's length. Cutting the block does not help, since the
// arithmetic sinks past the cuts to the checked store that needs it.
//
// Only a helper of pure arithmetic can stay a call, as PoCL inlines whatever asks for an id, and a check does. Nor may
// it call another long one: PoCL takes twice as long for each level of calls that remains.

#include "compiler/tool/passes/table.h"
#include "compiler/tool/rewrite/context.h"

namespace clsan::compiler {
namespace {

// In operations. Beside so many, a call costs little.
constexpr std::uint64_t kLongHelper = 128;
// Of a kernel's long helpers together. Up to here the scheduler takes less time than the rest of the build.
constexpr std::uint64_t kMostInlinedOperations = 8192;

class PoclOutliningPass final : public Pass {
 public:
  void begin(FunctionContext& function) override {
    sites_before_ = function.unit.twin.sites.size();
    operations_ = 0;
    is_pure_ = true;
  }

  void call(FunctionContext& /*function*/, const clang::CallExpr& call, const Builtin* builtin) override {
    const clang::FunctionDecl* callee = builtin ? nullptr : call.getDirectCallee();
    const auto helper = callee ? short_helpers_.find(link_name(*callee)) : short_helpers_.end();
    const bool is_short = helper != short_helpers_.end();
    operations_ += is_short ? helper->second : 1;
    is_pure_ &= is_short || (builtin && builtin->kind == Builtin::Kind::arithmetic);
  }

  void after(FunctionContext& function, const clang::Stmt& statement) override {
    const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(&statement);
    if (binary && binary->getOpcode() != clang::BO_Assign) ++operations_;
    if (&statement == function.declaration.getBody()) end(function);
  }

  void summarise(TwinKernelInfo& /*kernel*/, const std::set<std::string>& reached) override {
    std::vector<LongHelper*> helpers;
    std::uint64_t operations = 0;
    for (const std::string& name : reached) {
      if (const auto found = long_helpers_.find(name); found != long_helpers_.end())
        operations += helpers.emplace_back(&found->second)->operations;
    }
    for (LongHelper* helper : helpers) helper->is_outlined |= operations > kMostInlinedOperations;
  }

  [[nodiscard]] Code macros(const Twin& /*twin*/) const override {
    Code text;
    for (const LongHelper& helper : llvm::make_second_range(long_helpers_))
      text += code::define(helper.macro, helper.is_outlined ? "CLSAN_OUTLINED" : "");
    return text;
  }

 private:
  struct LongHelper {
    Code macro;  ///< It stands before the definition, since the kernels' lengths are known only at the end.
    std::uint64_t operations = 0;
    bool is_outlined = false;
  };

  void end(FunctionContext& function) {
    const clang::FunctionDecl& helper = function.declaration;
    if (!is_pure_ || function.unit.twin.sites.size() > sites_before_ || is_kernel(helper)) return;
    TokenStream& tokens = function.unit.tokens;
    if (operations_ < kLongHelper) {
      short_helpers_[function.name] = operations_;
    } else if (!helper.hasAttr<clang::AlwaysInlineAttr>() && tokens.has(helper.getBeginLoc())) {
      const LongHelper fresh{"CLSAN_INLINING_" + code::spell(long_helpers_.size()), operations_};
      const Code& macro = long_helpers_.try_emplace(function.name, fresh).first->second.macro;
      const std::size_t first = tokens.index(helper.getBeginLoc());
      tokens.replace({first, first}, macro + " " + tokens.text({first, first}));
    }
  }

  // Of the function at hand.
  std::size_t sites_before_ = 0;
  std::uint64_t operations_ = 0;
  bool is_pure_ = true;

  // Those of pure arithmetic, by their link_name. A short one's operations count for its callers.
  std::map<std::string, std::uint64_t> short_helpers_;
  std::map<std::string, LongHelper> long_helpers_;
};

}  // namespace

std::unique_ptr<Pass> make_pocl_outlining_pass(const PassInputs& /*inputs*/) {
  return std::make_unique<PoclOutliningPass>();
}

}  // namespace clsan::compiler
