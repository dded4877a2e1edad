// Built-in functions that use memory through an argument.

#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringExtras.h>

#include "compiler/tool/twin/function_rewriter.h"

namespace clsan::compiler {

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

  void vector_transfer(llvm::StringRef name) {
    const bool is_aligned = name.contains("a_half");
    unsigned lanes = 1;
    name.drop_until(llvm::isDigit).take_while(llvm::isDigit).getAsInteger(10, lanes);
    const unsigned pointer = call.getNumArgs() - 1;
    Bytes bytes = pointee(pointer);
    const std::uint64_t stride = bytes.size * (is_aligned && lanes == 3 ? 4 : lanes);
    bytes.address += " + (ulong)(size_t)" + arguments[pointer - 1] + " * " + std::to_string(stride);
    bytes.size *= lanes;
    if (is_aligned) bytes.alignment = stride;
    if (name.starts_with("vstore") && rewriter.is_tracked(bytes.element)) {
      bytes.value = rewriter.fresh("stored");
      bytes.value_size = rewriter.data_size_of(call.getArg(0)->getType());
      setup += saved(bytes.value, arguments[0]);
    }
    require(name.starts_with("vload") ? Use::read : Use::write, bytes);
    finish();
  }

  void atomic(llvm::StringRef name) {
    const bool only_writes = name.contains("_store") || name.contains("_init") || name.contains("flag_clear");
    Bytes target = pointee(0);
    target.is_atomic = true;
    target.may_be_uninitialised = name.ends_with("_xchg") || name.starts_with("atomic_exchange");
    require(name.contains("_load") ? Use::read : (only_writes ? Use::write : Use::both), target);
    if (!name.contains("compare_exchange")) return finish();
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

  void with_group(llvm::StringRef name) {
    const std::string site = std::to_string(rewriter.add_site(&call));
    if (!rewriter.is_outermost(&call)) ++rewriter.traits.skippable_barriers;
    if (name == "wait_group_events") {
      conditions.push_back("clsan_await_copies(clsan, " + site + ", " + arguments[0] + ")");
    } else if (name == "sub_group_barrier") {
      conditions.push_back("clsan_arrive_in_team(clsan, " + arguments[0] + ")");
    } else if (name.ends_with("barrier")) {
      conditions.push_back("clsan_arrive(clsan, " + site + ", " + arguments[0] + ")");
      // The others have returned, so the rest of the kernel is not worth running.
      if (rewriter.is_outermost(&call)) setup += "if (!" + std::exchange(conditions, {})[0] + ") goto clsan_exit; ";
      // After a barrier that is alone in its block PoCL may add another, where the group has not yet met again.
      if (!rewriter.unit_.is_for_gpu) arguments[0] = "__extension__ ({ CLSAN_FUNNEL; " + arguments[0] + "; })";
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

void FunctionRewriter::built_in(const clang::CallExpr& called, llvm::StringRef name) {
  const unsigned count = called.getNumArgs();
  const auto points = [&](unsigned index) { return index < count && called.getArg(index)->getType()->isPointerType(); };
  const bool has_second_result =
      llvm::is_contained({"fract", "frexp", "lgamma_r", "modf", "remquo", "sincos"}, name.str());
  const bool uses_no_memory = name == "printf" || name == "prefetch" || name == "wait_group_events" ||
                              name == "get_fence" || name.starts_with("to_") || name.starts_with("__to_");

  if ((name.starts_with("vload") || name.starts_with("vstore")) && count >= 2 && points(count - 1)) {
    Wrapper(*this, called).vector_transfer(name);
  } else if ((name.starts_with("atomic_") || name.starts_with("atom_")) && points(0)) {
    Wrapper(*this, called).atomic(name);
  } else if (name == "async_work_group_copy" || name == "async_work_group_strided_copy") {
    Wrapper(*this, called).async_copy();
  } else if (unit_.twin.is_deep && count > 0 &&
             (name == "sub_group_barrier" || unit_.survey.needs_whole_group(name.str())) &&
             !name.starts_with("async")) {
    Wrapper(*this, called).with_group(name);
  } else if ((name.starts_with("read_image") || name.starts_with("write_image")) && count >= 2) {
    Wrapper(*this, called).image(name.starts_with("read") ? Use::read : Use::write);
  } else if (name == "get_local_id" && count == 1 && unit_.is_for_gpu) {
    unit_.tokens.replace(&called, "clsan_local_id(clsan, " + text(called.getArg(0)) + ")");
  } else if (has_second_result && points(count - 1)) {
    Wrapper wrapper(*this, called);
    Bytes bytes = wrapper.pointee(count - 1);
    bytes.size = data_size_of(bytes.element);
    wrapper.require(Use::write, bytes);
    wrapper.finish();
  } else if (!uses_no_memory && llvm::any_of(llvm::seq(0U, count), points)) {
    unknown();
  }
}

}  // namespace clsan::compiler
