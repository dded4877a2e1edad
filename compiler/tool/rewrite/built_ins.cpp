// Built-in functions that use memory through an argument.

#include <llvm/ADT/StringExtras.h>

#include "compiler/tool/rewrite/function_rewriter.h"

namespace clsan::compiler {

using Kind = Builtin::Kind;

/// A call whose arguments are evaluated first, so that checks can look at them.
struct FunctionRewriter::Wrapper {
  Wrapper(FunctionRewriter& of, const clang::CallExpr& wrapped) : rewriter(of), call(wrapped) {
    for (const clang::Expr* argument : call.arguments()) {
      const clang::QualType type = argument->getType();
      bounds.push_back(carries_bounds(type) ? rewriter.origin(argument) : "");
      const bool is_copied =
          !type->isOpenCLSpecificType() && (type->isPointerType() || !argument->isEvaluatable(rewriter.context_));
      const std::string value = "(" + rewriter.text(argument) + ")";
      arguments.push_back(is_copied ? rewriter.fresh("argument") : value);
      if (is_copied) setup += saved(arguments.back(), value);
    }
  }

  /// One element at a pointer argument.
  [[nodiscard]] Bytes pointee(unsigned index) const {
    const clang::QualType pointer = call.getArg(index)->getType();
    const clang::QualType element = pointer->getPointeeType();
    return {bounds[index], address_of(rewriter.context_, arguments[index], pointer), rewriter.size_of(element),
            static_cast<std::uint64_t>(rewriter.context_.getTypeAlignInChars(element).getQuantity()), element};
  }

  void require(Use use, const Bytes& bytes) {
    if (bytes.bounds != kUnknownBounds) conditions.push_back(rewriter.check(&call, use, bytes));
  }

  [[nodiscard]] std::string invocation() const {
    return call.getDirectCallee()->getNameAsString() + "(" + llvm::join(arguments, ", ") + ")";
  }

  /// Makes the call only if all conditions hold. Otherwise its value is `instead`.
  void finish(const char* instead = "0") {
    const std::string guard = setup + "if (" + (conditions.empty() ? "1" : llvm::join(conditions, " & ")) + ") ";
    if (call.getType()->isVoidType()) return rewriter.replace(&call, guard + invocation() + "; (void)0");
    const std::string value = rewriter.fresh("value");
    rewriter.replace(&call, setup + "__typeof__(" + invocation() + ") " + value + " = " + instead + "; " +
                                guard.substr(setup.size()) + value + " = " + invocation() + "; " + value);
  }

  static Use use_of(const Builtin& builtin) {
    return !builtin.writes ? Use::read : (builtin.reads ? Use::both : Use::write);
  }

  void vector_transfer(const Builtin& builtin) {
    const unsigned pointer = call.getNumArgs() - 1;
    const PointerUse use = pointer_use(call, pointer).value_or(PointerUse{});
    Bytes bytes = pointee(pointer);
    const std::uint64_t stride = bytes.size * use.stride;
    bytes.address += " + (ulong)(size_t)" + arguments[pointer - 1] + " * " + std::to_string(stride);
    bytes.size *= use.lanes;
    if (builtin.is_aligned) bytes.alignment = stride;
    if (builtin.writes && rewriter.is_tracked(bytes.element)) {
      const std::string stored = rewriter.fresh("stored");
      setup += saved(stored, arguments[0]);
      bytes.digest = digest_of(stored, {}, rewriter.data_size_of(call.getArg(0)->getType()));
    }
    require(use_of(builtin), bytes);
    finish();
  }

  // A work-item's lanes lie a sub-group's width apart. The whole sub-group must make the call, or none of it.
  void block_transfer(const Builtin& builtin) {
    const unsigned lanes = pointer_use(call, 0).value_or(PointerUse{}).lanes;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      Bytes bytes = pointee(0);
      bytes.address += " + (get_sub_group_local_id() + get_max_sub_group_size() * " + std::to_string(lane) + ") * " +
                       std::to_string(bytes.size);
      require(use_of(builtin), bytes);
    }
    if (conditions.empty()) return;
    conditions = {"sub_group_all(" + llvm::join(conditions, " & ") + ")"};
    finish();
  }

  void second_result() {
    Bytes bytes = pointee(call.getNumArgs() - 1);
    bytes.size = rewriter.data_size_of(bytes.element);
    require(Use::write, bytes);
    finish();
  }

