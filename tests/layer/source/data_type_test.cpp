#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

constexpr size_t kCount = 200;

constexpr const char* kTyped = R"(
  #pragma OPENCL EXTENSION cl_khr_fp64 : enable
  #define I get_global_id(0)
  kernel void gather(global const int* in, global int* out) { out[I] = out[in[I] + 200]; }
  kernel void strided(global const int* in, global int* out, int n) {
    for (int i = I; i < n; i += get_global_size(0)) out[i] = in[i] + 1;
  }
  kernel void pairs(global const int* in, global int* out) { out[I] = in[2 * I] + in[2 * I + 1]; }
  kernel void halve(global const float* in, global float* out) { out[I] = in[I] / 2; }
  kernel void halve_wide(global const double* in, global double* out) { out[I] = in[I] / 2; }
  kernel void unpack(global const float* in, global int* out) { out[I] = as_int(in[I]) + (in[I] > 0); }
  kernel void second_member(global const float* in, global float* out) { out[I] = in[2 * I + 1] / 2; }
  kernel void optional(global const float* in, global float* out, int is_used) { out[I] = is_used ? in[I] / 2 : 1; }
  kernel void scale(global float* out, float by) { out[I] *= by; }
  kernel void scale_wide(global double2* out, double2 by) { out[I] *= by; }
  kernel void tag(global int* out, float bits) { out[I] = as_int(bits) + (bits > 0); }
  kernel void make_doubles(global double* made) { made[I] = 1 + I * 0.125; }
  kernel void make_floats(global float* made) { made[I] = 1 + I * 0.125f; }
  kernel void make_ints(global int* made) { made[I] = I; }
  kernel void make_longs(global long* made) { made[I] = I; }
  kernel void make_ids(global int* made) { made[2 * I] = I; }
  kernel void clear(global int* made) { made[I] = 0; }
  kernel void make_float_bits(global int* made) { made[I] = as_int(1 + I * 0.125f); }
  kernel void make_float_pairs(global double* made) { made[I] = as_double((float2)(1.5f + I, 0.3f * I)); })";

template <typename Number>
cl_mem counting(Session& cl) {
  std::vector<Number> numbers(kCount);
  std::iota(numbers.begin(), numbers.end(), 0);
  return cl.buffer(kCount * sizeof(Number), CL_MEM_COPY_HOST_PTR, numbers.data());
}

template <typename... More>
void read_with(Session& cl, const char* kernel, cl_mem in, size_t global, More... more) {
  cl.launch(with(cl.kernel(kernel, kTyped), in, cl.ints(2 * kCount), more...), {.global = global});
  cl.finish();
}

template <typename Number, typename... More>
Result upload_for(const char* kernel, size_t global = kCount, More... more) {
  return run([=](Session& cl) { read_with(cl, kernel, counting<Number>(cl), global, more...); });
}

template <typename Value>
Result pass_to(const char* kernel, Value value) {
  return run([=](Session& cl) { cl.launch(with(cl.kernel(kernel, kTyped), cl.ints(4), value)); });
}

Program write_then_read(const std::vector<const char*>& writers, const char* reader, cl_mem_flags flags = 0) {
  return [=](Session& cl) {
    cl_mem middle = cl.buffer(kCount * sizeof(double), flags);
    for (const char* writer : writers) cl.launch(with(cl.kernel(writer, kTyped), middle), {.global = kCount});
    read_with(cl, reader, middle, kCount);
  };
}

ResultMatcher Misreads(const char* argument, const char* message) {
  return HasOnlyWarning({{"kind", "data-type"}, {"arg_name", argument}, {"message", Mentions({message})}});
}

TEST(DataType, LongsUploadedForInts) {
  EXPECT_THAT(upload_for<cl_long>("gather"),
              AllOf(Misreads("in", "64-bit integers"), HasFinding({{"details", Mentions({"0, 0, 1, 0, 2, 0"})}})));
  EXPECT_THAT(upload_for<cl_long>("strided", 8, cl_int{kCount}), Misreads("in", "64-bit integers"));
  EXPECT_THAT(upload_for<cl_int>("gather"), IsClean());
}

TEST(DataType, LongsThatAreReadAsWordsOrPairsOnPurpose) {
  EXPECT_THAT(upload_for<cl_long>("strided", kCount, cl_int{2 * kCount}), IsClean());
  EXPECT_THAT(upload_for<cl_long>("pairs"), IsClean());
}

TEST(DataType, IntegersUploadedForFloatingPoint) {
  EXPECT_THAT(upload_for<cl_int>("halve"), Misreads("in", "32-bit integers"));
  EXPECT_THAT(upload_for<cl_long>("halve_wide"), Misreads("in", "64-bit integers"));
  EXPECT_THAT(upload_for<cl_float>("halve"), IsClean());
  EXPECT_THAT(upload_for<cl_int>("unpack"), IsClean());
  EXPECT_THAT(upload_for<cl_long>("second_member"), IsClean());
}

TEST(DataType, TailOfACurveThatUnderflowsIsNoIntegers) {
  const Result result = run([](Session& cl) {
    std::vector<float> bell(4096);
    for (size_t i = 0; i < bell.size(); ++i) {
      const double x = static_cast<double>(i) / 204.8 - 10;
      bell[i] = static_cast<float>(std::exp(-x * x));
    }
    read_with(cl, "halve", cl.buffer(bell.size() * sizeof(float), CL_MEM_COPY_HOST_PTR, bell.data()), 32);
  });
  EXPECT_THAT(result, IsClean());
}

