// A twin leaves in memory what its original does. CLSAN_TEST_KERNELS asks for more kernels than the usual few.

#include <numeric>

#include "harness/busy_kernels.h"
#include "harness/harness.h"
#include "harness/kernel_generator.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

constexpr size_t kItems = 3 * kGeneratedGroupSize;

unsigned kernel_count() {
  const char* asked = std::getenv("CLSAN_TEST_KERNELS");
  return asked ? std::stoul(asked) : 8;
}

cl_mem counting_from(Session& cl, cl_uint first, size_t count) {
  std::vector<cl_uint> words(count);
  std::iota(words.begin(), words.end(), first);
  return cl.buffer(count * sizeof(cl_uint), CL_MEM_COPY_HOST_PTR, words.data());
}

Program printing_memory_after(const std::string& source, size_t group_size = kGeneratedGroupSize,
                              cl_uint launches = 4) {
  return [=](Session& cl) {
    cl_kernel kernel = cl.kernel("generated", source.c_str());
    for (cl_uint launch = 0; launch < launches; ++launch) {
      const cl_uint n = launch % 4;
      cl_mem out = counting_from(cl, 100, kItems * kGeneratedOutputs);
      cl_mem records = counting_from(cl, 1000, kItems * kGeneratedRecordWords);
      cl.launch(with(kernel, out, records, counting_from(cl, 7 * n + 1, kGeneratedInputs), n),
                {.global = kItems, .local = group_size});
      for (const int word : cl.read(out, kItems * kGeneratedOutputs)) std::printf("%x ", word);
      for (const int word : cl.read(records, kItems * kGeneratedRecordWords)) std::printf("%x ", word);
      std::printf("\n");
    }
  };
}

class GeneratedKernels : public ::testing::TestWithParam<unsigned> {};

TEST_P(GeneratedKernels, TwinsLeaveTheSameMemory) {
  const std::string source = generate_kernel(GetParam());
  SCOPED_TRACE(source);
  // PoCL gets some of the originals wrong, or never ends them. It has no trouble with those that have no barriers.
  const Result original = run({.wrapping = Wrapping::bare}, printing_memory_after("#define ALONE\n" + source, 1));
  EXPECT_THAT(original, ExitsWith(0));
  for (const Mode mode : {Mode::precise, Mode::deep}) {
    EXPECT_THAT(run({.mode = mode}, printing_memory_after(source)),
                AllOf(IsClean(), RanOnlyTwins(), Prints(original.out)))
        << (mode == Mode::deep ? "deep" : "precise");
  }
}

INSTANTIATE_TEST_SUITE_P(, GeneratedKernels, ::testing::Range(0U, kernel_count()));

using GeneratedBusyKernels = GeneratedKernels;

TEST_P(GeneratedBusyKernels, LeanDeepTwinsLeaveTheSameMemory) {
  const std::string source = generate_kernel(GetParam());
  SCOPED_TRACE(source);
  const Program alone = printing_memory_after("#define ALONE\n" + source, 1, kLaunchesUntilLean);
  const Result original = run({.wrapping = Wrapping::bare}, alone);
  // The mock has PoCL run its twins, which lack the joins that PoCL needs around barriers.
  const Program printing = std::getenv("CLSAN_TEST_PLATFORM")
                               ? printing_memory_after(source, kGeneratedGroupSize, kLaunchesUntilLean)
                               : alone;
  const TempFolder twins;
  EXPECT_THAT(run_on_a_gpu(printing, {"trust-repeats=0", "keep-twins=" + twins.path().string()}, Mode::deep),
              AllOf(IsClean(), RanOnlyTwins(), Prints(original.out)));
  std::vector<std::string> kept;
  for (const auto& file : std::filesystem::directory_iterator(twins.path())) kept.push_back(read_file(file));
  EXPECT_THAT(kept, ::testing::UnorderedElementsAre(Mentions({"CLSAN_LEAN 0"}), Mentions({"CLSAN_LEAN 1"})));
}

INSTANTIATE_TEST_SUITE_P(, GeneratedBusyKernels, ::testing::Range(0U, kernel_count() / 4));

}  // namespace
}  // namespace clsan::testing
