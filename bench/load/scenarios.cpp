#include "scenarios.h"

#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <ctime>
#include <semaphore>

#include "rig.h"
#include "threads.h"

namespace clsan::load {
namespace {

constexpr double kMebibyte = 1 << 20;
constexpr std::size_t kBatch = 1000;

/// Of all threads, so it includes a CPU driver's kernels. Other processes disturb it less than the time of day.
template <class Work>
double cpu_seconds(Work work) {
  const std::clock_t start = std::clock();
  work();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

double heap_in_use() {
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd) / kMebibyte;
}

double peak_memory() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

/// Launches that take turns, so that none is a mere repeat of the one before.
class Turns {
 public:
  explicit Turns(const Rig& rig) : queue_(rig.queue), cell_(rig.ints(1)), one_(rig.ints(1, 1)) {
    kernels_ = {rig.kernel("count", cell_), rig.kernel("add", one_, cell_)};
    run_batch().wait();
  }

  cl::Event run_batch() {
    cl::Event last;
    for (std::size_t i = 1; i <= kBatch; ++i) launch(queue_, kernels_.at(i % 2), 1, i == kBatch ? &last : nullptr);
    launches_ += kBatch;
    queue_.flush();
    return last;
  }

  void verify() const { require_cell(queue_, cell_, 0, launches_); }

 private:
  cl::CommandQueue queue_;
  cl::Buffer cell_;
  cl::Buffer one_;
  std::array<cl::Kernel, 2> kernels_;
  std::size_t launches_ = 0;
};

// Callbacks hold the host back without a wait that clsan could use, so that the driver's backlog does not hide the
// rest.
Figures paced_launches(Task task) {
  static std::counting_semaphore<> finished{0};
  const Rig rig;
  Turns turns(rig);
  const auto heap_after = [&](std::size_t launches) {
    for (std::size_t done = 0; done < launches; done += kBatch) {
      turns.run_batch().setCallback(CL_COMPLETE, [](cl_event, cl_int, void*) { finished.release(); });
      finished.acquire();
    }
    return heap_in_use();
  };
  const double early = heap_after(task.size / 10);
  const double late = heap_after(task.size - task.size / 10);
  turns.verify();
  return {early, late, late - early};
}

Figures unpaced_launches(Task task) {
  const Rig rig;
  Turns turns(rig);
  const double before = heap_in_use();
  const double seconds = cpu_seconds([&] {
    for (std::size_t done = 0; done < task.size; done += kBatch) turns.run_batch();
    turns.verify();
  });
  return {peak_memory(), heap_in_use() - before, seconds * 1e6 / static_cast<double>(task.size)};
}

double least_launch_cost(Turns& turns) {
  std::array<double, 100> samples{};
  for (double& sample : samples) sample = cpu_seconds([&] { turns.run_batch().wait(); }) * 1e6 / kBatch;
  return std::ranges::min(samples);
}

Figures live_buffers(Task task) {
  const Rig rig;
  Turns turns(rig);
  const double with_none = least_launch_cost(turns);
  cl::Kernel count = rig.kernel("count");
  std::vector<cl::Buffer> buffers;
  while (buffers.size() < task.size) {
    count.setArg(0, buffers.emplace_back(rig.ints(16)));
    launch(rig.queue, count);
    if (buffers.size() % kBatch == 0) rig.queue.finish();
  }
  const double with_all = least_launch_cost(turns);
  turns.verify();
  return {with_all, with_all / with_none, peak_memory()};
}

Figures huge_buffer(Task task) {
  const Rig rig;
  const std::size_t cells = (task.size << 20U) / sizeof(int);
  const cl::Buffer buffer(rig.context, CL_MEM_READ_WRITE, cells * sizeof(int));
  launch(rig.queue, rig.kernel("poke", buffer, cl_ulong{cells - 1}));
  if (task.has_bug) launch(rig.queue, rig.kernel("poke", buffer, cl_ulong{cells}));
  require_cell(rig.queue, buffer, cells - 1, 7);
  return {peak_memory()};
}

Figures bad_accesses(Task task) {
  constexpr int kCells = 16;
  constexpr std::size_t kItems = 1 << 16;
  const Rig rig;
  const cl::Buffer cells = rig.ints(kCells);
  // The first launch of a size pays for compiling.
  launch(rig.queue, rig.kernel("hammer", cells, 0, 0), kItems);
  rig.queue.finish();
  const auto times = static_cast<int>((task.size + kItems - 1) / kItems);
  const double seconds = cpu_seconds([&] {
    launch(rig.queue, rig.kernel("hammer", cells, task.has_bug ? kCells : 0, times), kItems);
    rig.queue.finish();
  });
  return {seconds * 1e9 / static_cast<double>(kItems * times)};
}

Figures threads(Task task) {
  const double seconds = cpu_seconds([&] { run_threads(task.size, task.has_bug); });
  return {seconds, peak_memory()};
}

constexpr auto kScenarios = std::to_array<Scenario>({
    {"paced",
     1'000'000,
     "launches",
     paced_launches,
     {"heap after a tenth, MiB", "heap at the end, MiB", "growth, MiB"}},
    {"unpaced", 1'000'000, "launches", unpaced_launches, {"peak memory, MiB", "heap growth, MiB", "CPU us a launch"}},
    {"buffers", 100'000, "buffers", live_buffers, {"CPU us a launch", "with all / with none", "peak memory, MiB"}},
    {"huge", 4100, "MiB", huge_buffer, {"peak memory, MiB"}, 1},
    {"flood", 1'000'000'000, "bad accesses", bad_accesses, {"CPU ns an access"}, 1},
    {"threads", 200, "rounds on each of 16 threads", threads, {"CPU seconds", "peak memory, MiB"}, 1},
});

}  // namespace

std::span<const Scenario> scenarios() { return kScenarios; }

}  // namespace clsan::load
