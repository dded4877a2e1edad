// A kernel that is launched often on a GPU moves to a lean twin. Its faults must still be found and neutralised.

#include <cstdlib>
#include <numeric>
#include <random>
#include <set>
#include <thread>

#include "harness/busy_kernels.h"
#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

constexpr size_t kItems = 64;
constexpr const char* kLeanDetail = "only one bad access of each work-item";

/// The kernel's first argument says whether it is to fault. The last launch is the only one that does.
void fault_once_when_lean(Session& cl, cl_kernel kernel, int armed = 1) {
  launch_until_lean_and_once_more(cl, kernel, {kItems, kItems}, armed);
}

ResultMatcher RanLean() { return Logs({kLeanDetail}); }

/// Each line faults in a work-item of its own. The pointers lead to 32 bytes each.
void expect_marks_when_lean(const std::string& helpers, const std::string& body) {
  const std::string source = "#define over (armed & (get_global_id(0) == __LINE__))\n" + helpers +
                             "kernel void k(int armed, global int* g, constant int* c, local int* l) {" + body + "}";
  const auto result = [&](int armed) {
    return run_on_a_gpu([&](Session& cl) {
      fault_once_when_lean(cl, with(cl.kernel("k", source.c_str()), 0, cl.ints(8), cl.ints(8), Local{32}), armed);
    });
  };
  EXPECT_THAT(result(0), AllOf(IsClean(), RanOnlyTwins()));
  EXPECT_THAT(result(1), AllOf(FindsWhatIsMarkedIn(source), RanLean()));
}

TEST(LeanTwin, FaultThatHappensOnceIsFoundInEachAddressSpace) {
  expect_marks_when_lean("", R"(
    constant short table[3] = {1, 2, 3};
    local long tile[4];
    int own[5] = {0}, single = 0, x = 0;
    x += g[7 + over];      //> oob-read; kernel=k; arg_name=g; offset=32; buffer_size=32; work_item=[6,0,0]; launch=41
    x += g[-over];         //> oob-read; offset=-4; access_size=4; count=1; work_item=[7,0,0]
    x += c[7 + over];      //> oob-read; arg_name=c; offset=32
    x += table[2 + over];  //> oob-read; offset=6; buffer_size=6; message~constant array table
    x += l[7 + over];      //> oob-read; arg_name=l; offset=32; buffer_size=32
    x += tile[3 + over];   //> oob-read; offset=32; access_size=8; message~local array tile
    x += own[4 + over];    //> oob-read; offset=20; buffer_size=20; message~private array own
    *(g + 7 + over) = x;   //> oob-write; arg_name=g; offset=32; hint~one past the end
    l[-over] = x;          //> oob-write; arg_name=l
    (&single)[over] = x;   //> oob-write; message~private variable single
    g[7 + over] += x * 2;  //> oob-write
    l[7 + over]++;         //> oob-write
    atomic_inc(g + 7 + over);                            //> oob-write
    x += vload4(1 + over, g).y;                          //> oob-read; access_size=16
    x += vload3(1, g + 2 + over).y;                      //> oob-read; access_size=12
    x += vload_half(15 + over, (global half*)g);         //> oob-read; access_size=2
    vstore2((int2)x, 3 + over, l);                       //> oob-write; arg_name=l
    x += *(global int*)((global char*)g + 4 + over);     //> misaligned-access
    ((global int4*)g)[0][3 + over] = x;                  //> oob-write; offset=16; buffer_size=16
  )");
}

TEST(LeanTwin, IndexOfAnyTypeIsComparedInFull) {
  expect_marks_when_lean("", R"(
    int x = g[(long)over << 32];            //> oob-read; offset=17179869184
    x += g[-((long)over << 32)];            //> oob-read; offset=-17179869184
    x += g[0U - over];                      //> oob-read; offset=17179869180
    x += g[over ? INT_MIN : 0];             //> oob-read; offset=-8589934592
    x += g[(char)-over];                    //> oob-read; offset=-4
    x += g[(uchar)-over];                   //> oob-read; offset=1020
    x += vload2(-over, g).x;                //> oob-read; offset=-8
    x += vload2((ulong)over << 32, g).x;    //> oob-read; offset=34359738368
    g[0] = x;
  )");
}