Result upload_floats(float (*value_at)(int)) {
  return run([=](Session& cl) {
    std::vector<float> values(25);
    for (int i = 0; i < std::ssize(values); ++i) values[i] = value_at(i);
    read_with(cl, "halve", cl.buffer(values.size() * sizeof(float), CL_MEM_COPY_HOST_PTR, values.data()), 25);
  });
}

TEST(DataType, DenormalsThatAProgramChoseAreNoIntegers) {
  EXPECT_THAT(upload_floats([](int) { return 1e-40F; }), IsClean());
  EXPECT_THAT(upload_floats([](int i) { return static_cast<float>(i) * 1e-40F; }), IsClean());
  EXPECT_THAT(upload_floats([](int i) { return std::array{1e-39F, 3e-40F, 1e-41F, 1e-45F, 0.0F}[i % 5]; }), IsClean());
  EXPECT_THAT(upload_floats([](int i) { return std::bit_cast<float>(1000 * i); }), Misreads("in", "32-bit integers"));
  EXPECT_THAT(upload_floats([](int i) { return std::bit_cast<float>(7130 + i); }), Misreads("in", "32-bit integers"));
}

TEST(DataType, OptionalInputIsJudgedOnlyOnceItIsUsed) {
  const Result result = run([](Session& cl) {
    cl_mem placeholder = counting<cl_int>(cl);
    read_with(cl, "optional", placeholder, kCount, 0);
    require(findings_so_far() == 0);
    read_with(cl, "optional", placeholder, kCount, 1);
  });
  EXPECT_THAT(result, AllOf(ExitsWith(0), Misreads("in", "32-bit integers")));
}

TEST(DataType, IntegerPassedForAFloatingPointValue) {
  EXPECT_THAT(pass_to("scale", 3), Misreads("by", "the integer 3"));
  EXPECT_THAT(pass_to("scale", -2), Misreads("by", "the integer -2"));
  EXPECT_THAT(pass_to("scale_wide", cl_long2{{0, 7}}), Misreads("by", "the integers 0, 7"));
  EXPECT_THAT(pass_to("tag", 3), IsClean());
  for (const float value : {0.0F, 1e-40F, -std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::min()})
    EXPECT_THAT(pass_to("scale", value), IsClean()) << value;
}

TEST(DataType, ValueThatDecaysIntoADenormalIsNoInteger) {
  const Result result = run([](Session& cl) {
    cl_kernel scale = cl.kernel("scale", kTyped);
    for (const float by : {1e-20F, 1e-44F}) cl.launch(with(scale, cl.ints(1), by));
  });
  EXPECT_THAT(result, IsClean());
}

TEST(DataType, BufferThatAKernelWroteAsAnotherType) {
  EXPECT_THAT(run(write_then_read({"make_doubles"}, "halve")), Misreads("in", "kernel make_doubles wrote doubles"));
  EXPECT_THAT(run(write_then_read({"make_ints"}, "halve")), Misreads("in", "kernel make_ints wrote 32-bit integers"));
  EXPECT_THAT(run(write_then_read({"make_longs"}, "gather")), Misreads("in", "wrote 64-bit integers"));
  const Result narrow = run([](Session& cl) {
    cl_mem middle = cl.buffer(kCount * sizeof(float));
    cl.launch(with(cl.kernel("make_floats", kTyped), middle), {.global = kCount});
    read_with(cl, "halve_wide", middle, kCount / 2);
  });
  EXPECT_THAT(narrow, Misreads("in", "kernel make_floats wrote floats"));
}

TEST(DataType, BufferThatIsClosedToTheHostIsJudgedOnAGpuToo) {
  EXPECT_THAT(run({.device = Device::nvidia_mock}, write_then_read({"make_doubles"}, "halve", CL_MEM_HOST_NO_ACCESS)),
              Misreads("in", "wrote doubles"));
}

TEST(DataType, WrittenTypeIsJudgedAfterItsWriterInAnOutOfOrderQueue) {
  const Result result = run([](Session& cl) {
    cl_command_queue queue = cl.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem middle = cl.ints(kCount);
    cl_event gate = cl.user_event();
    cl_event made = cl.launch_with_event(with(cl.kernel("make_ints", kTyped), middle),
                                         {.global = kCount, .queue = queue, .after = gate});
    cl.launch(with(cl.kernel("halve", kTyped), middle, cl.ints(kCount)),
              {.global = kCount, .queue = queue, .after = made});
    must(clSetUserEventStatus(gate, CL_COMPLETE));
    must(clFinish(queue));
    require(findings_so_far() == 1);
  });
  EXPECT_THAT(result, Misreads("in", "wrote 32-bit integers"));
}

TEST(DataType, PunningAndScratchBuffersAreSilent) {
  for (const char* writer : {"make_floats", "clear", "make_float_bits", "make_float_pairs"})
    EXPECT_THAT(run(write_then_read({writer}, "halve")), IsClean()) << writer;
  EXPECT_THAT(run(write_then_read({"make_doubles", "make_floats"}, "halve")), IsClean());
  EXPECT_THAT(run(write_then_read({"make_ints"}, "unpack")), IsClean());
  EXPECT_THAT(run(write_then_read({"make_ids"}, "second_member")), IsClean());
}

}  // namespace
}  // namespace clsan::testing
