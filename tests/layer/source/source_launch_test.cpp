// What the source proves or suggests about a launch.

#include <cmath>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

constexpr const char* kSource = R"(
kernel void copy(global const float* in, global float* out, int n) {
  int i = get_global_id(0);
  if (i < n) out[i] = 2 * in[i];
}
kernel void heights(global const float3* points, global float* out, int n) {
  int i = get_global_id(0);
  if (i < n) out[i] = points[i].z;
}
kernel void bump(global int* counts) { counts[get_global_id(0)] += 1; }
kernel void clear(global float* out) { out[get_global_id(0)] = 1; }
typedef struct { int period; long start; } Timetable;
kernel void first(Timetable table, global long* out) { *out = table.start; }
typedef struct { float a, b, c; } Trio;
kernel void scratch(global Trio* trios) { trios[get_global_id(0)].a = 1; }
kernel void gather(global const float3* points, global float* out) { out[0] = points[(int)out[1] & 1].z; }
kernel void middles(global const Trio* trios, global float* out) { out[get_global_id(0)] = trios[get_global_id(0)].b; }
)";

constexpr const char* kDoubleSource = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void twice(global double* values) { values[get_global_id(0)] *= 2; }
)";

/// Runs `copy` or `heights` for `count` elements, with the global size rounded up.
void run_on(Session& cl, const char* kernel, cl_mem in, int count = 1000) {
  cl.launch(with(cl.kernel(kernel, kSource), in, cl.buffer(4096), count), {.global = 1024, .local = 64});
  cl.finish();
}

template <typename Number>
std::vector<Number> wave() {
  std::vector<Number> numbers(1000);
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<Number>(std::sin(1.0 + static_cast<double>(i)));
  return numbers;
}

template <typename Number>
cl_mem buffer_of_wave(Session& cl) {
  return cl.buffer(1000 * sizeof(Number), CL_MEM_COPY_HOST_PTR, wave<Number>().data());
}

cl_mem uploaded(Session& cl, size_t size) {
  return cl.buffer(size, CL_MEM_COPY_HOST_PTR, std::vector<char>(size).data());
}

/// For bad accesses that the host must work out from the source. A twin would find them by itself.
Result run_without_twins(const Program& program) { return run({.mode = Mode::fast}, program); }

ResultMatcher SeesDoubles() {
  return HasOnlyWarning({{"kind", "data-type"}, {"arg_name", "in"}, {"details", Mentions({"as doubles: 0.841471"})}});
}

TEST(SourceRead, PastTheEndNamesTheLineAndWorkItem) {
  const auto reading = [](int count) { return [=](Session& cl) { run_on(cl, "copy", cl.ints(1000), count); }; };
  const Result result = run_without_twins(reading(1003));
  EXPECT_THAT(
      result,
      HasOnlyError(
          {{"kind", "oob-read"}, {"arg_name", "in"}, {"line", 4}, {"offset", 4000}, {"work_item", "[1000,0,0]"}}));
  EXPECT_THAT(result, Logs({"if (i < n) out[i] = 2 * in[i];", "^~~~~"}));
  EXPECT_THAT(run_without_twins(reading(1000)), IsClean());
}

TEST(SourceRead, SizeInElementsIsNoElementSize) {
  EXPECT_THAT(run_without_twins([](Session& cl) { run_on(cl, "copy", cl.buffer(1000)); }),
              HasOnlyError({{"kind", "oob-read"}, {"hint", Mentions({"in elements", "4000"})}}));
}

TEST(SourceRead, CountsFromAnInteriorSvmPointer) {
  const auto reading = [](int count) {
    return [=](Session& cl) {
      const Svm middle{static_cast<char*>(cl.svm(512)) + 256};
      cl.launch(with(cl.kernel("copy", kSource), middle, cl.buffer(512), count), {.global = 128});
      cl.finish();
    };
  };
  EXPECT_THAT(run_without_twins(reading(65)), HasOnlyError({{"kind", "oob-read"}, {"offset", 256}}));
  EXPECT_THAT(run_without_twins(reading(64)), IsClean());
}

TEST(SourceRead, NullBufferThatNoWorkItemReadsIsFine) {
  EXPECT_THAT(run_without_twins([](Session& cl) { run_on(cl, "copy", nullptr, 0); }), IsClean());
}

