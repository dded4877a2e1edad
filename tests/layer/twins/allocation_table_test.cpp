// A pointer that a kernel reads from memory, or makes from a number, is checked against its own SVM allocation.

#include "harness/busy_kernels.h"
#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

cl_ulong address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

template <typename T>
void put(Session& cl, void* svm, const T& value) {
  must(clEnqueueSVMMemcpy(cl.queue, CL_TRUE, svm, &value, sizeof value, 0, nullptr, nullptr));
}

void* zeros_in_svm(Session& cl, size_t ints) {
  void* block = cl.svm(ints * sizeof(int));
  const int zero = 0;
  must(clEnqueueSVMMemFill(cl.queue, block, &zero, sizeof zero, ints * sizeof(int), 0, nullptr, nullptr));
  return block;
}

cl_kernel reaching(cl_kernel kernel, const std::vector<void*>& blocks) {
  must(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, blocks.size() * sizeof(void*), blocks.data()));
  return kernel;
}

struct ListNode {
  cl_ulong next;
  cl_long value;
};

/// The first is the head.
std::vector<void*> list_of(Session& cl, int count) {
  std::vector<void*> nodes(count);
  for (void*& node : nodes) node = cl.svm(sizeof(ListNode));
  for (int i = 0; i < count; ++i) put(cl, nodes[i], ListNode{i + 1 < count ? address_of(nodes[i + 1]) : 0, i});
  return nodes;
}

constexpr const char* kPoke = R"(
  kernel void poke(ulong address, int index) { ((global int*)address)[index] = 1; })";

class AllocationTable : public OnEachDevice {};
INSTANTIATE_TEST_SUITE_P(, AllocationTable, each_device(), device_name);

TEST_P(AllocationTable, PointerInAStructOrANumberHasItsOwnAllocationsBounds) {
  static constexpr const char* kSource = R"(
    typedef struct { ulong first, end, one_based, tagged; } Addresses;
    kernel void plain(global int* out) { out[0] = 1; }
    kernel void k(Addresses at, int over);
    kernel void k(Addresses at, int over) {
      ((global int*)at.first)[3 + over] = 1;      //> oob-write; offset=16; buffer_size=16; message~SVM allocation
      ((global int*)at.end)[over - 1] = 2;        //> oob-write; offset=32; buffer_size=32
      ((global int*)at.one_based)[1 - over] = 3;  //> oob-write; offset=-4; buffer_size=32
      *(global int*)(at.tagged << 8 >> 8 & ~3UL) = ((global int*)at.first)[-over];  //> oob-read; offset=-4
    })";
  const auto program = [](Session& cl, int over) {
    void* small = zeros_in_svm(cl, 4);
    void* large = zeros_in_svm(cl, 8);
    const std::array at{address_of(small), address_of(large) + 32, address_of(large) - 4,
                        address_of(large) | cl_ulong{0xAB} << 56 | 1};
    cl_program built = cl.program(kSource);
    cl.launch(with(cl.own(make(clCreateKernel, built, "plain"), clReleaseKernel), cl.ints(1)));
    cl.launch(reaching(with(cl.own(make(clCreateKernel, built, "k"), clReleaseKernel), at, over), {small, large}));
  };
  expect_marked_findings(kSource, program, GetParam());
}

TEST_P(AllocationTable, FreedNodeOfAListIsReportedWithItsHistory) {
  static constexpr const char* kSource = R"(
    typedef struct Node { global struct Node* next; long value; } Node;
    kernel void sum(ulong head, global int* out) {
      for (global Node* node = (global Node*)head; node; node = node->next) out[0]++;
    })";
  const auto program = [](bool frees) {
    return [=](Session& cl) {
      std::vector<void*> nodes = list_of(cl, 37);
      const cl_ulong head = address_of(nodes[0]);
      if (frees) {
        cl.release(nodes[20]);
        nodes[20] = zeros_in_svm(cl, 4);
      }
      cl_mem out = cl.ints(1);
      cl.launch(reaching(with(cl.kernel("sum", kSource), head, out), nodes));
      show("nodes", cl.read(out, 1)[0]);
    };
  };
  EXPECT_THAT(run(program(false)), AllOf(IsClean(), RanOnlyTwins(), Prints("nodes=37\n")));
  EXPECT_THAT(run(program(true)),
              AllOf(HasOnlyError({{"kind", "use-after-release"}, {"line", 4}, {"offset", 0}, {"buffer_size", 16}}),
                    Logs({"which had been freed", "created at", "released at", "list_of"}), Prints("nodes=21\n")));
}

