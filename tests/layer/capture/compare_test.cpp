// The mock driver defines OPTIMISED in its optimised builds here, so each kernel says how its two sides differ.

#include <array>
#include <cmath>

#include "harness/captures.h"
#include "harness/harness.h"
#include "harness/terminal.h"

namespace clsan::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr size_t kCount = 64;

Conditions comparing(std::vector<std::string> options = {}) {
  options.insert(options.begin(), "compare-with=unoptimised");
  return {.device = Device::nvidia_mock,
          .mode = Mode::fast,
          .options = options,
          .environment = {{"MOCK_MARK_OPTIMISED", "1"}}};
}

std::string with_sides(const std::string& source) {
  return "#ifdef OPTIMISED\n#define EITHER(a, b) a\n#else\n#define EITHER(a, b) b\n#endif\n#line 1\n" + source;
}

/// Launches k(out, in) as one group. `out` has 16 unwritten bytes for each work-item, and `in` a float near 1.
Result compare(const std::string& source, std::vector<std::string> options = {}) {
  return run(comparing(std::move(options)), [&](Session& cl) {
    std::array<float, kCount> inputs{};
    for (size_t i = 0; i < kCount; ++i) inputs.at(i) = 1 + static_cast<float>(i) / 300;
    cl_mem in = cl.buffer(sizeof inputs, CL_MEM_COPY_HOST_PTR, inputs.data());
    cl.launch(with(cl.kernel("k", with_sides(source).c_str()), cl.buffer(16 * kCount), in),
              {.global = kCount, .local = kCount});
    cl.finish();
  });
}

/// For a kernel in which work-item i runs the statements.
Result compare(const std::string& type, const std::string& body, std::vector<std::string> options) {
  return compare(
      "kernel void k(global " + type + "* out, global const float* in) { int i = get_global_id(0); " + body + " }",
      std::move(options));
}

ResultMatcher Agrees() { return AllOf(IsClean(), Not(HasNote())); }

ResultMatcher IsExcusedBy(const std::string& reason) {
  return AllOf(IsClean(), HasNote({{"gap", "not-compared"}, {"message", HasSubstr(reason)}}));
}

TEST(Compare, NamesTheElementItsValuesAndTheCompiler) {
  EXPECT_THAT(compare("float", "out[i] = i < 61 ? in[i] : EITHER(2.0f, 2.5f);", {}),
              AllOf(HasOnlyWarning({{"kind", "mismatch"},
                                    {"kernel", "k"},
                                    {"launch", 1},
                                    {"arg_name", "out"},
                                    {"offset", 244},
                                    {"count", 3},
                                    {"message", Mentions({"element 61 of out", "is 2 on", "2.5 when built unoptimised",
                                                          "2097152 ulps"})}}),
                    Logs({"3 of the 256 elements", "compiler is the likely culprit"})));
}

TEST(Compare, ComparesTheProgramsOwnKernelAndLeavesItsResults) {
  Conditions conditions = comparing();
  conditions.mode = Mode::precise;
  const Result result = run(conditions, [](Session& cl) {
    const std::string source =
        with_sides("kernel void k(global int* n) { printf(\"ran\\n\"); *n += *n ? EITHER(10, -20) : 1; }");
    cl_kernel kernel = cl.kernel("k", source.c_str());
    cl_mem number = cl.ints(1);
    for (int launch = 0; launch < 3; ++launch) cl.launch(with(kernel, number));
    require(cl.read(number, 1)[0] == 21);
  });
  EXPECT_THAT(result, AllOf(HasOnlyWarning({{"launch", 2}, {"message", Mentions({"is 11 on", "-19 when"})}}),
                            Prints("ran\nran\nran\n")));
}

