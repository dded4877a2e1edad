#include "capture/record/downloads.h"

#include <CL/cl_ext.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "driver/status.h"
#include "shadow/objects.h"

namespace clsan::capture {
namespace {

using namespace std::chrono_literals;

// No wait is endless, as an earlier kernel may poll memory that the host has yet to write.
constexpr std::chrono::steady_clock::duration kPatience = 5s;
constexpr std::array<size_t, 3> kCorner{};

bool host_may_read(const shadow::Memory& memory) {
  return !((memory.flags | memory.root().flags) & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY));
}

/// The driver keeps it for as long as commands use it.
SharedBuffer staging_buffer(const shadow::Context& context, size_t size) {
  SharedBuffer buffer = context.resources->create_buffer(size);
  if (!buffer) throw Error("the device has no room to copy memory that the host may not read");
  return buffer;
}

}  // namespace

Downloads::~Downloads() {
  report::attempt([&] {
    try {
      end_round();
    } catch (const Error&) {  // The copy then stays under way, and its memory stays safe to write to.
    }
    if (last_ && launch_.queue->out_of_order) launch_.waits.add(share(last_));
  });
}

template <typename Enqueue>
void Downloads::chain(Enqueue enqueue) {
  cl_event before = last_;
  cl_event event = nullptr;
  const cl_int status =
      enqueue(before ? Placement{launch_.queue_handle, 1, &before, &event}
                     : Placement{launch_.queue_handle, launch_.waits.count(), launch_.waits.list(), &event});
  if (status != CL_SUCCESS) throw Error("copying its memory gave " + status_name(status));
  last_ = copy_.events.emplace_back(event).get();
}

void Downloads::end_round() {
  if (!std::exchange(is_round_open_, false)) return;
  void* const flag = copy_.arrival.expect(*launch_.queue);
  const SharedBuffer zero = launch_.queue->context->resources->create_filled_buffer(sizeof(cl_uint), 0);
  chain([&](const Placement& at) {
    return driver().clEnqueueReadBuffer(at.queue, zero.get(), CL_FALSE, 0, 1, flag, at.count, at.list, at.event);
  });
}

void Downloads::read_buffer(cl_mem buffer, size_t offset, size_t size, char* to) {
  void* const place = copy_.arrival.place_for(*launch_.queue, to, size);
  chain([&](const Placement& at) {
    return driver().clEnqueueReadBuffer(at.queue, buffer, CL_FALSE, offset, size, place, at.count, at.list, at.event);
  });
  is_round_open_ = true;
}

void Downloads::read(const shadow::Memory& memory, char* to) {
  if (memory.memory_type == shadow::MemoryType::svm) {
    auto copy = driver().clEnqueueSVMMemcpy;
    if (memory.usm != shadow::Usm::none) {
      copy = reinterpret_cast<decltype(copy)>(
          driver().clGetExtensionFunctionAddressForPlatform(launch_.queue->device.platform, "clEnqueueMemcpyINTEL"));
    }
    if (!copy) throw Error("the driver has no function to copy its shared memory");
    void* const place = copy_.arrival.place_for(*launch_.queue, to, memory.size);
    chain([&](const Placement& at) {
      return copy(at.queue, CL_FALSE, place, reinterpret_cast<void*>(memory.address), memory.size, at.count, at.list,
                  at.event);
    });
    is_round_open_ = true;
    return;
  }
  auto* buffer = static_cast<cl_mem>(memory.handle);
  if (host_may_read(memory)) return read_buffer(buffer, 0, memory.size, to);
  const SharedBuffer staging = staging_buffer(*memory.context, memory.size);
  chain([&](const Placement& at) {
    return driver().clEnqueueCopyBuffer(at.queue, buffer, staging.get(), 0, 0, memory.size, at.count, at.list,
                                        at.event);
  });
  read_buffer(staging.get(), 0, memory.size, to);
}

void Downloads::read_image(const shadow::Memory& image, size_t size, char* to) {
  auto* handle = static_cast<cl_mem>(image.handle);
  if (host_may_read(image)) {
    void* const place = copy_.arrival.place_for(*launch_.queue, to, size);
    chain([&](const Placement& at) {
      return driver().clEnqueueReadImage(at.queue, handle, CL_FALSE, kCorner.data(), image.pixels.data(), 0, 0, place,
                                         at.count, at.list, at.event);
    });
    is_round_open_ = true;
    return;
  }
  const SharedBuffer staging = staging_buffer(*image.context, size);
  chain([&](const Placement& at) {
    return driver().clEnqueueCopyImageToBuffer(at.queue, handle, staging.get(), kCorner.data(), image.pixels.data(), 0,
                                               at.count, at.list, at.event);
  });
  read_buffer(staging.get(), 0, size, to);
}

bool Downloads::await(bool may_wait) {
  end_round();
  if (!copy_.is_under_way() || !may_wait) return !copy_.is_under_way();
  for (cl_event handle : launch_.waits.given()) {
    const auto event = shadow::find(handle);
    const shadow::Queue* other = event ? event->queue() : nullptr;
    if (other && other->references > 0) driver().clFlush(static_cast<cl_command_queue>(other->handle));
  }
  driver().clFlush(launch_.queue_handle);
  const auto start = std::chrono::steady_clock::now();
  for (;;) {
    cl_int state = CL_QUEUED;
    const cl_int status =
        driver().clGetEventInfo(last_, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
    const auto waited = std::chrono::steady_clock::now() - start;
    copy_.is_late = waited >= kPatience;
    if (status != CL_SUCCESS || state <= CL_COMPLETE || copy_.is_late) return !copy_.is_under_way();
    std::this_thread::sleep_for(std::clamp<std::chrono::nanoseconds>(waited / 8, 10us, 5ms));
  }
}

}  // namespace clsan::capture
