#include "interceptors/uploads.h"

#include "report/attempt.h"
#include "shadow/objects.h"

namespace clsan::interceptors {
namespace {

constinit std::atomic<bool> has_begun_downloads{false};

}  // namespace

void uploaded(shadow::Memory* memory, size_t offset, const void* bytes, size_t size) {
  if (!memory || !bytes || memory->is_fine_grained()) return;
  report::attempt(
      [&] { memory->sample().record(memory->origin + offset, {static_cast<const std::byte*>(bytes), size}); });
}

void overwritten(shadow::Memory* memory, size_t offset, size_t size) {
  if (memory) memory->sample().forget(memory->origin + offset, size);
}

void overwritten_anywhere(cl_mem buffer) {
  if (const auto memory = shadow::find(buffer)) overwritten(memory.get(), 0, memory->size);
}

void download_begun() { has_begun_downloads = true; }

bool is_source_final(bool blocking, cl_uint wait_count) {
  return blocking || (wait_count == 0 && !has_begun_downloads);
}

}  // namespace clsan::interceptors