TEST(StoredPointer, NodesOfAListShareOneReport) {
  static constexpr const char* kSource = R"(
    kernel void walk(ulong at, int over) {
      for (; at; at = *(global ulong*)at) ((global long*)at)[1 + over] = 1;  //> oob-write; offset=16; count=1100
    })";
  expect_marked_findings(kSource, [](Session& cl, int over) {
    const std::vector<void*> nodes = list_of(cl, 1100);
    cl.launch(reaching(with(cl.kernel("walk", kSource), address_of(nodes[0]), over), nodes));
  });
}

TEST(StoredPointer, BufferOverPartOfAnAllocationDoesNotLimitIt) {
  static constexpr const char* kSource = R"(
    kernel void k(global int* part, ulong whole, int over) {
      part[0] = ((global int*)whole)[15 + over];  //> oob-read; offset=64; buffer_size=64
    })";
  expect_marked_findings(kSource, [](Session& cl, int over) {
    void* block = zeros_in_svm(cl, 16);
    cl_mem part = cl.buffer(16, CL_MEM_USE_HOST_PTR, block);
    cl.launch(reaching(with(cl.kernel("k", kSource), part, address_of(block), over), {block}));
    cl.finish();
  });
}

TEST(StoredPointer, RepeatedLaunchSeesAFreeBeforeIt) {
  const Result result = run([](Session& cl) {
    void* block = cl.svm(64);
    cl_kernel kernel = with(cl.kernel("poke", kPoke), address_of(block), 2);
    for (int i = 0; i < 300; ++i) cl.launch(kernel);
    cl.finish();
    cl.release(block);
    cl.launch(kernel);
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "use-after-release"}, {"launch", 301}, {"offset", 8}}));
}

TEST(StoredPointer, LaunchInFlightIsJudgedByTheAllocationsOfItsTime) {
  const Result result = run([](Session& cl) {
    void* block = cl.svm(64);
    cl_event gate = cl.user_event();
    cl.launch(with(cl.kernel("poke", kPoke), address_of(block), 16), {.after = gate});
    for (size_t size = 1; size < 20; ++size) cl.launch(with(cl.kernel("poke", kPoke), address_of(cl.svm(size * 4)), 0));
    must(clSetUserEventStatus(gate, CL_COMPLETE));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "oob-write"}, {"launch", 1}, {"buffer_size", 64}}));
}

TEST(StoredPointer, AddressesThatALaunchInFlightKnowsAreNotHandedOutAgain) {
  static constexpr const char* kSource = R"(
    kernel void fill(global const ulong* address) { ((global int*)*address)[7] = 1; })";
  const Result result = run({.device = Device::pocl}, [](Session& cl) {
    void* old = cl.svm(4);
    auto* address = static_cast<cl_ulong*>(cl.svm(sizeof(cl_ulong)));
    cl_event gate = cl.user_event();
    cl.launch(with(cl.kernel("fill", kSource), Svm{address}), {.after = gate});
    cl.release(old);
    ask<cl_uint>(clGetContextInfo, cl.context, CL_CONTEXT_REFERENCE_COUNT);  // This ends the quarantine.
    void* later = cl.svm(32);
    require(later != old);
    cl_command_queue other = cl.new_queue();
    const cl_ulong value = address_of(later);
    cl_event copied = nullptr;
    must(clEnqueueSVMMemcpy(other, CL_TRUE, address, &value, sizeof value, 0, nullptr, &copied));
    must(clReleaseEvent(copied));
    must(clSetUserEventStatus(gate, CL_COMPLETE));
    cl.finish();
  });
  EXPECT_THAT(result, IsClean());
}

TEST(StoredPointer, MemoryThatClsanDoesNotKnowIsLeftAlone) {
  for (const char* zone : {"redzone=4096", "redzone=0"}) {
    const Result result = run({.device = Device::pocl, .options = {zone}}, [](Session& cl) {
      cl_kernel kernel = cl.kernel("poke", kPoke);
      // More than the quarantine holds, so that the heap has these addresses again.
      for (int i = 0; i < 1100; ++i) cl.release(cl.svm(16));
      std::vector<std::vector<int>> arrays(40, std::vector<int>(2048));
      for (std::vector<int>& array : arrays) cl.launch(with(kernel, address_of(&array[1024]), 1023));
      cl.finish();
      for (const std::vector<int>& array : arrays) require(array.back() == 1);
    });
    EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins())) << zone;
  }
}