TEST(Compare, RelianceOnLockstepIsNamedAsTheCause) {
  // The barriers stand for a device that runs in step.
  EXPECT_THAT(compare(R"(kernel void k(global float* out, global const float* in) {
                           volatile local float part[64];
                           int i = get_local_id(0);
                           part[i] = in[i];
                           barrier(CLK_LOCAL_MEM_FENCE);
                           if (i < 2) part[i] += part[i + 2];
                           EITHER(, barrier(CLK_LOCAL_MEM_FENCE));
                           if (i == 0) *out = part[0] + part[1];
                         })"),
              AllOf(HasOnlyWarning(
                        {{"kind", "mismatch"}, {"line", ::testing::AnyOf("6", "8")}, {"hint", HasSubstr("barrier")}}),
                    Logs({"cause: a replay in deep mode finds a data race", "relies on lockstep"})));
}

TEST(Compare, ACauseInAHeaderHasTheHeadersOwnPath) {
  const Result result = run(comparing(), [](Session& cl) {
    std::filesystem::create_directory("my app");
    std::filesystem::current_path("my app");
    write_file("k.h", with_sides("kernel void k(global int* n) { *n = get_global_id(0) + EITHER(0, 100); }"));
    cl_program program = cl.program("#include <k.h>", "-I.");
    cl.launch(with(cl.own(make(clCreateKernel, program, "k"), clReleaseKernel), cl.ints(1)), {.global = 2, .local = 2});
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyWarning({{"kind", "mismatch"}, {"file", ::testing::EndsWith("/my app/k.h")}}));
}

TEST(Compare, AnErrorOfDeepModeClearsTheCompiler) {
  EXPECT_THAT(compare("int", "local int cells[64]; cells[i] = i; out[i] = cells[63 - i] + EITHER(0, 100);", {}),
              AllOf(Logs({"  cause: a replay in deep mode finds"}), Not(Logs({"likely culprit"}))));
}

TEST(Compare, AWarningOfDeepModeIsOnlyAPossibleCause) {
  EXPECT_THAT(
      compare("int", "out[0] = EITHER(1, 2);", {}),
      Logs({"possible cause: a replay in deep mode finds a data race", "If that is harmless: only the optimised"}));
}

TEST(Compare, AMemberOfAStructIsNamedAndPaddingIsIgnored) {
  const std::string source = R"(
    typedef short Count;
    typedef struct { char tag; Count counts[2]; } Cell;
    kernel void k(global Cell* out, global const float* in) {
      ((global char*)out)[1] = EITHER(1, 2);
      out[5].counts[1] = EITHER(-3, 4);
    })";
  EXPECT_THAT(compare(source),
              HasOnlyWarning({{"count", 1}, {"message", Mentions({"counts[1] of element 5", "is -3 on"})}}));
}

TEST(Compare, RoundingNanPayloadsSubnormalsAndFourthLanesAreNoMismatch) {
  EXPECT_THAT(compare("float3", R"(out[i] = (float3)(as_float(as_int(in[i]) + EITHER(0, 900)),
                                                     as_float(EITHER(0x7fc00001, 0xffc00002)),
                                                     as_float(EITHER(0, 77777)));
                                   ((global float*)(out + i))[3] = EITHER(1, 2);)",
                      {}),
              Agrees());
}

TEST(Compare, TheToleranceIsAnOption) {
  const std::string body = "out[i] = as_float(as_int(in[i]) + EITHER(0, 1));";
  EXPECT_THAT(compare("float", body, {"compare-tolerance=0"}), HasOnlyWarning({{"message", HasSubstr("1 ulp apart")}}));
  EXPECT_THAT(compare("float", body, {"compare-tolerance=1"}), Agrees());
}

TEST(Compare, CancellationAndRoundingAtAThresholdAreNoMismatch) {
  // Each result is nothing but the error of a product, which only the fused form keeps.
  EXPECT_THAT(compare("float", "float square = in[i] * in[i]; out[i] = EITHER(fma(in[i], in[i], -square), 0);", {}),
              Agrees());
  EXPECT_THAT(compare("int", "out[i] = as_float(as_int(in[i]) - EITHER(0, 2));", {}), Agrees());
}