TEST(LeanTwin, PointerThatHasMovedKeepsItsBounds) {
  expect_marks_when_lean(R"(
    typedef struct { int head, list[2], tail; } Record;
    int get(global int* p, int i) { return p[i]; }  //> oob-read
    int back(global int* p, int i) { return p[i]; }  //> oob-read
    int pass_on(global int* p, int i) { return back(p, i); }
    int walk(global int* p, int i) { p += 2; return p[i]; }  //> oob-read
    int tail(global Record* r, int i) { return r[i].tail; }  //> oob-read
  )",
                         R"(
    local Record records[3];
    global int* middle = g + 4;
    int x = get(g, 7) + get(g + 4, 3 + over);
    x += pass_on(middle, -4 - over);
    x += walk(g, -2) + walk(g, 5 + over);
    x += tail((global Record*)g, 1 + over);
    records[2 + over].head = x;          //> oob-write; offset=48; buffer_size=48
    x += records[1].list[1 + over];      //> oob-read; offset=8; buffer_size=8; message~list
    if (get_global_id(0) != 0) return;
    g[0] = x;
  )");
}

TEST(LeanTwin, LoopThatIsCheckedBeforehandStillHasItsFaultsFound) {
  expect_marks_when_lean("", R"(
    local int tile[4][8];
    global int* middle = g + 4;
    int x = 0, n, row = g[0];
    n = 8 + over; for (int k = 0; k < n; k++) x += g[k];                   //> oob-read
    n = 7 + over; for (uint k = 0; k <= n; k++) x += *(c + k);             //> oob-read; arg_name=c
    n = over;     for (int k = 0; k < 8; k++) x += g[7 - n - k];           //> oob-read
    n = over;     for (int k = 0; k < 8; k++) x += middle[k - 4 - n];      //> oob-read
    n = 9 + over; for (size_t k = 0; k < n; k += 3) l[k + 1] = x;          //> oob-write
    n = 8 + over; for (int k = 0; k < 4; k++) x += tile[k][n + row - 1];   //> oob-read
    n = 2 + over; for (int k = 0; k < 4; k++) { int at = k * n; x += g[at + 1]; }   //> oob-read
    n = 4 + over; for (int k = 0; k < n; k++) x += vload2(k, g).y;         //> oob-read; access_size=8
    n = over << 30; for (uint k = 0; k < 5; k++) x += g[k * n];            //> oob-read
    n = over;     for (int k = 0; k < 8; k++) { x += g[k]; k += n * 8; x += g[k]; }   //> oob-read
    n = 0; int d = over; for (int k = 0; k < 8; k++) { x += g[k + n]; n = d; }        //> oob-read
    n = over;     for (int k = 0; k < 8; k++) x += g[k * (7 - k) * n];     //> oob-read
    n = 4 + 2 * over; for (int k = 0; k < 5; k++) x += *(global int*)((global char*)g + k * n);  //> misaligned-access
    enum { kShift = 0 };
    n = over;     for (int k = 0; k < 7; k++) { enum { kShift = 2 }; x += g[k + n * kShift]; }    //> oob-read
    n = 8 + over;
#pragma unroll 2
    for (int k = 0; k < n; k++) x += g[k];  //> oob-read
    l[0] = x;
  )");
}

/// A kernel whose work-items each run one loop, with an index that is made of its counter and of run-time values.
class RandomLoops {
 public:
  explicit RandomLoops(unsigned seed) : random_(seed) {
    for (size_t item = 0; item < kItems; ++item) {
      source += "if (id == " + std::to_string(item) + ") " + loop() + "\n";
      for (int value = 0; value < 4; ++value) values.push_back(static_cast<int>(random_() % 12) - 2);
    }
    source += "out[id] = sum; }";
  }

