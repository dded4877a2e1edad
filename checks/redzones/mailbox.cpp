#include "checks/redzones/mailbox.h"

#include <bit>

namespace clsan::redzones {
namespace {

constexpr cl_uint kSlotsInPage = 4096;
constexpr size_t kPageBytes = kSlotsInPage * sizeof(Mailbox::Slot);

}  // namespace

Mailbox::Mailbox(const shadow::Queue& queue) : resources_(queue.context->resources), device_(queue.device) {}

void Mailbox::add_page() {
  Page page{.direct = HostLocatedBuffer::create(resources_, device_, kPageBytes)};
  if (!page.direct) {
    page.copy.resize(kSlotsInPage);
    page.buffer = resources_->create_buffer(kPageBytes, CL_MEM_COPY_HOST_PTR, page.copy.data());
    if (!page.buffer) return;
  }
  Page& added = pages_.emplace_back(std::move(page));
  const bool is_direct = added.direct != nullptr;
  cl_mem buffer = is_direct ? added.direct->buffer() : added.buffer.get();
  Slot* slots = is_direct ? static_cast<Slot*>(added.direct->bytes()) : added.copy.data();
  // With room for every box, giving one back cannot fail.
  free_.reserve(pages_.size() * kSlotsInPage / kSlotsInBox);
  for (cl_uint slot = 0; slot < kSlotsInPage; slot += kSlotsInBox)
    free_.push_back({buffer, slot, slots + slot, is_direct});
}

std::optional<Mailbox::Box> Mailbox::take() {
  if (free_.empty()) add_page();
  if (free_.empty()) return std::nullopt;
  const Box box = free_.back();
  free_.pop_back();
  return box;
}

// The device or the driver writes the slot while this reads it; the ticket and the checksum make that safe.
[[gnu::no_sanitize_thread]] std::optional<Mailbox::Slot> Mailbox::read(const Slot& slot, cl_uint ticket) {
  const auto* shared = reinterpret_cast<const volatile cl_uint*>(&slot);
  const cl_uint written = shared[abi::CLSAN_SLOT_TICKET];
  if (written == ticket) return Slot{.ticket = ticket};
  if (written != ticket + 1) return std::nullopt;
  std::array<cl_uint, abi::CLSAN_SLOT_WORDS> words{written};
  cl_uint checksum = ticket;
  for (size_t i = abi::CLSAN_SLOT_ZONES; i < words.size(); ++i) {
    words.at(i) = shared[i];
    checksum = abi::clsan_add_to_checksum(checksum, words.at(i));
  }
  if (checksum != shared[abi::CLSAN_SLOT_CHECKSUM]) return std::nullopt;
  return std::bit_cast<Slot>(words);
}

}  // namespace clsan::redzones
