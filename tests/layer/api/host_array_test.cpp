#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

/// malloc() gives exactly so many bytes for it.
constexpr size_t kRoom = 1000;
constexpr size_t kLarge = size_t{40} << 20;
constexpr size_t kNoOrigin[] = {0, 0, 0};
constexpr cl_image_format kBytePixels{CL_RGBA, CL_UNSIGNED_INT8};

class HostArray : public ::testing::Test {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  void SetUp() override { GTEST_SKIP() << "A sanitizer has taken the place of malloc()."; }
#endif
};

char* allocate(size_t size) { return static_cast<char*>(std::calloc(size, 1)); }

char* map_pages(size_t count) {
  return static_cast<char*>(
      mmap(nullptr, count * getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

cl_int download(Session& cl, void* host, size_t size) {
  return clEnqueueReadBuffer(cl.queue, cl.buffer(size), CL_TRUE, 0, size, host, 0, nullptr, nullptr);
}

void upload(Session& cl, const void* host, size_t size) {
  must(clEnqueueWriteBuffer(cl.queue, cl.buffer(size), CL_TRUE, 0, size, host, 0, nullptr, nullptr));
}

cl_mem image(Session& cl, size_t width, size_t height, void* host = nullptr) {
  const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, width, height};
  return cl.image(kBytePixels, description, host ? CL_MEM_COPY_HOST_PTR : 0, host);
}

ResultMatcher IsShortArray(const std::string& text) {
  return HasOnlyError({{"kind", "transfer-bounds"}, {"message", Mentions({"host array", text})}});
}

TEST_F(HostArray, EachCallMustStayInsideItsHeapBlock) {
  using Transfer = std::function<void(Session&, char* host)>;
  // Each needs 2000 bytes.
  const std::pair<Transfer, std::string> transfers[] = {
      {[](Session& cl, char* host) { download(cl, host, 2000); }, "clEnqueueReadBuffer writes"},
      {[](Session& cl, char* host) { upload(cl, host, 2000); }, "clEnqueueWriteBuffer reads"},
      {[](Session& cl, char* host) { cl.buffer(2000, CL_MEM_COPY_HOST_PTR, host); }, "clCreateBuffer"},
      {[](Session& cl, char* host) { cl.buffer(2000, CL_MEM_USE_HOST_PTR, host); }, "clCreateBuffer"},
      {[](Session& cl, char* host) { image(cl, 50, 10, host); }, "clCreateImage"},
      {[](Session& cl, char* host) {
         clEnqueueSVMMemcpy(cl.queue, CL_TRUE, host, cl.svm(2000), 2000, 0, nullptr, nullptr);
       },
       "clEnqueueSVMMemcpy"},
      {[](Session& cl, char* host) {
         const size_t origin[] = {0, 1, 0};
         const size_t region[] = {20, 2, 1};
         clEnqueueReadBufferRect(cl.queue, cl.buffer(40), CL_TRUE, kNoOrigin, origin, region, 0, 0, 990, 0, host, 0,
                                 nullptr, nullptr);
       },
       "clEnqueueReadBufferRect"},
      {[](Session& cl, char* host) {
         const size_t region[] = {5, 3, 1};
         clEnqueueReadImage(cl.queue, image(cl, 5, 3), CL_TRUE, kNoOrigin, region, 990, 0, host, 0, nullptr, nullptr);
       },
       "clEnqueueReadImage"},
  };
  const Conditions fast{.mode = Mode::fast};
  for (const auto& [transfer, call] : transfers) {
    EXPECT_THAT(run(fast, [&](Session& cl) { transfer(cl, allocate(kRoom)); }),
                AllOf(IsShortArray(call), HasFinding({{"access_size", 2000}})));
  }
  const Program all_fit = [&](Session& cl) {
    // This leaves nothing of the block after the 2000 bytes.
    for (const auto& each : transfers) each.first(cl, allocate(2008) + 8);
  };
  EXPECT_THAT(run(fast, all_fit), IsClean());
}

TEST_F(HostArray, EachSortOfHeapBlockIsKnown) {
  using Allocate = std::function<void*()>;
  const Allocate sorts[] = {
      [] { return allocate(kLarge); },
      [] { return aligned_alloc(256, 1024); },
      [] { return aligned_alloc(4096, kLarge); },
      [] {
        void* block = nullptr;
        std::thread{[&] { block = allocate(kRoom); }}.join();
        return block;
      },
  };
  for (const Allocate& sort : sorts) {
    const Result result = run([&](Session& cl) {
      void* block = sort();
      must(download(cl, block, malloc_usable_size(block)));
      require(findings_so_far() == 0);
      show("status", download(cl, block, malloc_usable_size(block) + 1));
    });
    EXPECT_THAT(result, AllOf(IsShortArray("heap block"), Prints("status=" + std::to_string(CL_INVALID_VALUE) + "\n")));
  }
}

TEST_F(HostArray, LargeBlockIsKnownWhileAnotherThreadFrees) {
  // The drivers' own threads do that, as Intel's does after a fill. One of the delays meets the check.
  for (std::chrono::microseconds delay{250}; delay.count() <= 16'000; delay *= 2) {
    const Result result = run([=](Session& cl) {
      cl_mem buffer = cl.buffer(2 * kLarge);
      char* block = allocate(kLarge);
      const std::jthread other{[delay, passing = allocate(kLarge)] {
        std::this_thread::sleep_for(delay);
        std::free(passing);
      }};
      clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, kLarge + getpagesize(), block, 0, nullptr, nullptr);
    });
    EXPECT_THAT(result, IsShortArray("heap block")) << delay.count();
  }
}

TEST_F(HostArray, EarlyTransferFromTheMiddleOfABlockIsChecked) {
  EXPECT_THAT(run([](Session& cl) { download(cl, allocate(kRoom) + 400, kRoom); }), IsShortArray("heap block"));
}

TEST_F(HostArray, DataThatLooksLikeAHeaderIsNoBlock) {
  const Result result = run([](Session& cl) {
    const size_t page = getpagesize();
    const size_t size = 64 * page;
    // Blocks of this size then come from the heaps.
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    static char variable[1 << 20];
    char on_stack[1 << 20];
    char* of_thread = nullptr;
    std::thread{[&] { of_thread = allocate(size); }}.join();
    for (char* array : {allocate(size), allocate(kLarge), of_thread, map_pages(64), +variable, +on_stack}) {
      // The sizes and flags of a chunk in the main heap, in a thread's heap and in a mapping of its own.
      for (const size_t word : {size_t{0x21}, size_t{0x25}, 32 * page | 2}) {
        auto* words = reinterpret_cast<size_t*>((reinterpret_cast<std::uintptr_t>(array) / page + 2) * page);
        for (size_t index = 0; index < 40 * page / sizeof word; ++index) words[index] = index % 2 * word;
        upload(cl, words + 2, 39 * page);
      }
    }
  });
  EXPECT_THAT(result, IsClean());
}

TEST_F(HostArray, MemoryNextToAGuardPageAndMappedBuffersAreSafe) {
  const Result result = run([](Session& cl) {
    const size_t page = getpagesize();
    for (char* pages : {map_pages(4), static_cast<char*>(aligned_alloc(page, 4 * page))}) {
      require(mprotect(pages, page, PROT_NONE) == 0 && mprotect(pages + 3 * page, page, PROT_NONE) == 0);
      must(download(cl, pages + page, 2 * page));
    }
    must(download(cl, allocate(4 * page) + 16, 2 * page));
    cl_mem pinned = cl.buffer(4 * page, CL_MEM_ALLOC_HOST_PTR);
    char* mapped = cl.map(pinned, 0, 4 * page);
    must(download(cl, mapped, 4 * page));
    cl.unmap(pinned, mapped);
  });
  EXPECT_THAT(result, IsClean());
}

TEST_F(HostArray, TransferMustEndWithItsMappingButMaySkipAHole) {
  const auto with_hole = [](const std::function<void(Session&, char*, size_t)>& transfer) {
    return run([&](Session& cl) {
      const size_t page = getpagesize();
      cl.buffer(page);
      char* pages = map_pages(3);
      munmap(pages + page, page);
      transfer(cl, pages, page);
    });
  };
  EXPECT_THAT(with_hole([](Session& cl, char* pages, size_t page) {
                require(!clCreateBuffer(cl.context, CL_MEM_COPY_HOST_PTR, page, pages + page - 96, nullptr));
              }),
              IsShortArray("mapping has only 96 bytes"));
  EXPECT_THAT(with_hole([](Session& cl, char* pages, size_t page) {
                const size_t region[] = {page, 2, 1};
                must(clEnqueueReadBufferRect(cl.queue, cl.buffer(2 * page), CL_TRUE, kNoOrigin, kNoOrigin, region, 0, 0,
                                             2 * page, 0, pages, 0, nullptr, nullptr));
              }),
              IsClean());
}

TEST_F(HostArray, AddressSanitizerGivesTheExactSize) {
  if (!std::filesystem::exists(CLSAN_ASAN_LIBRARY)) skip("The compiler has no libasan.so.");
  const Conditions with_asan{.device = Device::pocl,
                             .wrapping = Wrapping::layer,
                             .mode = Mode::fast,
                             .environment = {{"LD_PRELOAD", CLSAN_ASAN_LIBRARY}, {"ASAN_OPTIONS", "detect_leaks=0"}}};
  const Result result = run(with_asan, [](Session& cl) {
    char* block = allocate(101);
    must(download(cl, block + 1, 100));
    require(download(cl, block + 1, 101) == CL_INVALID_VALUE);
  });
  EXPECT_THAT(result, IsShortArray("AddressSanitizer allows only 100 bytes"));
}

/// A download into memory that is protected while the command is pending, or after it.
Result protect_and_touch(bool waits_first) {
  return run({.device = Device::pocl}, [=](Session& cl) {
    const size_t page = getpagesize();
    char* pages = map_pages(2);
    cl_event gate = cl.user_event();
    must(clEnqueueReadBuffer(cl.queue, cl.buffer(2 * page), CL_FALSE, 0, 2 * page, pages, 1, &gate, nullptr));
    if (!waits_first) mprotect(pages + page, page, PROT_NONE);
    must(clSetUserEventStatus(gate, CL_COMPLETE));
    cl.finish();
    mprotect(pages + page, page, PROT_NONE);
    *static_cast<volatile char*>(pages + page) = 1;
  });
}

TEST_F(HostArray, CrashInTheDriversCopyNamesTheCall) {
  EXPECT_THAT(
      protect_and_touch(false),
      AllOf(ExitsWith(128 + SIGSEGV), HasFindings(1), Logs({"called at", "host_array_test.cpp"}),
            HasFinding({{"kind", "transfer-bounds"}, {"message", Mentions({"crashed while clEnqueueReadBuffer"})}})));
  EXPECT_THAT(protect_and_touch(true), AllOf(ExitsWith(128 + SIGSEGV), HasFindings(0)));
}

}  // namespace
}  // namespace clsan::testing