TEST(SourceFlags, WriteToAReadOnlyBufferNeedsAWorkItemThatMakesIt) {
  const auto writing = [](int count) {
    return [=](Session& cl) {
      cl.launch(with(cl.kernel("copy", kSource), cl.ints(8), cl.buffer(32, CL_MEM_READ_ONLY), count), {.global = 8});
      cl.finish();
    };
  };
  EXPECT_THAT(run_without_twins(writing(8)),
              HasOnlyError({{"kind", "readonly-write"}, {"arg_name", "out"}, {"line", 4}}));
  EXPECT_THAT(run_without_twins(writing(0)), IsClean());
}

TEST(SourceFlags, UpdatingAWriteOnlyBufferReadsIt) {
  const auto launching = [](const char* kernel) {
    return [=](Session& cl) {
      cl.launch(with(cl.kernel(kernel, kSource), cl.buffer(32, CL_MEM_WRITE_ONLY)), {.global = 8});
      cl.finish();
    };
  };
  EXPECT_THAT(run_without_twins(launching("bump")),
              HasOnlyWarning({{"kind", "writeonly-read"}, {"arg_name", "counts"}}));
  EXPECT_THAT(run_without_twins(launching("clear")), IsClean());
}

TEST(SourceElementSize, PackedTriplesAreRecognisedBehindAGuard) {
  const auto sized = [](size_t size) { return [=](Session& cl) { run_on(cl, "heights", cl.buffer(size)); }; };
  EXPECT_THAT(run(sized(12000)),
              AllOf(HasFindings(2), HasFinding({{"kind", "element-size"}}), HasFinding({{"kind", "oob-read"}})));
  EXPECT_THAT(run_without_twins(sized(12000)), HasOnlyWarning({{"kind", "element-size"},
                                                               {"arg_name", "points"},
                                                               {"message", Mentions({"1000 x 12 bytes"})},
                                                               {"hint", Mentions({"vload3"})}}));
  EXPECT_THAT(run(sized(16000)), IsClean());
  EXPECT_THAT(run(sized(32000)), IsClean());
}

TEST(SourceElementSize, LargerStructsAreToldFromSpareRoom) {
  const auto sized = [](size_t size, size_t count) {
    return [=](Session& cl) {
      cl.launch(with(cl.kernel("middles", kSource), uploaded(cl, size), cl.buffer(4096)), {.global = count});
      cl.finish();
    };
  };
  EXPECT_THAT(run(sized(16000, 1000)),
              HasOnlyWarning({{"kind", "element-size"}, {"details", Mentions({"12 bytes", "float b"})}}));
  EXPECT_THAT(run(sized(12000, 1000)), IsClean());
  EXPECT_THAT(run(sized(4096, 256)), IsClean());
  EXPECT_THAT(run(sized(20, 1)), IsClean());
}

TEST(SourceElementSize, ScratchBuffersMayHaveAnySpareRoom) {
  const auto program = [](Session& cl) {
    cl.launch(with(cl.kernel("middles", kSource), cl.buffer(16000), cl.buffer(4096)), {.global = 1000});
    cl.launch(with(cl.kernel("scratch", kSource), uploaded(cl, 16000)), {.global = 1000});
    cl.finish();
  };
  EXPECT_THAT(run(program), IsClean());
}

TEST(SourceElementSize, UploadedTriplesAreRecognisedBehindAnIndirectIndex) {
  const auto sized = [](size_t size) {
    return [=](Session& cl) {
      cl.launch(with(cl.kernel("gather", kSource), uploaded(cl, size), uploaded(cl, 8)), {.global = 1});
      cl.finish();
    };
  };
  EXPECT_THAT(run(sized(12012)),
              HasOnlyWarning({{"kind", "element-size"}, {"message", Mentions({"1001 x 12 bytes"})}}));
  EXPECT_THAT(run(sized(16016)), IsClean());
}

