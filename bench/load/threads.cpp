#include "threads.h"

#include <future>
#include <latch>

#include "rig.h"

namespace clsan::load {
namespace {

constexpr std::size_t kThreads = 16;
constexpr std::size_t kCells = 64;
constexpr std::size_t kBytes = kCells * sizeof(int);
// The second half starts at a multiple of every device's alignment.
constexpr cl_buffer_region kSecondHalf{4096, 4096};

struct Shared {
  Rig rig;
  cl::Buffer ones = rig.ints(kCells, 1);
  cl::Buffer counter = rig.ints(1);
  cl::Kernel count = rig.kernel("count", counter);
  cl::Kernel look = rig.kernel("look", ones);
  std::latch start{kThreads};
};

void use_new_buffers(const Shared& shared, const cl::CommandQueue& queue, cl::Kernel& add) {
  cl::Buffer whole = shared.rig.ints(2 * kSecondHalf.size / sizeof(int));
  const cl::Buffer half = whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &kSecondHalf);
  const cl::Buffer sums(shared.rig.context, CL_MEM_READ_WRITE, kBytes);
  add.setArg(1, half);
  launch(queue, add, kCells);
  queue.enqueueCopyBuffer(half, sums, 0, 0, kBytes);
  add.setArg(1, sums);
  std::vector<cl::Event> added(1);
  launch(queue, add, kCells, added.data());
  added[0].setCallback(CL_COMPLETE, [](cl_event, cl_int, void*) {});
  queue.flush();

  const cl::CommandQueue& reader = shared.rig.queue;
  reader.enqueueUnmapMemObject(sums, reader.enqueueMapBuffer(sums, CL_TRUE, CL_MAP_READ, 0, kBytes, &added));
  require_cell(reader, sums, kCells - 1, 2);
}

void work(Shared& shared, std::size_t number, std::size_t rounds, bool has_bug) {
  shared.start.arrive_and_wait();
  Rig own = shared.rig;
  if (number % 2 == 0) own.queue = cl::CommandQueue(own.context);
  if (number % 8 == 0) own.program = cl::Program(own.context, kSource, true);
  cl::Kernel add = own.kernel("add", shared.ones);
  for (std::size_t round = 0; round < rounds; ++round) {
    launch(shared.rig.queue, shared.count);
    launch(own.queue, shared.look, kCells);
    use_new_buffers(shared, own.queue, add);
  }
  const cl::Buffer cells = own.ints(kCells);
  launch(own.queue, shared.rig.kernel("poke", cells, cl_ulong{has_bug ? kCells : 0}));
  own.queue.finish();
}

}  // namespace

void run_threads(std::size_t rounds, bool has_bug) {
  Shared shared;
  std::vector<std::future<void>> threads(kThreads);
  for (std::size_t number = 0; number < kThreads; ++number) {
    threads[number] = std::async(std::launch::async, work, std::ref(shared), number, rounds, has_bug);
  }
  for (auto& thread : threads) thread.get();
  require_cell(shared.rig.queue, shared.counter, 0, kThreads * rounds);
}

}  // namespace clsan::load