TEST(Compare, AnIntegerMayBeOffByOneOnlyIfTheKernelRoundsFloats) {
  EXPECT_THAT(compare("int", "out[i] = convert_int_sat(i + EITHER(0.0f, 1.0f));", {}), Agrees());
  EXPECT_THAT(compare("int", "out[i] = i + EITHER(0, 1);", {}), HasOnlyWarning({{"kind", "mismatch"}}));
}

TEST(Compare, ANativeFunctionWidensTheTolerance) {
  const std::string skewed = "(in[i]) * EITHER(1.0f, 1.0008f);";
  EXPECT_THAT(compare("float", "out[i] = native_sqrt" + skewed, {}), Agrees());
  EXPECT_THAT(compare("float", "out[i] = sqrt" + skewed, {}), HasOnlyWarning({{"kind", "mismatch"}}));
}

TEST(Compare, AtomicsExcuseADifferenceOnlyIfTheirOrderCanShow) {
  EXPECT_THAT(compare("int", "out[1 + atomic_inc(out)] = EITHER(i, 63 - i);", {}), IsExcusedBy("order of its atomics"));
  EXPECT_THAT(compare("int", "atomic_add(out, EITHER(1, 2));", {}),
              HasOnlyWarning({{"message", Mentions({"is 64 on", "128 when"})}}));
}

TEST(Compare, TheMagnifiedErrorOfAFunctionIsNoMismatchThoughNoInputIsAFloat) {
  const std::string hash =
      "float wave = sin(i + 0.5f); out[i] = fmod(40000 * as_float(as_int(wave) + EITHER(0, 2)), 1);";
  EXPECT_THAT(compare("float", hash, {}), Agrees());
  EXPECT_THAT(compare("float", "out[i] = sin(i + 0.5f) + (int)pow(2.0f, i % 8) * EITHER(1, 2);", {}),
              HasOnlyWarning({{"kind", "mismatch"}, {"count", 64}}));
}

TEST(Compare, ALocalSizeOfTheDriversChoiceExcusesOnlyAKernelThatDependsOnIt) {
  const auto storing = [](const std::string& value) {
    return run(comparing(), [&](Session& cl) {
      const std::string source =
          with_sides("kernel void k(global int* out) { out[get_global_id(0)] = " + value + "; }");
      cl.launch(with(cl.kernel("k", source.c_str()), cl.ints(4096)), {.global = 4096});
      cl.finish();
    });
  };
  EXPECT_THAT(storing("get_local_id(0) / EITHER(1, 2)"), IsExcusedBy("depend on the local size"));
  EXPECT_THAT(storing("EITHER(get_local_id(0), 0)"), HasOnlyWarning({{"kind", "mismatch"}}));
}

TEST(Compare, WhatMayBePaddingIsNoMismatchButTheMembersBesideItAreCompared) {
  const auto after = [](const std::string& statements) {
    return compare(R"(
      typedef struct { char tag; short count; } Part;
      typedef struct { union { char small; int large; } either; Part parts[2]; enum { kOff, kOn } state; } Cell;
      kernel void k(global Cell* out, global const float* in) { if (get_global_id(0) == 0) { )" +
                   statements + " } }");
  };
  const std::string padding = "((global char*)out)[1] = ((global char*)out)[5] = EITHER(1, 2);";
  EXPECT_THAT(after(padding), IsExcusedBy("may have padding"));
  EXPECT_THAT(after(padding + "out[3].state = EITHER(kOn, kOff);"),
              HasOnlyWarning({{"message", Mentions({"state of element 3", "is 1 on"})}}));
}

TEST(Compare, ALaneThatWasNeverSetIsNoMismatch) {
  EXPECT_THAT(compare("float2", "float2 hit; hit.x = EITHER(1, 2); if (in[i] < 0) hit.y = 1; out[i] = hit;", {}),
              IsExcusedBy("never set"));
}

TEST(Compare, LinearFilteringHasNoBoundOnItsError) {
  const auto filtered = [](const std::string& mode) {
    return run(comparing(), [&](Session& cl) {
      const std::string source = with_sides("constant sampler_t how = CLK_FILTER_" + mode + R"( | CLK_ADDRESS_CLAMP;
        kernel void k(global float4* out, read_only image2d_t in) {
          *out = read_imagef(in, how, (float2)(1, 1)) + EITHER(0, 0.004f);
        })");
      std::array<cl_uint, 4> pixels{};
      const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
      const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, 2, 2};
      cl_mem image = cl.image(format, shape, CL_MEM_COPY_HOST_PTR, pixels.data());
      cl.launch(with(cl.kernel("k", source.c_str()), cl.ints(4), image));
      cl.finish();
    });
  };
  EXPECT_THAT(filtered("LINEAR"), IsExcusedBy("linear filter"));
  EXPECT_THAT(filtered("NEAREST"), HasOnlyWarning({{"kind", "mismatch"}}));
}

