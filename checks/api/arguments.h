#pragma once

#include <optional>

#include "report/finding.h"
#include "shadow/kernel.h"

/// arg-size, arg-kind and arg-unset.
namespace clsan::api {

/// What the program passed to clSetKernelArg.
struct ArgumentValue {
  size_t size = 0;
  bool has_value = false;
  bool is_null_handle = false;
  const shadow::Object* object = nullptr;  ///< The live object whose handle the value begins with.
  bool may_be_unseen_object = false;       ///< An unknown handle proves nothing.
  bool may_be_empty = false;               ///< The devices allow local memory of size 0.
};

struct Refusal {
  report::Finding finding;
  cl_int status;  ///< What the specification has the call return.
};

std::optional<Refusal> argument_index(const shadow::Signature& signature, std::uint32_t index);
std::optional<Refusal> argument_fits(const shadow::Signature& signature, std::uint32_t index,
                                     const ArgumentValue& passed);

/// For clSetKernelArgSVMPointer. `is_shared` tells whether the device can use the pointer.
std::optional<Refusal> svm_argument_fits(const shadow::Signature& signature, std::uint32_t index, bool is_shared);

/// Explains the driver's refusal of an argument whose type is unknown.
std::optional<report::Finding> argument_refused(const shadow::Signature& signature, std::uint32_t index,
                                                const ArgumentValue& passed, cl_int status);

report::Finding argument_unset(const shadow::Kernel& kernel, std::uint32_t index);

/// An SVM pointer into the middle of an element. Twins take arguments to be aligned.
std::optional<report::Finding> misaligned_pointer(const shadow::Kernel& kernel, std::uint32_t index);

/// An image whose flags forbid what its parameter declares. Not every driver refuses that.
std::optional<report::Finding> image_against_flags(const shadow::Kernel& kernel, std::uint32_t index);

/// A value that equals the handle of `memory`. Nothing if the launch also takes that memory in earnest.
std::optional<report::Finding> handle_as_number(const shadow::Kernel& kernel, std::uint32_t index,
                                                const shadow::Memory& memory);

}  // namespace clsan::api