TEST(SourceRead, FollowsTheBranchThatTheDriversMacrosChoose) {
  const auto reading = [](int stride) {
    return [=](Session& cl) {
      const std::string source = "#define STRIDE " + std::to_string(stride) + R"(
#define RECENT (CLANG_MAJOR > 10)
kernel void pick(global const int* in, global int* out) {
#if RECENT && !defined(_NO_DRIVER_HAS_THIS)
  out[get_global_id(0)] = in[STRIDE * get_global_id(0)];
#else
  out[get_global_id(0)] = in[(3 - STRIDE) * get_global_id(0)];
#endif
})";
      cl.launch(with(cl.kernel("pick", source.c_str()), cl.ints(8), cl.ints(8)), {.global = 8});
      cl.finish();
    };
  };
  EXPECT_THAT(run({.device = Device::pocl, .mode = Mode::fast}, reading(1)), IsClean());
  EXPECT_THAT(run({.device = Device::pocl, .mode = Mode::fast}, reading(2)),
              HasOnlyError({{"kind", "oob-read"}, {"line", 5}}));
}

TEST(SourceStruct, ByValueWithTheWrongSizeShowsThePadding) {
  const auto passing = [](size_t size) {
    return [=](Session& cl) { clSetKernelArg(cl.kernel("first", kSource), 0, size, std::array<cl_long, 2>{}.data()); };
  };
  EXPECT_THAT(run(passing(12)),
              HasOnlyError({{"kind", "arg-size"}, {"details", Mentions({"16 bytes", "(padding)", "long start"})}}));
  EXPECT_THAT(run(passing(16)), IsClean());
}

TEST(SourceDataType, DoublesForFloatsAreShownBothWays) {
  EXPECT_THAT(run([](Session& cl) { run_on(cl, "copy", buffer_of_wave<double>(cl)); }), SeesDoubles());
  EXPECT_THAT(run([](Session& cl) { run_on(cl, "copy", buffer_of_wave<float>(cl)); }), IsClean());
}

TEST(SourceDataType, FloatsForDoublesAreFoundToo) {
  const auto doubling = [](cl_mem (*make_buffer)(Session&)) {
    return [=](Session& cl) {
      cl.need(CL_DEVICE_DOUBLE_FP_CONFIG, CL_FP_FMA);
      cl.launch(with(cl.kernel("twice", kDoubleSource), make_buffer(cl)), {.global = 500});
      cl.finish();
    };
  };
  EXPECT_THAT(run(doubling(buffer_of_wave<float>)), HasOnlyWarning({{"kind", "data-type"}, {"arg_name", "values"}}));
  EXPECT_THAT(run(doubling(buffer_of_wave<double>)), IsClean());
}

TEST(SourceDataType, MappedWritesAreSampled) {
  const auto program = [](Session& cl) {
    cl_mem buffer = cl.buffer(8000);
    char* mapped = cl.map(buffer, 0, 8000);
    std::ranges::copy(wave<double>(), reinterpret_cast<double*>(mapped));
    cl.unmap(buffer, mapped);
    run_on(cl, "copy", buffer);
  };
  EXPECT_THAT(run(program), SeesDoubles());
}

TEST(SourceDataType, SubBufferIsJudgedByItsOwnPart) {
  const auto reading_at = [](size_t origin) {
    return [=](Session& cl) {
      cl_mem pool = cl.buffer(16384);
      must(clEnqueueWriteBuffer(cl.queue, pool, CL_TRUE, 0, 4000, wave<float>().data(), 0, nullptr, nullptr));
      must(clEnqueueWriteBuffer(cl.queue, pool, CL_TRUE, 8192, 8000, wave<double>().data(), 0, nullptr, nullptr));
      run_on(cl, "copy", cl.sub_buffer(pool, origin, 4000));
    };
  };
  EXPECT_THAT(run(reading_at(8192)), SeesDoubles());
  EXPECT_THAT(run(reading_at(0)), IsClean());
}

TEST(SourceDataType, WhatWasOverwrittenIsNotJudged) {
  const auto by_kernel = [](Session& cl) {
    cl_mem buffer = buffer_of_wave<double>(cl);
    cl.launch(with(cl.kernel("clear", kSource), buffer), {.global = 1000});
    run_on(cl, "copy", buffer);
  };
  const auto by_copy = [](Session& cl) {
    cl_mem buffer = buffer_of_wave<double>(cl);
    must(clEnqueueCopyBuffer(cl.queue, buffer_of_wave<float>(cl), buffer, 0, 0, 4000, 0, nullptr, nullptr));
    run_on(cl, "copy", buffer);
  };
  EXPECT_THAT(run(by_kernel), IsClean());
  EXPECT_THAT(run(by_copy), IsClean());
}

}  // namespace
}  // namespace clsan::testing
