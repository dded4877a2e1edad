// Each allocation that the driver is asked for fails in turn.

#include <array>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

// With this size, a write one past the end lands in malloc's slack if there is no red zone.
constexpr size_t kCount = 101;
constexpr size_t kBytes = kCount * sizeof(int);

/// A buffer over host memory is allocated as it is, so its failure reaches the program.
template <typename Allocate>
auto at_second_try(Allocate allocate) {
  const auto first = allocate();
  return first ? first : allocate();
}

/// Computes in a buffer, in host memory and in SVM, and then writes past each. Each has its own report.
void compute_and_overflow(Session& cl) {
  static std::array<int, kCount + 1> host{};
  const auto buffer = [&](cl_mem_flags flags, void* host_ptr) {
    return cl.own(at_second_try([&] { return clCreateBuffer(cl.context, flags, kBytes, host_ptr, nullptr); }),
                  clReleaseMemObject);
  };
  cl_mem plain = buffer(CL_MEM_READ_WRITE, nullptr);
  cl_mem on_host = buffer(CL_MEM_USE_HOST_PTR, host.data());
  const Svm svm{at_second_try([&] { return clSVMAlloc(cl.context, CL_MEM_READ_WRITE, kBytes, 0); })};

  cl.launch(with(cl.kernel("fill"), svm, 6), {.global = kCount});
  cl.launch(with(cl.kernel("copy"), svm, plain), {.global = kCount});
  cl.launch(with(cl.kernel("copy"), plain, on_host), {.global = kCount});
  require(cl.read(on_host, kCount) == std::vector(kCount, 6));

  cl.launch(with(cl.kernel("poke"), plain, cl_long{kCount}));
  cl.launch(with(cl.kernel("prod"), on_host, cl_long{kCount}));
  cl.launch(with(cl.kernel("poke_byte"), svm, cl_long{kBytes}, cl_uchar{0}));
  cl.finish();
  clSVMFree(cl.context, svm.pointer);
  show("done", 1);
}

class FailingAllocation : public ::testing::TestWithParam<std::tuple<Device, Mode>> {};

std::string case_name(const ::testing::TestParamInfo<FailingAllocation::ParamType>& test) {
  const auto [device, mode] = test.param;
  return device_name({device, 0}) + mode_name({mode, 0});
}

INSTANTIATE_TEST_SUITE_P(, FailingAllocation,
                         ::testing::Combine(::testing::Values(Device::nvidia_mock, Device::generic_mock),
                                            ::testing::Values(Mode::fast, Mode::precise, Mode::deep)),
                         case_name);

TEST_P(FailingAllocation, ProgramGoesOnAndWhatIsNotFoundIsExplained) {
  const auto [device, mode] = GetParam();
  const auto found_all = AllOf(HasFindings(3), HasFinding({{"kernel", "poke"}}), HasFinding({{"kernel", "prod"}}),
                               HasFinding({{"kernel", "poke_byte"}}));
  for (int turn = 1;; ++turn) {
    SCOPED_TRACE("allocation " + std::to_string(turn));
    const Result result =
        run({.device = device, .mode = mode, .environment = {{"MOCK_FAIL_ALLOCATION", std::to_string(turn)}}},
            compute_and_overflow);
    if (is_replay()) continue;

    EXPECT_THAT(result, AllOf(Prints("done=1\n"), HasSummary(), ::testing::AnyOf(found_all, HasNote())));
    for (const Record& finding : result.findings) {
      EXPECT_EQ(finding.at("kind"), "oob-write") << result.err;
      EXPECT_EQ(finding.at("offset"), std::to_string(kBytes)) << result.err;
    }
    if (result.err.find("mock: an allocation fails") != std::string::npos) continue;
    EXPECT_THAT(result, AllOf(found_all, ::testing::Not(HasNote())));
    EXPECT_GT(turn, 3);
    break;
  }
}

}  // namespace
}  // namespace clsan::testing
