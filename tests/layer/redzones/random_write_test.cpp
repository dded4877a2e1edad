#include <random>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

using RandomWrite = FastOnEachDevice;
INSTANTIATE_TEST_SUITE_P(, RandomWrite, each_device(), device_name);

constexpr int kRedZone = 4096;
constexpr int kKernels = 6;

// Repeats are merged by kernel, so each write gets a kernel of its own.
constexpr const char* kSource = R"(
  #define WRITER(n) kernel void write##n(global uchar* bytes, int start, int length) { \
    for (int i = 0; i < length; i++) bytes[start + i] = 0;                             \
  }
  WRITER(0) WRITER(1) WRITER(2) WRITER(3) WRITER(4) WRITER(5))";

struct Write {
  std::string kernel;
  int buffer;
  int start;
  int length;
  bool then_wait;
};

struct Plan {
  std::vector<int> sizes;
  std::vector<Write> writes;
};

Plan random_plan(unsigned seed) {
  std::mt19937 random(seed);
  const auto between = [&](int low, int high) { return low + static_cast<int>(random() % (high - low + 1)); };

  Plan plan{.sizes = {between(1, 40), between(41, 9000)}};
  for (int i = 0; i < kKernels; ++i) {
    const int buffer = between(0, 1);
    const int length = between(1, 16);
    const int edge = between(0, 1) * plan.sizes[buffer];
    const int reach = between(0, 2) == 0 ? kRedZone : 20;
    const int start = edge + between(-reach, reach - length);
    plan.writes.push_back({"write" + std::to_string(i), buffer, start, length, between(0, 2) == 0});
  }
  return plan;
}

/// For each side of the buffer that the write leaves, the offset of the bad byte nearest to the buffer.
std::vector<int> true_offsets(const Write& write, int size) {
  const int last = write.start + write.length - 1;
  std::vector<int> offsets;
  if (write.start < 0) offsets.push_back(std::min(last, -1));
  if (last >= size) offsets.push_back(std::max(write.start, size));
  return offsets;
}

void carry_out(const Plan& plan, Session& cl) {
  cl_program program = cl.program(kSource);
  std::vector<cl_mem> buffers;
  for (const int size : plan.sizes) buffers.push_back(cl.buffer(size));
  for (const Write& write : plan.writes) {
    cl_kernel kernel = cl.own(make(clCreateKernel, program, write.kernel.c_str()), clReleaseKernel);
    cl.launch(with(kernel, buffers[write.buffer], write.start, write.length));
    if (write.then_wait) cl.finish();
  }
  cl.finish();
}

TEST_P(RandomWrite, FindingsAreExactlyTheWritesThatMissed) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const Plan plan = random_plan(seed);
    const Result result = run([&](Session& cl) { carry_out(plan, cl); });

    size_t misses = 0;
    int launch = 0;
    for (const Write& write : plan.writes) {
      ++launch;
      const int size = plan.sizes[write.buffer];
      for (const int offset : true_offsets(write, size)) {
        ++misses;
        EXPECT_THAT(
            result,
            HasFinding(
                {{"kernel", write.kernel.c_str()}, {"launch", launch}, {"buffer_size", size}, {"offset", offset}}));
      }
    }
    EXPECT_THAT(result, AllOf(HasFindings(misses), ExitsWith(misses > 0 ? kErrorExitCode : 0)));
  }
}

}  // namespace
}  // namespace clsan::testing