  std::string source = R"(kernel void k(int armed, global int* out, global const int* in, global const int4* values) {
      const int id = get_global_id(0), a = values[id].x, b = values[id].y, n = armed * (values[id].w + 3);
      const uint u = values[id].z;
      global const int* middle = in + 16;
      int sum = 0;
      if (!armed) return;
)";
  std::vector<int> values;

 private:
  std::string one_of(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }

  std::string index(int depth) {
    if (depth == 0) return one_of({"k", "k", "k", "a", "b", "u", "3", "(long)b", "(uint)k", "(size_t)k"});
    const std::string left = index(depth - 1);
    const std::string operation = one_of({" + ", " + ", " - ", " * "});
    return "(" + left + operation + index(static_cast<int>(random_() % depth)) + ")";
  }

  std::string loop() {
    std::string text = "for (" + one_of({"int", "uint", "long", "size_t"});
    text += " k = " + one_of({"0", "1", "a"});
    text += "; k " + one_of({"<", "<="});
    text += " n; " + one_of({"k++", "k += 2", "k += 3"});
    text += ") { " + one_of({"int", "uint", "long"});
    text += " at = " + index(1 + static_cast<int>(random_() % 2));
    return text + "; sum = sum * 3 % 1009 + " + one_of({"in[at]", "middle[at]", "*(in + at + k)", "vload2(at, in).y"}) +
           "; }";
  }

  std::mt19937 random_;
};

std::set<std::string> lines_with_findings(const Result& result) {
  std::set<std::string> lines;
  for (const Record& finding : result.findings) lines.insert(finding.at("line"));
  return lines;
}

TEST(LeanTwin, RandomLoopsGiveTheResultsAndTheFaultsOfAFullTwin) {
  const char* chosen = std::getenv("CLSAN_TEST_SEED");
  RandomLoops loops(chosen ? std::stoul(chosen) : 1);
  const Program program = [&](Session& cl) {
    std::vector<int> numbers(48);
    std::iota(numbers.begin(), numbers.end(), 1);
    const auto filled = [&](std::vector<int>& ints) {
      return cl.buffer(ints.size() * sizeof(int), CL_MEM_COPY_HOST_PTR, ints.data());
    };
    cl_mem out = cl.ints(kItems);
    fault_once_when_lean(cl, with(cl.kernel("k", loops.source.c_str()), 0, out, filled(numbers), filled(loops.values)));
    for (const int sum : cl.read(out, kItems)) show("sum", sum);
  };
  const Result full = run_on_a_gpu(program, {"lean-twins=0"});
  const Result lean = run_on_a_gpu(program);
  EXPECT_THAT(lean, AllOf(RanLean(), Prints(full.out))) << loops.source;
  EXPECT_EQ(lines_with_findings(lean), lines_with_findings(full)) << loops.source;
}

constexpr const char* kShift = R"(kernel void k(int shift, global int* out, global int* in) {
    const int i = get_global_id(0);
    const int value = in[i + shift];
    if (i % 2 == 1) { out[i] = value + 1; return; }
    out[i + 2 * shift] = value + 1;
  })";

TEST(LeanTwin, BadReadGivesZeroAndBadWriteIsLeftOut) {
  const Result result = run_on_a_gpu([](Session& cl) {
    std::vector<int> sevens(2 * cl.base_alignment() + kItems, 7);
    cl_mem in = cl.buffer(sevens.size() * sizeof(int), CL_MEM_COPY_HOST_PTR, sevens.data());
    cl_mem out = cl.ints(kItems + 1);
    const size_t bytes = kItems * sizeof(int);
    fault_once_when_lean(cl,
                         with(cl.kernel("k", kShift), 0, cl.sub_buffer(out, 0, bytes), cl.sub_buffer(in, 0, bytes)));
    const std::vector<int> values = cl.read(out, kItems + 1);
    require(values[kItems - 2] == 8 && values[kItems - 1] == 1 && values[kItems] == 0);
  });
  EXPECT_THAT(result, AllOf(ExitsWith(kErrorExitCode), RanLean(), HasFindings(2),
                            HasFinding({{"kind", "oob-read"}, {"line", 3}, {"work_item", "[63,0,0]"}}),
                            HasFinding({{"kind", "oob-write"}, {"line", 5}, {"work_item", "[62,0,0]"}})));
}

