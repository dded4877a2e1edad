#include "harness/harness.h"

namespace clsan::testing {
namespace {

constexpr size_t kSize = 400;
constexpr size_t kOrigin[] = {0, 0, 0};
constexpr int kPattern = 7;

char host[2 * kSize];

/// Enqueues a transfer that ends `excess` bytes past the end of `memory`.
template <typename Memory>
using Transfer = std::function<cl_int(Session&, Memory memory, size_t excess)>;

void expect_buffer_bounds(const Transfer<cl_mem>& transfer) {
  const auto exceeding = [&](size_t excess) {
    return [&, excess](Session& cl) {
      show("status", transfer(cl, cl.buffer(kSize), excess));
      cl.finish();
    };
  };
  EXPECT_THAT(run(exceeding(0)), AllOf(IsClean(), Prints("status=0\n")));
  EXPECT_THAT(run(exceeding(4)), AllOf(HasOnlyError({{"kind", "transfer-bounds"}, {"buffer_size", 400}}),
                                       Prints("status=" + std::to_string(CL_INVALID_VALUE) + "\n")));
}

void expect_svm_bounds(const Transfer<char*>& transfer) {
  const auto exceeding = [&](size_t excess) {
    return [&, excess](Session& cl) {
      const cl_int status = transfer(cl, static_cast<char*>(cl.svm(kSize)), excess);
      if (excess == 0) must(status);
      cl.finish();
    };
  };
  EXPECT_THAT(run(exceeding(0)), IsClean());
  EXPECT_THAT(run(exceeding(4)), HasOnlyError({{"kind", "transfer-bounds"}, {"buffer_size", 400}}));
}

TEST(TransferBounds, ReadOfTooManyBytes) {
  expect_buffer_bounds([](Session& cl, cl_mem buffer, size_t excess) {
    return clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, kSize + excess, host, 0, nullptr, nullptr);
  });
}

TEST(TransferBounds, WriteThatIgnoresItsOffset) {
  expect_buffer_bounds([](Session& cl, cl_mem buffer, size_t excess) {
    return clEnqueueWriteBuffer(cl.queue, buffer, CL_TRUE, excess, kSize, host, 0, nullptr, nullptr);
  });
}

TEST(TransferBounds, RectangleReadWhoseLastRowSticksOut) {
  expect_buffer_bounds([](Session& cl, cl_mem buffer, size_t excess) {
    const size_t origin[] = {20 + excess, 0, 0};
    const size_t region[] = {20, 10, 1};
    return clEnqueueReadBufferRect(cl.queue, buffer, CL_TRUE, origin, kOrigin, region, 40, 0, 0, 0, host, 0, nullptr,
                                   nullptr);
  });
}

TEST(TransferBounds, RectangleWriteWhoseLastSliceSticksOut) {
  expect_buffer_bounds([](Session& cl, cl_mem buffer, size_t excess) {
    const size_t origin[] = {excess, 0, 1};
    const size_t region[] = {20, 5, 3};
    return clEnqueueWriteBufferRect(cl.queue, buffer, CL_TRUE, origin, kOrigin, region, 20, 100, 0, 0, host, 0, nullptr,
                                    nullptr);
  });
}

TEST(TransferBounds, CopyFromBeyondTheSource) {
  expect_buffer_bounds([](Session& cl, cl_mem buffer, size_t excess) {
    return clEnqueueCopyBuffer(cl.queue, buffer, cl.buffer(2 * kSize), 0, 0, kSize + excess, 0, nullptr, nullptr);
  });
}

TEST(TransferBounds, CopyToBeyondTheDestination) {
  expect_buffer_bounds([](Session& cl, cl_mem buffer, size_t excess) {
    return clEnqueueCopyBuffer(cl.queue, cl.buffer(2 * kSize), buffer, 0, excess, kSize, 0, nullptr, nullptr);
  });
}

TEST(TransferBounds, RectangleCopyToBeyondTheDestination) {
  expect_buffer_bounds([](Session& cl, cl_mem buffer, size_t excess) {
    const size_t origin[] = {excess, 0, 0};
    const size_t region[] = {40, 10, 1};
    return clEnqueueCopyBufferRect(cl.queue, cl.buffer(2 * kSize), buffer, kOrigin, origin, region, 0, 0, 0, 0, 0,
                                   nullptr, nullptr);
  });
}

TEST(TransferBounds, FillOfTooManyBytes) {
  expect_buffer_bounds([](Session& cl, cl_mem buffer, size_t excess) {
    return clEnqueueFillBuffer(cl.queue, buffer, &kPattern, sizeof kPattern, 0, kSize + excess, 0, nullptr, nullptr);
  });
}

TEST(TransferBounds, MapOfTooManyBytes) {
  expect_buffer_bounds([](Session& cl, cl_mem buffer, size_t excess) {
    cl_int status = CL_SUCCESS;
    void* mapped =
        clEnqueueMapBuffer(cl.queue, buffer, CL_TRUE, CL_MAP_READ, 0, kSize + excess, 0, nullptr, nullptr, &status);
    if (mapped) cl.unmap(buffer, mapped);
    return status;
  });
}

TEST(TransferBounds, SubBufferHasItsOwnBounds) {
  expect_buffer_bounds([](Session& cl, cl_mem, size_t excess) {
    cl_mem window = cl.sub_buffer(cl.buffer(4096), 0, kSize);
    return clEnqueueReadBuffer(cl.queue, window, CL_TRUE, 0, kSize + excess, host, 0, nullptr, nullptr);
  });
}

TEST(TransferBounds, OffsetThatWrapsAroundIsReported) {
  const Result result = run([](Session& cl) {
    require(clEnqueueReadBuffer(cl.queue, cl.buffer(kSize), CL_TRUE, -size_t{4}, 8, host, 0, nullptr, nullptr) ==
            CL_INVALID_VALUE);
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "transfer-bounds"}}));
}

TEST(TransferBounds, SvmCopyToBeyondTheAllocation) {
  expect_svm_bounds([](Session& cl, char* svm, size_t excess) {
    return clEnqueueSVMMemcpy(cl.queue, CL_TRUE, svm + 100, host, kSize - 100 + excess, 0, nullptr, nullptr);
  });
}

TEST(TransferBounds, SvmCopyFromBeyondTheAllocation) {
  expect_svm_bounds([](Session& cl, char* svm, size_t excess) {
    return clEnqueueSVMMemcpy(cl.queue, CL_TRUE, host, svm, kSize + excess, 0, nullptr, nullptr);
  });
}

TEST(TransferBounds, SvmFillOfTooManyBytes) {
  expect_svm_bounds([](Session& cl, char* svm, size_t excess) {
    return clEnqueueSVMMemFill(cl.queue, svm, &kPattern, sizeof kPattern, kSize + excess, 0, nullptr, nullptr);
  });
}

TEST(TransferBounds, SvmMapOfTooManyBytes) {
  expect_svm_bounds([](Session& cl, char* svm, size_t excess) {
    const cl_int status = clEnqueueSVMMap(cl.queue, CL_TRUE, CL_MAP_READ, svm, kSize + excess, 0, nullptr, nullptr);
    return status == CL_SUCCESS ? clEnqueueSVMUnmap(cl.queue, svm, 0, nullptr, nullptr) : status;
  });
}

}  // namespace
}  // namespace clsan::testing
