#include "launch/mailbox.h"

#include <bit>
#include <cstring>

namespace clsan::launch {
namespace {

using shadow::driver;

constexpr cl_uint kSlotsInPage = 4096;
constexpr size_t kPageBytes = kSlotsInPage * sizeof(Mailbox::Slot);
constexpr cl_bitfield kHostLocation = 1;

}  // namespace

Mailbox::Mailbox(const shadow::Queue& queue) : workshop_(queue.context->workshop) {
  if (!queue.device.quirks.has_host_located_buffers) return;
  create_host_located_ = reinterpret_cast<CreateBufferNV>(
      driver().clGetExtensionFunctionAddressForPlatform(queue.device.platform, "clCreateBufferNV"));
}

Mailbox::~Mailbox() {
  workshop_->buffers -= static_cast<cl_uint>(pages_.size());
  if (!is_direct() || pages_.empty()) return;
  cl_command_queue queue = workshop_->queue();
  for (const Page& page : pages_) {
    driver().clEnqueueUnmapMemObject(queue, page.buffer.get(), page.mapped, 0, nullptr, nullptr);
  }
  driver().clFlush(queue);
}

void Mailbox::add_page() {
  Page page;
  if (is_direct()) {
    page.buffer.reset(
        create_host_located_(workshop_->context(), CL_MEM_READ_WRITE, kHostLocation, kPageBytes, nullptr, nullptr));
    cl_command_queue queue = workshop_->queue();
    if (!page.buffer || !queue) return;
    page.mapped = static_cast<Slot*>(driver().clEnqueueMapBuffer(
        queue, page.buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, kPageBytes, 0, nullptr, nullptr, nullptr));
    if (!page.mapped) return;
    std::memset(page.mapped, 0, kPageBytes);
  } else {
    page.copy.resize(kSlotsInPage);
    page.buffer.reset(driver().clCreateBuffer(workshop_->context(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                              kPageBytes, page.copy.data(), nullptr));
    if (!page.buffer) return;
  }
  Page& added = pages_.emplace_back(std::move(page));
  ++workshop_->buffers;
  // With room for every box, giving one back cannot fail.
  free_.reserve(pages_.size() * kSlotsInPage / kSlotsInBox);
  for (cl_uint slot = 0; slot < kSlotsInPage; slot += kSlotsInBox) {
    free_.push_back({added.buffer.get(), slot, (is_direct() ? added.mapped : added.copy.data()) + slot});
  }
}

std::optional<Mailbox::Box> Mailbox::take() {
  if (free_.empty()) add_page();
  if (free_.empty()) return std::nullopt;
  const Box box = free_.back();
  free_.pop_back();
  return box;
}

// The device or the driver writes the slot while this reads it; the ticket and the checksum make that safe.
[[gnu::no_sanitize("thread")]] std::optional<Mailbox::Slot> Mailbox::read(const Slot& slot, cl_uint ticket) {
  const auto* shared = reinterpret_cast<const volatile cl_uint*>(&slot);
  std::array<cl_uint, sizeof(Slot) / sizeof(cl_uint)> words{shared[0]};
  if (words[0] == ticket) return Slot{.ticket = ticket};
  if (words[0] != ticket + 1) return std::nullopt;
  cl_uint checksum = ticket;
  for (size_t i = 2; i < words.size(); ++i) {
    words.at(i) = shared[i];
    checksum = checksum * 0x9E3779B1 + words.at(i);
  }
  if (checksum != shared[1]) return std::nullopt;
  return std::bit_cast<Slot>(words);
}

}  // namespace clsan::launch
