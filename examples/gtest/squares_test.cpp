// Tests that all pass without clsan. Under it, the two that launch too many work-items fail.
//
//   c++ -g -IPREFIX/include squares_test.cpp -lgtest -lOpenCL -o squares_test && clsan ./squares_test

#include <vector>

#include "../example.h"
#include "clsan_listener.h"

namespace {

/// Squares 1000 numbers, and returns the last. The buffer is a pool's block with room to spare.
float last_square(size_t work_items) {
  const Example example = example_open(
      "kernel void square(global float* squares) {\n"
      "  size_t i = get_global_id(0);\n"
      "  squares[i] = (float)(i * i);\n"
      "}\n",
      "square");
  std::vector<float> squares(1024);
  cl_mem block = example_buffer(example, 0, squares.data(), squares.size() * sizeof(float));
  clsan_mark_live(block, 0, 1000 * sizeof(float));
  clsan_name_memory(block, "squares");
  check(clEnqueueNDRangeKernel(example.queue, example.kernel, 1, nullptr, &work_items, nullptr, 0, nullptr, nullptr),
        "clEnqueueNDRangeKernel");
  check(
      clEnqueueReadBuffer(example.queue, block, CL_TRUE, 0, 1000 * sizeof(float), squares.data(), 0, nullptr, nullptr),
      "clEnqueueReadBuffer");
  clReleaseMemObject(block);
  example_close(example);
  return squares[999];
}

TEST(Squares, NeedNoDevice) { EXPECT_EQ(999 * 999, 998001); }

TEST(Squares, Exact) { EXPECT_EQ(last_square(1000), 998001); }

TEST(Squares, RoundedUp) { EXPECT_EQ(last_square(1024), 998001); }

TEST(Squares, OneTooMany) { EXPECT_EQ(last_square(1001), 998001); }

TEST(Squares, KnownToOverflow) {
  clsan_expect("oob-write");
  EXPECT_EQ(last_square(1024), 998001);
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new ClsanListener);
  return RUN_ALL_TESTS();
}
