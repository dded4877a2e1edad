#include "checks/api/invalid_free.h"

#include <fmt/format.h>

#include "shadow/describe.h"

namespace clsan::api {

std::string_view free_function_for(const shadow::Memory& memory) {
  return memory.usm == shadow::Usm::none ? "clSVMFree" : "clMemFreeINTEL";
}

std::optional<report::Finding> invalid_free(const Free& free, const shadow::Memory* memory) {
  report::Finding finding{.kind = report::Kind::invalid_free};
  if (!memory) {
    finding.message = fmt::format("{} was given a pointer that leads to no {} allocation.", free.call,
                                  free.takes_usm ? "USM" : "SVM");
    finding.hint = "free memory with the partner of the function that allocated it, such as free for malloc.";
    return finding;
  }
  const std::string allocation = fmt::format("{} {} of {}", shadow::article_for(*memory), shadow::noun_for(*memory),
                                             counted(memory->size, "byte"));
  if (free.pointer != memory->handle) {
    finding.offset = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(free.pointer) - memory->address);
    finding.message = fmt::format("{} was given a pointer to byte {} of {}.", free.call, *finding.offset, allocation);
    finding.hint = "keep the pointer that the allocation returned, and free that one.";
  } else if (free.takes_usm != (memory->usm != shadow::Usm::none)) {
    finding.message = fmt::format("{} was given {}.", free.call, allocation);
    finding.hint = fmt::format("free it with {}.", free_function_for(*memory));
  } else if (free.context != memory->context->handle) {
    finding.message = fmt::format("{} was given {} that belongs to another context.", free.call, allocation);
    finding.hint = "free it in the context that it was allocated in.";
  } else {
    return std::nullopt;
  }
  finding.buffer_size = memory->size;
  finding.stacks = {shadow::creation_of(*memory)};
  return finding;
}

}  // namespace clsan::api