TEST(StoredPointer, AllocationsBeyondTheLimitDrawANote) {
  const Result result = run({.device = Device::pocl, .options = {"redzone=0"}}, [](Session& cl) {
    std::vector<void*> blocks(32001);
    for (void*& block : blocks) block = clSVMAlloc(cl.context, CL_MEM_READ_WRITE, 4, 0);
    cl.launch(with(cl.kernel("poke", kPoke), address_of(std::ranges::min(blocks)), 1));
    cl.finish();
    for (void* block : blocks) clSVMFree(cl.context, block);
  });
  EXPECT_THAT(result, AllOf(HasOnlyError({{"kind", "oob-write"}}), HasNote({{"message", Mentions({"32000"})}})));
}

TEST(StoredPointer, LeanTwinFindsAnOverrunAndAFreedAllocation) {
  static constexpr const char* kSource = R"(
    kernel void k(int over, ulong live, ulong stale) {
      ((global int*)live)[3 + (over == 1)] = over == 2 ? *(global int*)stale : 0;
    })";
  for (const int over : {1, 2}) {
    const Result result = run_on_a_gpu([=](Session& cl) {
      void* live = cl.svm(16);
      void* stale = cl.svm(64);
      cl.release(stale);
      cl_kernel kernel = reaching(with(cl.kernel("k", kSource), 0, address_of(live), address_of(stale)), {live});
      launch_until_lean_and_once_more(cl, kernel, {}, over);
    });
    EXPECT_THAT(result, AllOf(HasOnlyError({{"kind", over == 1 ? "oob-write" : "use-after-release"},
                                            {"buffer_size", over == 1 ? 16 : 64}}),
                              Logs({"lean twin"})));
  }
}

TEST(DeepStoredPointer, RacesAndUnwrittenBytesAreFoundBehindIt) {
  static constexpr const char* kSource = R"(
    kernel void write(ulong cells, int over) { ((global int*)cells)[get_global_id(0) * !over] = get_global_id(0); }  //> data-race; message~SVM
    kernel void read(ulong cells, global int* out) { out[0] = ((global int*)cells)[1]; }  //> uninit-read; offset=4; hint~new memory
  )";
  const auto program = [](Session& cl, int over) {
    void* cells = cl.svm(8);
    cl.launch(reaching(with(cl.kernel("write", kSource), address_of(cells), over), {cells}), {2, 1});
    cl.launch(reaching(with(cl.kernel("read", kSource), address_of(cells), cl.ints(1)), {cells}));
  };
  expect_marked_findings(kSource, program, Device::pocl, Mode::deep);
}

TEST_P(AllocationTable, WritesThroughStoredPointersCountAsWrites) {
  static constexpr const char* kSource = R"(
    kernel void publish(global ulong* addresses, global int* buffer) { addresses[0] = (ulong)buffer; }
    kernel void write(global const ulong* addresses, ulong svm, global int* twice, global int* again) {
      local int first[2], second[2];
      local int* starts[2] = {first, second};
      *(global int*)addresses[0] = 1;
      ((global int*)svm)[0] = 2;
      ((global int*)(svm - 0x40000))[0x10001] = 3;
      *(global int*)(ulong)twice = 4;
      for (int i = 0; i < 4; i++) starts[i / 2][i % 2] = 5;
      again[1] = first[0] + first[1] + second[0] + second[1];
    }
    kernel void read(global int* buffer, global int* svm, global int* twice) {
      buffer[0] += svm[0] + svm[1] + twice[0] + twice[1];
    })";
  const Result result = run({.mode = Mode::deep}, [](Session& cl) {
    cl_mem addresses = cl.buffer(8);
    cl_mem buffer = cl.buffer(4);
    cl_mem twice = cl.buffer(8);
    void* svm = cl.svm(8);
    cl.launch(with(cl.kernel("publish", kSource), addresses, buffer));
    cl.launch(reaching(with(cl.kernel("write", kSource), addresses, address_of(svm), twice, twice), {svm}));
    cl.launch(with(cl.kernel("read", kSource), buffer, Svm{svm}, twice));
    show("sum", cl.read(buffer, 1)[0]);
  });
  EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins(), Prints("sum=30\n")));
}

}  // namespace
}  // namespace clsan::testing
