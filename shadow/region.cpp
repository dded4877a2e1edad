#include "shadow/region.h"

#include "shadow/objects.h"

namespace clsan::shadow {
namespace {

Region row(size_t offset, size_t size) { return {Region::Shape::linear, {{offset, 0, 0}, {size, 1, 1}, 0, 0}}; }

Region box(Region::Shape shape, const size_t* origin, const size_t* region, size_t row_pitch, size_t slice_pitch) {
  if (!origin || !region) return {};
  return {shape, {{origin[0], origin[1], origin[2]}, {region[0], region[1], region[2]}, row_pitch, slice_pitch}};
}

Region in(std::shared_ptr<Memory> memory, Region region) {
  region.memory = std::move(memory);
  return region;
}

Region in(const void* host, Region region) {
  region.host = host;
  return region;
}

}  // namespace

Span span_of(const Memory& memory) {
  return {static_cast<std::int64_t>(memory.origin), static_cast<std::int64_t>(memory.origin + memory.size)};
}

size_t Rectangle::begin() const {
  const Rectangle full = with_pitches();
  return origin[2] * full.slice_pitch + origin[1] * full.row_pitch + origin[0];
}

size_t Rectangle::end() const {
  const Rectangle full = with_pitches();
  return begin() + (region[2] - 1) * full.slice_pitch + (region[1] - 1) * full.row_pitch + region[0];
}

Region Region::linear(cl_mem buffer, size_t offset, size_t size) { return in(find(buffer), row(offset, size)); }

Region Region::rectangular(cl_mem buffer, const size_t* origin, const size_t* region, size_t row_pitch,
                           size_t slice_pitch) {
  return in(find(buffer), shadow::box(Shape::rectangle, origin, region, row_pitch, slice_pitch));
}

Region Region::of_image(cl_mem image, const size_t* origin, const size_t* region) {
  return in(find(image), shadow::box(Shape::pixels, origin, region, 0, 0));
}

Region Region::anywhere_in(cl_mem buffer) { return in(find(buffer), {}); }

Region Region::on_host(const void* bytes, size_t size) { return in(bytes, row(0, size)); }

Region Region::rectangular_on_host(const void* bytes, const size_t* origin, const size_t* region, size_t row_pitch,
                                   size_t slice_pitch) {
  return in(bytes, shadow::box(Shape::rectangle, origin, region, row_pitch, slice_pitch));
}

Region Region::at(const void* pointer, size_t size) {
  auto memory = look_up_svm(pointer);
  if (!memory) return visibility().tracks_all(ObjectType::svm) ? on_host(pointer, size) : row(0, size);
  if (!memory->alive() && !memory->reserved_block.expired()) return on_host(pointer, size);
  const size_t offset = reinterpret_cast<std::uintptr_t>(pointer) - memory->address;
  // Freed memory may be the host's by now, and so may what follows an allocation without red zones.
  if (!memory->alive() || (offset == memory->size && !memory->allocation)) return row(0, size);
  return in(std::move(memory), row(offset, size));
}

Span Region::span() const {
  if (!counts_bytes()) return span_of(*memory);
  if (box.is_empty()) return {};
  return {static_cast<std::int64_t>(memory->origin + box.begin()),
          static_cast<std::int64_t>(memory->origin + box.end())};
}

}  // namespace clsan::shadow