  void atomic(const Builtin& builtin) {
    Bytes target = pointee(0);
    target.is_atomic = true;
    target.may_be_uninitialised = builtin.exchanges;
    require(use_of(builtin), target);
    if (!builtin.compares || !call.getArg(1)->getType()->isPointerType()) return finish();
    require(Use::both, pointee(1));
    // A failure would keep the usual retry loop going for ever.
    finish("1");
  }

  // All work-items must still make the call, so a bad copy becomes an empty one.
  void async_copy() {
    const bool strided = call.getNumArgs() == 5;
    std::string tracking;
    for (const unsigned side : {0U, 1U}) {
      const Bytes bytes = pointee(side);
      if (bytes.bounds == kUnknownBounds) continue;
      const Use use = side == 0 ? Use::write : Use::read;
      const bool is_local = bytes.element.getAddressSpace() == clang::LangAS::opencl_local;
      const std::string site = std::to_string(rewriter.add_site(&call, use, bytes));
      rewriter.unit_.twin.sites.back().is_async_copy = true;
      const std::string elements = bytes.bounds + ", " + bytes.address + ", " + std::to_string(bytes.size) + ", " +
                                   arguments[2] + ", " + (strided && !is_local ? arguments[3] : "1");
      conditions.push_back("clsan_check_copy(clsan, " + site + ", " + std::to_string(static_cast<int>(use)) + ", " +
                           elements + ")");
      if (!rewriter.is_tracked(bytes.element)) continue;
      rewriter.note_granule(bytes);
      tracking += "clsan_track_copy(clsan, " + site +
                  (side == 0 ? ", CLSAN_PLAIN_WRITE | CLSAN_SETS, " : ", CLSAN_PLAIN_READ, ") + elements + "); ";
    }
    if (rewriter.unit_.twin.is_deep) {
      const bool is_new = rewriter.is_null(call.getArg(call.getNumArgs() - 1));
      setup += tracking;
      conditions.push_back("clsan_begin_copy(clsan, " + std::to_string(rewriter.add_site(&call)) + ", " +
                           pointee(0).address + ", " + pointee(1).address + ", " + arguments[2] + ", " +
                           (strided ? arguments[3] : "1") + (is_new ? ", 1)" : ", 0)"));
      rewriter.unit_.twin.sites.back().is_async_copy = true;
    }
    if (conditions.empty()) return;
    arguments[2] = "clsan_copy_count((" + llvm::join(conditions, " & ") + ") ? " + arguments[2] + " : 0)";
    rewriter.replace(&call, setup + invocation());
  }

  void with_group(Kind kind) {
    const std::string site = std::to_string(rewriter.add_site(&call));
    if (!rewriter.is_outermost(&call)) ++rewriter.traits.skippable_barriers;
    if (kind == Kind::wait_for_copies) {
      conditions.push_back("clsan_await_copies(clsan, " + site + ", " + arguments[0] + ")");
    } else if (kind == Kind::sub_group_barrier) {
      conditions.push_back("clsan_arrive_in_sub_group(clsan, " + arguments[0] + ")");
    } else if (kind == Kind::barrier) {
      conditions.push_back("clsan_arrive(clsan, " + site + ", " + arguments[0] + ")");
      // The others have returned, so the rest of the kernel is not worth running.
      if (rewriter.is_outermost(&call)) setup += "if (!" + std::exchange(conditions, {})[0] + ") goto clsan_exit; ";
      // After a barrier that is alone in its block PoCL may add another, where the group has not yet met again.
      if (!rewriter.unit_.is_for_gpu) arguments[0] = "__extension__ ({ CLSAN_JOIN; " + arguments[0] + "; })";
    } else {
      conditions.push_back("clsan_arrive(clsan, " + site + ", 0)");
    }
    finish();
  }

