#include "harness/harness.h"

namespace clsan::testing {
namespace {

// Each way to get linear memory gives 100 ints, and each test writes to the last of them and then beyond.
class Allocation : public FastOnEachDevice {
 protected:
  static constexpr size_t kSize = 100 * sizeof(int);

  template <typename Allocate>
  static Result poke(Allocate allocate, cl_long index) {
    return run([=](Session& cl) {
      cl.launch(with(cl.kernel("poke"), allocate(cl), index));
      cl.finish();
    });
  }

  template <typename Allocate>
  static void expect_red_zones(Allocate allocate) {
    EXPECT_THAT(poke(allocate, 99), IsClean());
    EXPECT_THAT(poke(allocate, 100),
                HasOnlyError({{"kind", "oob-write"}, {"arg_name", "target"}, {"buffer_size", 400}, {"offset", 400}}));
    EXPECT_THAT(poke(allocate, -1), HasOnlyError({{"kind", "oob-write"}, {"offset", -4}}));
  }
};
INSTANTIATE_TEST_SUITE_P(, Allocation, each_device(), device_name);

TEST_P(Allocation, BufferWithPropertiesHasRedZones) {
  expect_red_zones([](Session& cl) {
    const cl_mem_properties none[] = {0};
    return cl.own(make(clCreateBufferWithProperties, cl.context, none, CL_MEM_READ_WRITE, kSize, nullptr),
                  clReleaseMemObject);
  });
}

TEST_P(Allocation, BufferInTheProgramsMemoryHasRedZones) {
  expect_red_zones([](Session& cl) {
    alignas(4096) static char memory[kSize];
    return cl.buffer(kSize, CL_MEM_USE_HOST_PTR, memory);
  });
}

TEST_P(Allocation, HostAllocatedBufferHasRedZones) {
  expect_red_zones([](Session& cl) { return cl.buffer(kSize, CL_MEM_ALLOC_HOST_PTR); });
}

TEST_P(Allocation, BufferThatTheHostMayNotAccessHasRedZones) {
  expect_red_zones([](Session& cl) { return cl.buffer(kSize, CL_MEM_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS); });
}

TEST_P(Allocation, SvmHasRedZones) {
  expect_red_zones([](Session& cl) { return Svm{cl.svm(kSize)}; });
}

TEST_P(Allocation, SubBufferAtItsParentsEndCountsFromItsOwnStart) {
  const auto tail = [](Session& cl) { return cl.sub_buffer(cl.buffer(4096 + kSize), 4096, kSize); };
  EXPECT_THAT(poke(tail, 99), IsClean());
  EXPECT_THAT(poke(tail, 100), HasOnlyError({{"kind", "oob-write"}, {"buffer_size", 400}, {"offset", 400}}));
}

TEST_P(Allocation, SubBufferAtItsParentsStartSharesTheFrontZone) {
  const auto head = [](Session& cl) { return cl.sub_buffer(cl.buffer(4096), 0, kSize); };
  EXPECT_THAT(poke(head, 0), IsClean());
  EXPECT_THAT(poke(head, -1), HasOnlyError({{"kind", "oob-write"}, {"buffer_size", 400}, {"offset", -4}}));
}

TEST_P(Allocation, SubBufferInTheMiddleOfItsParentHasRedZones) {
  expect_red_zones([](Session& cl) { return cl.sub_buffer(cl.buffer(16384), 4096, kSize); });
}

TEST_P(Allocation, LargeBufferHasRedZones) {
  const auto large = [](Session& cl) { return cl.buffer(size_t{4} << 20); };
  EXPECT_THAT(poke(large, (1 << 20) - 1), IsClean());
  EXPECT_THAT(poke(large, 1 << 20), HasOnlyError({{"kind", "oob-write"}, {"offset", 4 << 20}}));
}

TEST_P(Allocation, BufferHasRedZonesInQueuesMadeAfterIt) {
  const auto in_two_queues = [](cl_command_queue_properties properties, cl_long index) {
    return run([=](Session& cl) {
      cl_mem shared = cl.buffer(kSize);
      cl_mem untouched = cl.buffer(kSize);
      cl_event user_event = cl.user_event();
      cl.launch(with(cl.kernel("prod"), shared, cl_long{0}), {.after = user_event});
      cl_command_queue second = cl.new_queue(properties);
      cl.launch(with(cl.kernel("poke_both"), shared, cl_long{1}, untouched, index), {.queue = second});
      must(clSetUserEventStatus(user_event, CL_COMPLETE));
      must(clFinish(second));
      cl.finish();
    });
  };
  for (const cl_command_queue_properties properties : {0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}) {
    EXPECT_THAT(in_two_queues(properties, 99), Not(HasFinding({{"kind", "oob-write"}})));
    EXPECT_THAT(in_two_queues(properties, 100), HasFinding({{"kind", "oob-write"}, {"arg_name", "second"}}));
  }
}

TEST_P(Allocation, CorruptionSurvivesTheFirstUseInAnotherQueue) {
  const Result result = run([](Session& cl) {
    cl_mem shared = cl.buffer(kSize);
    cl.launch(with(cl.kernel("poke"), shared, cl_long{100}));
    cl_command_queue second = cl.new_queue(0);
    cl.launch(with(cl.kernel("prod"), shared, cl_long{0}), {.queue = second});
    must(clFinish(second));
    cl.finish();
  });
  EXPECT_THAT(result, HasFinding({{"kind", "oob-write"}, {"offset", 400}}));
}

TEST_P(Allocation, UploadBeforeTheFirstLaunchSurvivesIt) {
  const Result result = run([](Session& cl) {
    for (const size_t count : {101, 1'000'001}) {
      cl_mem values = cl.buffer(count * sizeof(int));
      const std::vector<int> sevens(count, 7);
      must(
          clEnqueueWriteBuffer(cl.queue, values, CL_FALSE, 0, count * sizeof(int), sevens.data(), 0, nullptr, nullptr));
      cl.launch(with(cl.kernel("increment"), values), {.global = count});
      require(cl.read(values, count) == std::vector(count, 8));
    }
  });
  EXPECT_THAT(result, IsClean());
}

TEST_P(Allocation, PointerIntoSvmIsCheckedAgainstItsAllocation) {
  const auto middle = [](Session& cl) { return Svm{static_cast<int*>(cl.svm(kSize)) + 64}; };
  EXPECT_THAT(poke(middle, -64), IsClean());
  EXPECT_THAT(poke(middle, 36), HasOnlyError({{"kind", "oob-write"}, {"arg_name", "target"}}));
}

}  // namespace
}  // namespace clsan::testing
