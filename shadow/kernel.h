#pragma once

#include <algorithm>
#include <atomic>
#include <string>
#include <vector>

#include "shadow/memory.h"
#include "shadow/program.h"
#include "shadow/usable_range.h"
#include "support/hash.h"

namespace clsan::shadow {

/// What the program set one argument to.
struct Argument {
  /// `pointer` is an SVM pointer, with no object if clsan does not know the memory. An `unseen` one was set by an
  /// extension function that clsan does not know.
  enum class Kind : std::uint8_t { unset, unseen, value, local, null, object, pointer };

  [[nodiscard]] Memory* memory() const {
    return object && (object->type == ObjectType::memory || object->type == ObjectType::svm)
               ? static_cast<Memory*>(object.get())
               : nullptr;
  }
  /// The bytes of memory(), which must not be null, that a kernel may use.
  [[nodiscard]] Span usable() const { return range ? range->span : Span{0, static_cast<std::int64_t>(memory()->size)}; }
  /// Where they begin in its whole.
  [[nodiscard]] size_t usable_origin() const { return memory()->origin + usable().begin; }
  [[nodiscard]] bool is_pooled() const { return range && range->pooled; }
  [[nodiscard]] bool is_freed() const { return range && range->is_freed(); }
  /// Gives another kernel object of the driver's the same argument.
  cl_int set_on(cl_kernel kernel, cl_uint index) const {
    if (kind != Kind::pointer)
      return driver().clSetKernelArg(kernel, index, size, bytes.empty() ? nullptr : bytes.data());
    // Drivers that have USM take its pointers here too.
    void* pointer = nullptr;
    bytes.copy(reinterpret_cast<char*>(&pointer), sizeof pointer);
    return driver().clSetKernelArgSVMPointer(kernel, index, pointer);
  }
  bool operator==(const Argument&) const = default;

  Kind kind = Kind::unset;
  bool fits = false;  ///< It is known to be of its parameter's kind and size.
  size_t size = 0;
  std::string bytes;  ///< Of the value, the handle or the pointer.
  std::shared_ptr<Object> object;
  size_t offset = 0;                         ///< Of an SVM pointer in its allocation.
  std::shared_ptr<const UsableRange> range;  ///< Null if that is all of them.
};

struct Arguments {
  [[nodiscard]] bool are_all_set() const {
    return std::ranges::all_of(list, [](const Argument& each) { return each.kind > Argument::Kind::unseen; });
  }
  /// Whether all are set, and each object among them is live memory that has not been cut from other memory or from
  /// the host's. A launch then need not search them for any that call for special care.
  [[nodiscard]] bool are_plain() const;
  [[nodiscard]] bool has_unseen() const {
    return std::ranges::count(list, Argument::Kind::unseen, &Argument::kind) > 0;
  }

  std::vector<Argument> list;
  std::vector<Argument> indirect;  ///< SVM that the kernel reaches through stored pointers.
  std::vector<Usm> reachable;      ///< The kinds of USM of which it may so reach any allocation.
  std::map<cl_kernel_exec_info, std::string> execution_info;
  std::uint64_t version = 0;  ///< Two with the same one are equal, if they are of the same kernel function.
};

struct Kernel : Object {
  Kernel() : Object(ObjectType::kernel) {}
  void retire() override {
    Object::retire();
    arguments.reset();
    --program->kernels;
  }

  /// The arguments, to be changed. Launches keep the ones they were given.
  Arguments& edit_arguments() {
    if (arguments.use_count() > 1) arguments = std::make_shared<Arguments>(*arguments);
    static constinit std::atomic<std::uint64_t> versions{0};
    arguments->version = versions.fetch_add(1, std::memory_order_relaxed) + 1;
    has_new_arguments = true;
    return *arguments;
  }

  /// Arguments::are_plain(), which is asked only when they have changed or some memory has died.
  [[nodiscard]] bool has_plain_arguments() const {
    const std::uint64_t question = mix(mix(0, arguments->version), Memory::deaths) << 1;
    if ((plainness_.load(std::memory_order_relaxed) ^ question) > 1)
      plainness_.store(question | (arguments->are_plain() ? 1 : 0), std::memory_order_relaxed);
    return plainness_.load(std::memory_order_relaxed) == (question | 1);
  }

  /// The first launch in a scope is checked as the first of all is, whatever earlier scopes have done.
  void follow_scope() {
    if (!met_scope.claim()) return;
    has_new_arguments = true;
    if (signature->met_scope.claim()) signature->launches = 0;
  }

  std::shared_ptr<Program> program;
  std::shared_ptr<const Signature> signature;
  std::shared_ptr<Arguments> arguments;
  std::atomic<bool> has_new_arguments{true};  ///< Since its last launch.
  std::atomic<size_t> last_shape{0};          ///< The fingerprint of that launch's sizes.

  /// A call that the driver refused may have cost the argument its value there.
  bool has_had_refusal = false;
  report::OncePerScope met_scope;

  /// Held from setting the arguments of a launch that differs from the program's, to the enqueue.
  using Mutex = RankedMutex<LockRank::kernel>;
  Mutex launching;

 private:
  /// The last answer of has_plain_arguments() in the lowest bit, and above it a hash of what that depends on.
  mutable std::atomic<std::uint64_t> plainness_{0};
};

}  // namespace clsan::shadow