TEST(Compare, StoredPointersAreTheSameWhereverTheirMemoryLies) {
  const Result result = run(comparing(), [](Session& cl) {
    cl.launch(
        with(cl.kernel("k", "kernel void k(global ulong* cells) { cells[0] = (ulong)(cells + 1); }"), Svm{cl.svm(16)}));
    cl.finish();
  });
  EXPECT_THAT(result, Agrees());
}

TEST(Compare, ACrashOrAHangOfTheReferenceCostsOnlyANote) {
  EXPECT_THAT(compare("int", "out[EITHER(i, 1L << 44)] = 1;", {}),
              AllOf(IsClean(), HasNote({{"gap", "not-compared"}, {"message", Mentions({"unoptimised", "SIGSEGV"})}})));
  EXPECT_THAT(compare("volatile int", "while (EITHER(0, !*out)) {}", {"compare-timeout=2"}),
              AllOf(IsClean(), HasNote({{"gap", "not-compared"}, {"message", HasSubstr("more than 2 seconds")}})));
}

TEST(Compare, ALaunchBehindAUserEventIsComparedLaterAndCanBeReplayed) {
  const Captures captures;
  const Result result = run(comparing({captures.option()}), [](Session& cl) {
    cl_event gate = cl.user_event();
    cl.launch(
        with(cl.kernel("k", with_sides("kernel void k(global int* n) { *n = EITHER(1, 2); }").c_str()), cl.ints(1)),
        {.queue = cl.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), .after = gate});
    must(clSetUserEventStatus(gate, CL_COMPLETE));
  });
  EXPECT_THAT(result,
              AllOf(HasOnlyWarning({{"capture", HasSubstr("k-launch1")}}), Logs({"--compare-with=unoptimised "})));
  EXPECT_THAT(
      run_executable(comparing(), {built("libexec/clsan/clsan-replay"), "run", captures.path() / "k-launch1", ""}),
      HasOnlyWarning({{"kind", "mismatch"}}));
}

void fill_once(Session& cl) {
  cl.launch(with(cl.kernel("fill"), cl.ints(4), 1), {.global = 4});
  cl.finish();
}

TEST(Compare, AnotherDeviceIsFoundByPartOfItsName) {
  EXPECT_THAT(run({.device = Device::pocl,
                   .options = {"compare-with=PoCL"},
                   .environment = {{"POCL_DEVICES", "pthread basic"}}},
                  fill_once),
              Agrees());
}

TEST(Compare, AnUnknownReferenceListsTheDevicesAndFailsAStrictRun) {
  EXPECT_THAT(run({.options = {"compare-with=abacus", "strict"}}, fill_once),
              AllOf(ExitsWith(kErrorExitCode),
                    HasNote({{"gap", "no-reference"}, {"message", Mentions({"'abacus'", "the devices are"})}})));
}

TEST(Compare, ProgressShowsOnlyOnATerminal) {
  const Conditions conditions{.options = {"compare-with=unoptimised"}};
  EXPECT_THAT(run_on_terminal(conditions, fill_once), HasSubstr("comparing launch 1, of kernel fill"));
  EXPECT_THAT(run(conditions, fill_once), AllOf(Agrees(), Not(Logs({"comparing"}))));
}

}  // namespace
}  // namespace clsan::testing
