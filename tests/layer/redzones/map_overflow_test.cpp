#include <cstring>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

using MapOverflow = FastOnEachDevice;
INSTANTIATE_TEST_SUITE_P(, MapOverflow, each_device(), device_name);

/// Maps part of a 400-byte buffer, and stores one byte at `index` from the mapped pointer.
Program storing(size_t offset, size_t size, int index) {
  return [=](Session& cl) {
    std::vector<int> ones(100, 0x01010101);
    cl_mem buffer = cl.buffer(400, CL_MEM_COPY_HOST_PTR, ones.data());
    char* mapped = cl.map(buffer, offset, size);
    mapped[index] = 0;
    cl.unmap(buffer, mapped);
    cl.launch(with(cl.kernel("increment"), buffer), {.global = 100});
    cl.finish();
  };
}

Program storing_in_svm(int index) {
  return [=](Session& cl) {
    char* svm = static_cast<char*>(cl.svm(400));
    must(clEnqueueSVMMap(cl.queue, CL_TRUE, CL_MAP_WRITE, svm, 400, 0, nullptr, nullptr));
    svm[index] = 0;
    must(clEnqueueSVMUnmap(cl.queue, svm, 0, nullptr, nullptr));
    cl.launch(with(cl.kernel("increment"), Svm{svm}), {.global = 100});
    cl.finish();
  };
}

ResultMatcher IsMapOverflow() { return HasOnlyError({{"kind", "map-overflow"}, {"kernel", kAbsent}}); }

TEST_P(MapOverflow, StoreBeyondAMapThatIsNeverUnmapped) {
  const auto storing_at = [](int index) {
    return run([=](Session& cl) { cl.map(cl.buffer(400), 0, 400)[index] = 0; });
  };
  EXPECT_THAT(storing_at(400), IsMapOverflow());
  EXPECT_THAT(storing_at(399), Not(HasFinding({{"kind", "map-overflow"}})));
}

TEST_P(MapOverflow, StoreBeyondAWholeMapIsNotBlamedOnTheNextKernel) {
  EXPECT_THAT(run(storing(0, 400, 400)), AllOf(IsMapOverflow(), HasFinding({{"buffer_size", 400}, {"offset", 400}})));
  EXPECT_THAT(run(storing(0, 400, 399)), IsClean());
}

TEST_P(MapOverflow, StoreBeforeAWholeMap) {
  EXPECT_THAT(run(storing(0, 400, -1)), AllOf(IsMapOverflow(), HasFinding({{"offset", -1}})));
  EXPECT_THAT(run(storing(0, 400, 0)), IsClean());
}

TEST_P(MapOverflow, StoreBeyondAPartialMapButInsideTheBuffer) {
  EXPECT_THAT(run(storing(128, 100, 100)), IsMapOverflow());
  EXPECT_THAT(run(storing(128, 100, 99)), IsClean());
}

TEST_P(MapOverflow, StoreBeforeAPartialMapButInsideTheBuffer) {
  EXPECT_THAT(run(storing(128, 100, -1)), IsMapOverflow());
  EXPECT_THAT(run(storing(128, 100, 0)), IsClean());
}

TEST_P(MapOverflow, StoreBeyondOrBeforeMappedSvm) {
  EXPECT_THAT(run(storing_in_svm(400)), IsMapOverflow());
  EXPECT_THAT(run(storing_in_svm(-1)), IsMapOverflow());
  EXPECT_THAT(run(storing_in_svm(399)), IsClean());
}

TEST_P(MapOverflow, NeighbouringMapsMayBothBeWritten) {
  const Result result = run([](Session& cl) {
    cl_mem buffer = cl.ints(100);
    char* left = cl.map(buffer, 0, 200);
    char* right = cl.map(buffer, 200, 200);
    std::memset(left, 1, 200);
    std::memset(right, 1, 200);
    cl.unmap(buffer, left);
    cl.unmap(buffer, right);
    require(cl.read(buffer, 100) == std::vector(100, 0x01010101));
  });
  EXPECT_THAT(result, IsClean());
}

TEST_P(MapOverflow, MapThatDoesNotBlockShowsAndTakesData) {
  const Result result = run([](Session& cl) {
    cl_mem buffer = cl.ints(100);
    cl_event user_event = cl.user_event();
    cl.launch(with(cl.kernel("fill"), buffer, 5), {.global = 100, .after = user_event});
    auto* mapped = static_cast<int*>(
        make(clEnqueueMapBuffer, cl.queue, buffer, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, 4, 4, 0, nullptr, nullptr));
    must(clSetUserEventStatus(user_event, CL_COMPLETE));
    cl.finish();
    *mapped += 1;
    cl.unmap(buffer, mapped);
    require(cl.read(buffer, 3) == std::vector{5, 6, 5});
  });
  EXPECT_THAT(result, IsClean());
}

}  // namespace
}  // namespace clsan::testing