constexpr const char* kCopy = R"(kernel void k(int over, global int* out, global int* in) {
    for (int i = 0; i < in[0] + 4 + 3 * over && get_global_id(0) == 0; i++)
      out[i] = in[i];
  })";

ResultMatcher FindsBothInFull(int launch) {
  return AllOf(HasFinding({{"kind", "oob-read"}, {"arg_name", "in"}, {"offset", 16}, {"count", 3}, {"launch", launch}}),
               HasFinding({{"kind", "oob-write"}, {"arg_name", "out"}, {"offset", 16}, {"count", 3}}),
               Logs({"the farthest was at byte 24"}));
}

TEST(LeanTwin, FaultThatRecursIsRecordedInFull) {
  const auto result = [](int recurrences) {
    return run_on_a_gpu([=](Session& cl) {
      cl_kernel kernel = with(cl.kernel("k", kCopy), 0, cl.ints(4), cl.ints(4));
      fault_once_when_lean(cl, kernel);
      for (int launch = 0; launch < recurrences; ++launch) cl.launch(kernel, {kItems, kItems});
      cl.finish();
    });
  };
  const auto brief =
      HasFinding({{"kind", "oob-write"},
                  {"line", 3},
                  {"arg_name", "out"},
                  {"work_item", "[0,0,0]"},
                  {"offset", kAbsent},
                  {"message", Mentions({"wrote 4 bytes outside out (argument 1), which has 16 bytes"})}});
  EXPECT_THAT(result(0), AllOf(RanLean(), HasFindings(1), brief));
  EXPECT_THAT(result(1), AllOf(HasFindings(3), brief, FindsBothInFull(42)));
}

TEST(LeanTwin, FaultThatRecursIsRecordedInFullEvenIfTheProgramDoesNotWait) {
  const Result result = run_on_a_gpu([](Session& cl) {
    cl_command_queue queue = cl.new_queue(CL_QUEUE_PROFILING_ENABLE);
    const Launch each{kItems, kItems, queue};
    cl_kernel kernel = with(cl.kernel("k", kCopy), 0, cl.ints(4), cl.ints(4));
    for (int launch = 0; launch < kLaunchesUntilLean; ++launch) cl.launch(kernel, each);
    cl_event event = cl.launch_with_event(with(kernel, 1), each);
    must(clFlush(queue));
    // This tells the program that the launch has ended, and not clsan.
    cl_ulong end = 0;
    while (clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr) != CL_SUCCESS)
      std::this_thread::yield();
    cl.launch(kernel, each);
    cl.launch(kernel, each);
    must(clFinish(queue));
  });
  EXPECT_THAT(result, FindsBothInFull(43));
}

TEST(LeanTwin, CanBeTurnedOff) {
  const Result result = run_on_a_gpu(
      [](Session& cl) { fault_once_when_lean(cl, with(cl.kernel("k", kCopy), 0, cl.ints(4), cl.ints(4))); },
      {"lean-twins=0"});
  EXPECT_THAT(result, AllOf(HasFindings(2), FindsBothInFull(41)));
}

TEST(LeanTwin, LoopThatRunsAwayOnZerosEnds) {
  expect_marks_when_lean("", R"(
    int i = 7;
    while (g[i] != over) i++;  //> oob-read
  )");
}

