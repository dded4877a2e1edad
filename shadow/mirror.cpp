#include "shadow/mirror.h"

#include <algorithm>
#include <cstring>

#include "report/attempt.h"

namespace clsan::shadow {
namespace {

struct OpenMirrors {
  std::mutex mutex;
  std::vector<std::shared_ptr<Mirror>> all;
  std::atomic<size_t> count{0};
};

OpenMirrors& open_mirrors() {
  static auto* const instance = new OpenMirrors;
  return *instance;
}

template <typename Action>
void for_each_open(const Context& context, Action action) noexcept {
  if (!Mirror::any_is_open()) return;
  report::attempt([&] {
    std::vector<std::shared_ptr<Mirror>> own;
    std::unique_lock lock{open_mirrors().mutex};
    std::ranges::copy_if(open_mirrors().all, std::back_inserter(own),
                         [&](const auto& each) { return each->is_in(context); });
    lock.unlock();
    for (const auto& mirror : own) action(*mirror);
  });
}

}  // namespace

Mirror::Mirror(const Memory& memory, const Mapping& mapping)
    : context_(memory.context.get()),
      allocation_(memory.allocation),
      copy_(mapping.block, mapping.pointer),
      begin_(memory.origin + mapping.offset),
      size_(mapping.size),
      region_(allocation_->block() + allocation_->zones.width + begin_) {}

bool Mirror::any_is_open() { return open_mirrors().count.load(std::memory_order_relaxed) > 0; }

void Mirror::before_use(const Memory& memory, const Span& bytes) noexcept {
  for_each_open(*memory.context, [&](Mirror& mirror) {
    if (mirror.allocation_ != memory.allocation) return;
    const auto begin = static_cast<std::int64_t>(mirror.begin_);
    const Span region{begin, begin + static_cast<std::int64_t>(mirror.size_)};
    // An image may lie anywhere in its buffer.
    if (memory.is_image() || bytes.meets(region)) mirror.share();
  });
}

void Mirror::update_all(const Context& context) noexcept {
  for_each_open(context, [](Mirror& mirror) { mirror.update(); });
}

cl_int Mirror::map(const Placement& in, bool blocking) {
  const cl_int status = blocking ? driver().clEnqueueReadBuffer(in.queue, allocation_->parent(), CL_TRUE,
                                                                allocation_->zones.width + begin_, size_, copy_.get(),
                                                                in.count, in.list, in.event)
                                 : enqueue(in, &Mirror::fill);
  if (status != CL_SUCCESS) return status;
  if (blocking) is_filled_ = true;
  report::attempt([&] {
    const std::lock_guard lock{open_mirrors().mutex};
    open_mirrors().all.push_back(shared_from_this());
    ++open_mirrors().count;
  });
  return status;
}

cl_int Mirror::unmap(const Placement& in) {
  const cl_int status = enqueue(in, &Mirror::write_back);
  if (status != CL_SUCCESS) return status;
  const std::lock_guard lock{open_mirrors().mutex};
  open_mirrors().count -= std::erase(open_mirrors().all, shared_from_this());
  return status;
}

cl_int Mirror::enqueue(const Placement& in, void (Mirror::*step)()) {
  struct Work {
    std::shared_ptr<Mirror> mirror;
    void (Mirror::*step)();
  };
  const auto run = [](void* block) {
    const std::unique_ptr<Work> own{*static_cast<Work**>(block)};
    report::attempt([&] { (*own->mirror.*own->step)(); });
  };
  auto* work = new Work{shared_from_this(), step};
  const cl_int status = driver().clEnqueueNativeKernel(in.queue, run, static_cast<void*>(&work), sizeof(Work*), 0,
                                                       nullptr, nullptr, in.count, in.list, in.event);
  if (status != CL_SUCCESS) delete work;
  return status;
}

void Mirror::fill() {
  const std::lock_guard lock{mutex_};
  std::memcpy(copy_.get(), region_, size_);
  is_filled_ = true;
  if (is_shared_) agreed_.assign(copy_.get(), copy_.get() + size_);
}

void Mirror::share() {
  const std::lock_guard lock{mutex_};
  is_shared_ = true;
  // No command has used the region so far, so it is still what the copy began as.
  if (is_filled_ && agreed_.empty()) agreed_.assign(region_, region_ + size_);
  merge();
}

void Mirror::update() {
  const std::lock_guard lock{mutex_};
  merge();
}

void Mirror::write_back() {
  const std::lock_guard lock{mutex_};
  if (agreed_.empty()) std::memcpy(region_, copy_.get(), size_);
  merge();
  // The unmap is over, so later commands are free to change the region.
  agreed_.clear();
  is_filled_ = false;
}

void Mirror::merge() {
  constexpr size_t kChunk = 1024;
  std::byte* copy = copy_.get();
  for (size_t from = 0; from < agreed_.size(); from += kChunk) {
    const size_t count = std::min(kChunk, size_ - from);
    const auto is_unchanged = [&](const std::byte* side) {
      return std::memcmp(side + from, &agreed_[from], count) == 0;
    };
    if (is_unchanged(copy) && is_unchanged(region_)) continue;
    for (size_t at = from; at < from + count; ++at) {
      if (const std::byte by_host = copy[at]; by_host != agreed_[at]) {
        region_[at] = agreed_[at] = by_host;
      } else if (const std::byte by_device = region_[at]; by_device != agreed_[at]) {
        copy[at] = agreed_[at] = by_device;
      }
    }
  }
}

}  // namespace clsan::shadow
