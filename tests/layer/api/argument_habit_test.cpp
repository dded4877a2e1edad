// What other drivers tell about arguments, and what they accept.

#include <CL/cl_icd.h>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

constexpr const char* kSource = R"(
kernel void stamp(global int* out, local int* scratch, int staged) {
  if (staged) scratch[get_local_id(0)] = 2;
  out[get_global_id(0)] = staged ? scratch[get_local_id(0)] : 1;
})";

Conditions on_mock_with(const char* variable, const char* value, Mode mode = Mode::precise) {
  return {.device = Device::generic_mock, .mode = mode, .environment = {{variable, value}}};
}

/// clsan knows the source of a binary that it saw the program ask for. Going straight to the driver hides that.
cl_kernel stamp_from_binary(Session& cl, bool is_source_known) {
  const std::string source = kSource + std::string{is_source_known ? "" : "\nkernel void unseen(int n) {}"};
  cl_program built = cl.program(source.c_str());
  const auto info =
      is_source_known ? clGetProgramInfo : (*reinterpret_cast<cl_icd_dispatch**>(built))->clGetProgramInfo;
  const auto size = ask<size_t>(info, built, CL_PROGRAM_BINARY_SIZES);
  std::vector<unsigned char> bytes(size);
  const unsigned char* binary = bytes.data();
  must(info(built, CL_PROGRAM_BINARIES, sizeof binary, static_cast<void*>(&binary), nullptr));
  cl_program loaded =
      cl.own(make(clCreateProgramWithBinary, cl.context, 1, &cl.device, &size, &binary, nullptr), clReleaseProgram);
  must(clBuildProgram(loaded, 1, &cl.device, nullptr, nullptr, nullptr));
  return cl.own(make(clCreateKernel, loaded, "stamp"), clReleaseKernel);
}

Program stamping_from_binary(bool is_source_known, size_t global) {
  return [=](Session& cl) {
    cl_mem out = cl.ints(4);
    cl.launch(with(stamp_from_binary(cl, is_source_known), out, Local{64}, 1), {.global = global});
    require(cl.read(out, 4) == std::vector(4, 2));
  };
}

TEST(InventedArgumentInfo, RefusesNothingAndLeavesTheRedZonesWorking) {
  Conditions conditions = on_mock_with("MOCK_ARGUMENT_INFO", "invented");
  conditions.mode = Mode::fast;
  EXPECT_THAT(run(conditions, stamping_from_binary(false, 4)),
              AllOf(IsClean(), HasNote({{"message", Mentions({"its arguments are not checked"})}})));
  EXPECT_THAT(run(conditions, stamping_from_binary(false, 5)),
              HasOnlyError({{"kind", "oob-write"}, {"arg_index", 0}, {"arg_name", kAbsent}}));
}

TEST(InventedArgumentInfo, GivesWayToAKnownSource) {
  EXPECT_THAT(run(on_mock_with("MOCK_ARGUMENT_INFO", "invented"), stamping_from_binary(true, 5)),
              HasOnlyError({{"kind", "oob-write"}, {"arg_name", "out"}}));
}

TEST(EverPresentArgumentInfo, StaysVisibleToTheProgramAndIsUsed) {
  const Conditions conditions = on_mock_with("MOCK_ARGUMENT_INFO", "always");
  const Program asks = [](Session& cl) {
    show("space", ask<cl_uint>(clGetKernelArgInfo, cl.kernel("stamp", kSource), 1, CL_KERNEL_ARG_ADDRESS_QUALIFIER));
  };
  EXPECT_THAT(run(conditions, asks),
              AllOf(IsClean(), Prints("space=" + std::to_string(CL_KERNEL_ARG_ADDRESS_LOCAL) + "\n")));
  EXPECT_THAT(run(conditions, stamping_from_binary(false, 4)), IsClean());
  EXPECT_THAT(run(conditions, [](Session& cl) { set_argument(stamp_from_binary(cl, false), 0, 1); }),
              HasOnlyError({{"kind", "arg-kind"}, {"arg_name", "out"}}));
}

Program stamping_without_scratch(int staged) {
  return [=](Session& cl) {
    cl_mem out = cl.ints(4);
    cl.launch(with(cl.kernel("stamp", kSource), out, Local{0}, staged), {.global = 4});
    require(cl.read(out, 4) == std::vector(4, 1) || staged);
  };
}

TEST(EmptyLocalArgument, IsAllowedInOpenCl31AndGetsATwin) {
  EXPECT_THAT(run(on_mock_with("MOCK_OPENCL_3_1", "1", Mode::fast), stamping_without_scratch(0)), IsClean());
  for (const Mode mode : {Mode::precise, Mode::deep}) {
    EXPECT_THAT(run(on_mock_with("MOCK_OPENCL_3_1", "1", mode), stamping_without_scratch(0)),
                AllOf(IsClean(), ::testing::Not(HasNote()), HasSummary({{"launches_instrumented", 1}})));
  }
}

TEST(EmptyLocalArgument, HasNoByteToUse) {
  EXPECT_THAT(run(on_mock_with("MOCK_OPENCL_3_1", "1"), stamping_without_scratch(1)),
              HasFinding({{"kind", "oob-write"}, {"arg_name", "scratch"}}));
}

}  // namespace
}  // namespace clsan::testing