  // A read through a sampler is undefined outside the image only if it has no addressing mode. Layers are clamped.
  void image(Use use) {
    const clang::QualType type = call.getArg(0)->getType();
    const std::string sort = type.getCanonicalType().getAsString();
    const bool sampled = call.getArg(1)->getType()->isSamplerT();
    if (llvm::StringRef(sort).contains("msaa") || (sampled && bounds[1] == "CLSAN_NULL")) return;
    std::size_t dimensions = llvm::StringRef(sort).contains("image1d") ? 1 : 2;
    if (llvm::StringRef(sort).contains("image3d") || (llvm::StringRef(sort).contains("array") && use == Use::write))
      ++dimensions;

    const unsigned at = sampled ? 2 : 1;
    const clang::QualType coordinate = call.getArg(at)->getType();
    const bool is_float = coordinate->hasFloatingRepresentation();
    const auto* vector = coordinate->getAs<clang::VectorType>();
    const std::string point = rewriter.fresh("point");
    setup += std::string("const ") + (is_float ? "float" : "int") +
             (vector ? std::to_string(vector->getNumElements()) : "") + " " + point + " = " + arguments[at] + "; ";
    std::vector<std::string> position(4, is_float ? "0.0f" : "0");
    for (std::size_t d = 0; d < dimensions; ++d) position[d] = vector ? point + ".s" + std::to_string(d) : point;

    const std::string limits = "clsan_pixels(" + bounds[0] + ")";
    std::string pixel = (is_float ? "(float4)(" : "(int4)(") + llvm::join(position, ", ") + ")";
    if (is_float) pixel = "clsan_pixel_at(" + pixel + ", " + limits + ", " + bounds[1] + ".base)";
    conditions.push_back((sampled ? "!" + bounds[1] + ".readable || " : "") + "clsan_check_pixel(clsan, " +
                         std::to_string(rewriter.add_site(&call, use, {.element = type})) + ", " + bounds[0] +
                         ".object, " + pixel + ", " + limits + ")");
    finish();
  }

  FunctionRewriter& rewriter;
  const clang::CallExpr& call;
  std::string setup;
  std::vector<std::string> arguments;
  std::vector<std::string> bounds;
  std::vector<std::string> conditions;
};

// The result is null if the pointer leads into another address space.
void FunctionRewriter::cast_address_space(const clang::CallExpr& called) {
  const clang::Expr* pointer = called.getArg(0);
  // Clang leaves this argument an lvalue.
  if (pointer->isGLValue()) load(pointer);
  const std::string from = pointer->isGLValue() && !companion(pointer) ? resolve(pointer) : origin(pointer);
  const std::string value = fresh("value");
  const std::string& bounds = returned_[&called] = new_bounds();
  replace(&called, saved(value, text(&called)) + bounds + " = " + value + " ? " + from + " : CLSAN_NULL; " + value);
}

void FunctionRewriter::built_in(const clang::CallExpr& called, const Builtin& builtin) {
  const bool takes_pointer = llvm::any_of(
      called.arguments(), [](const clang::Expr* argument) { return argument->getType()->isPointerType(); });
  switch (builtin.kind) {
    case Kind::vector_transfer:
      return Wrapper(*this, called).vector_transfer(builtin);
    case Kind::block_transfer:
      // The forms for images stay inside by themselves.
      if (takes_pointer) Wrapper(*this, called).block_transfer(builtin);
      return;
    case Kind::second_result:
      return Wrapper(*this, called).second_result();
    case Kind::atomic:
      return Wrapper(*this, called).atomic(builtin);
    case Kind::async_copy:
    case Kind::strided_async_copy:
      return Wrapper(*this, called).async_copy();
    case Kind::image_transfer:
      return Wrapper(*this, called).image(Wrapper::use_of(builtin));
    case Kind::barrier:
    case Kind::sub_group_barrier:
    case Kind::group_function:
    case Kind::wait_for_copies:
      if (unit_.twin.is_deep) Wrapper(*this, called).with_group(builtin.kind);
      // PoCL 5 crashes where a barrier leads straight to a join or a loop, and a value differs by the way there.
      if (!unit_.is_for_gpu && called.getType()->isVoidType()) replace(&called, text(&called) + "; CLSAN_JOIN");
      return;
    case Kind::address_space_cast:
      return cast_address_space(called);
    case Kind::query:
      if (!builtin.asks(Formula::Op::local_id)) return;
      traits.asks_local_id = true;
      if (unit_.is_for_gpu) unit_.tokens.replace(&called, "clsan_local_id(clsan, " + text(called.getArg(0)) + ")");
      return;
    case Kind::address_only:
    case Kind::print:
      return;
    default:
      if (takes_pointer) unknown();
  }
}

}  // namespace clsan::compiler
