#pragma once

#include <sys/uio.h>
#include <unistd.h>

#include <cstdint>
#include <optional>

namespace clsan {

/// The value at an address of this process, or nothing if that cannot be read. It costs a system call, and is safe in a
/// signal handler.
template <typename Value>
std::optional<Value> try_read(std::uintptr_t address) {
  Value value{};
  const iovec to{&value, sizeof value};
  const iovec from{reinterpret_cast<void*>(address), sizeof value};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == sizeof value ? std::optional{value} : std::nullopt;
}

}  // namespace clsan