TEST(LeanTwin, OneBadAccessDoesNotCutALongLoopShort) {
  constexpr const char* source = R"(kernel void k(int over, global int* out, global int* in) {
      int turns = in[over];
      while (turns != 20000 * over) turns++;
      out[get_global_id(0)] = turns;
    })";
  const Result result = run_on_a_gpu([&](Session& cl) {
    cl_mem out = cl.ints(kItems);
    fault_once_when_lean(cl, with(cl.kernel("k", source), 0, out, cl.ints(1)));
    show("turns", cl.read(out, 1).front());
  });
  EXPECT_THAT(result, AllOf(RanLean(), Prints("turns=20000\n"), HasOnlyError({{"kind", "oob-read"}, {"offset", 4}})));
}

TEST(LeanTwin, SamplerThatIsAnArgumentStillNormalises) {
  constexpr const char* source = R"(kernel void k(int over, global float* out, image2d_t from, sampler_t scaled) {
      if (get_global_id(0) != 0) return;
      const float4 pixel = read_imagef(from, scaled, (float2)(0.9f + over, 0));  //> oob-read; message~pixel (7,0,0)
      out[over] = pixel.x;                                                       //> oob-write
    })";
  const Result result = run_on_a_gpu([&](Session& cl) {
    cl.need(CL_DEVICE_IMAGE_SUPPORT, CL_TRUE);
    const cl_image_format format{CL_RGBA, CL_FLOAT};
    const cl_image_desc shape{.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 2};
    cl_mem image = cl.image(format, shape);
    cl_sampler sampler =
        cl.own(make(clCreateSampler, cl.context, CL_TRUE, CL_ADDRESS_NONE, CL_FILTER_NEAREST), clReleaseSampler);
    fault_once_when_lean(cl, with(cl.kernel("k", source), 0, cl.ints(1), image, sampler));
  });
  EXPECT_THAT(result, AllOf(FindsWhatIsMarkedIn(source), RanLean()));
}

TEST(LeanTwin, LaunchThatCouldBreakAFlagKeepsTheFullTwin) {
  constexpr const char* source = R"(kernel void k(int armed, global int* out, global int* in) {
      if (armed) in[in[1]] = 5;
      out[in[1]] = in[0];
    })";
  const Result result = run_on_a_gpu([&](Session& cl) {
    std::vector<int> zeros(2);
    cl_mem out = cl.buffer(sizeof(int), CL_MEM_WRITE_ONLY);
    cl_kernel kernel = with(cl.kernel("k", source), 0, out, cl.ints(2));
    fault_once_when_lean(cl, kernel, 0);
    cl.launch(with(kernel, 1, out, cl.buffer(2 * sizeof(int), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, zeros.data())),
              {kItems, kItems});
    show("out", cl.read(out, 1).front());
  });
  EXPECT_THAT(result, AllOf(Prints("out=5\n"), HasOnlyError({{"kind", "readonly-write"}, {"arg_name", "in"}})));
}

TEST(LeanTwin, PointerIntoTheMiddleOfSvmKeepsTheFullTwin) {
  constexpr const char* source = "kernel void k(int over, global int* p) { atomic_inc(p - 4 - over); }";
  const Result result = run_on_a_gpu([&](Session& cl) {
    fault_once_when_lean(cl, with(cl.kernel("k", source), 0, Svm{static_cast<int*>(cl.svm(64)) + 4}));
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "oob-write"}, {"offset", -4}, {"launch", 41}}));
}

TEST(LeanTwin, IsNotUsedWhereBadAccessesAreToBePerformed) {
  const Result result = run_on_a_gpu(
      [](Session& cl) {
        cl_mem out = cl.ints(8);
        std::vector<int> values{0, 1, 2, 3, 4, 5, 6, 7};
        cl_mem in = cl.buffer(values.size() * sizeof(int), CL_MEM_COPY_HOST_PTR, values.data());
        fault_once_when_lean(cl, with(cl.kernel("k", kCopy), 0, out, cl.sub_buffer(in, 0, 4 * sizeof(int))));
        show("last", cl.read(out, 7).back());
      },
      {"perform-bad-accesses=1"});
  EXPECT_THAT(result, AllOf(Prints("last=6\n"), HasOnlyError({{"kind", "oob-read"}, {"count", 3}})));
}

}  // namespace
}  // namespace clsan::testing
