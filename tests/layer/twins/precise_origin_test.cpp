// In precise mode an access is checked against the memory that its pointer came from.

#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

/// For a kernel `k` that takes 4 ints, 8 ints and `over`.
void expect_marks_with_two_buffers(const char* source) {
  expect_marked_findings(
      source, [&](Session& cl, int over) { cl.launch(with(cl.kernel("k", source), cl.ints(4), cl.ints(8), over)); });
}

class PreciseMemory : public OnEachDevice {};
INSTANTIATE_TEST_SUITE_P(, PreciseMemory, each_device(), device_name);

TEST_P(PreciseMemory, SubBuffersSvmHostMemoryAndNullHaveTheirOwnBounds) {
  static constexpr const char* kSource = R"(
    kernel void k(global int* part, global int* svm, global int* host, global int* none, int over) {
      part[3 + over] = 1;   //> oob-write; arg_name=part; offset=16; buffer_size=16
      part[-over] = 1;      //> oob-write; arg_name=part; offset=-4
      svm[5 + over] = 1;    //> oob-write; arg_name=svm; offset=32; buffer_size=32
      svm[-2 - over] = 1;   //> oob-write; arg_name=svm; offset=-4
      host[2 + over] = 1;   //> oob-write; arg_name=host; offset=12; buffer_size=12
      if (none || over) part[0] = none[1];  //> oob-read; arg_name=none; offset=4; message~which is null
    })";
  const auto program = [](Session& cl, int over) {
    alignas(4096) static int host[4];
    cl_mem part = cl.sub_buffer(cl.buffer(4 * cl.base_alignment()), cl.base_alignment(), 16);
    const Svm inside{static_cast<int*>(cl.svm(32)) + 2};
    cl.launch(with(cl.kernel("k", kSource), part, inside, cl.buffer(12, CL_MEM_USE_HOST_PTR, host), cl_mem{}, over));
    cl.finish();
    require(host[3] == 0);
  };
  expect_marked_findings(kSource, program, GetParam());
}

TEST(PreciseOrigin, BoundsFollowEachNewArgument) {
  static constexpr const char* kSource = R"(
    kernel void k(global int* cells, local int* scratch) {
      scratch[7] = 1;          //> oob-write; buffer_size=28; launch=3
      cells[7] = scratch[0];   //> oob-write; buffer_size=28; launch=2
    })";
  expect_marked_findings(kSource, [](Session& cl, int over) {
    cl_kernel kernel = cl.kernel("k", kSource);
    const size_t count = 8 - over;
    cl.launch(with(kernel, cl.ints(8), Local{32}));
    cl.launch(with(kernel, cl.ints(count)));
    cl.launch(with(kernel, cl.ints(8), Local{count * sizeof(int)}));
  });
}

TEST(PreciseOrigin, PointersAreFollowedThroughHelpersChoicesStructsAndLoops) {
  expect_marks_with_two_buffers(R"(
    typedef struct { int count; global int* cells; } View;
    int at(global const int* p, int i) { return p[i]; }  //> oob-read; arg_name=small  //> oob-read; arg_name=large
    int forward(global const int* p, int i) { return at(p + 1, i - 1); }
    void set(int* p, int i) { p[i] = 1; }                //> oob-write; offset=12; message~private array own
    global int* second(global int* a, global int* b) { return b + 1; }
    int last(View view) { return view.cells[view.count - 1]; }  //> oob-read; arg_name=large; offset=32

    kernel void k(global int* small, global int* large, int over) {
      int own[3], x = at(small, 3 + over) + forward(large, 7 + over);
      set(own, 2 + over);
      x += second(large, small)[2 + over];     //> oob-read; arg_name=small; offset=16
      x += (over ? small : large)[7];          //> oob-read; arg_name=small; offset=28
      global int* p = large;
      if (over) p = small;
      x += p[4];                               //> oob-read; arg_name=small; offset=16
      for (p = large; p < large + 8 + 3 * over;) x += *p++;  //> oob-read; offset=32; count=3; details~byte 40
      global int *a = large, *b = small;
      for (int i = 0; i <= over; i++) {
        x += a[5];                             //> oob-read; arg_name=small; count=1
        p = a, a = b, b = p;
      }
      const View view = {8 + over, large};
      x += last(view);
      x += ((global int*)(ulong)small)[3 + over];  //> oob-read; arg_name=small; offset=16
      x += (small + 1000)[-1000] + (small - 1)[1];
      x += small[over * (large - small)];      //> oob-read; arg_name=small
      large[0] = x + own[2];
    })");
}

TEST(PreciseOrigin, ArraysInStructsEndWithTheMember) {
  expect_marks_with_two_buffers(R"(
    typedef struct { int id; int inner[2]; int after; } Cell;
    typedef struct { int count; int items[1]; } List;
    kernel void k(global Cell* one, global Cell* two, int over) {
      Cell own = two[1 + over];           //> oob-read; offset=32; access_size=16
      one->inner[1 + over] = 1;           //> oob-write; arg_name=one; offset=8; buffer_size=8; message~array inner
      two[1].inner[-over] = 1;            //> oob-write; arg_name=two; offset=-4; buffer_size=8
      own.inner[1 + over] = 1;            //> oob-write; offset=8; message~inner in the private variable own
      two[1 + over].after = own.id;       //> oob-write; offset=44; access_size=4; buffer_size=32
      one[over] = own;                    //> oob-write; offset=16; access_size=16
      ((global List*)two)->items[6 + over] = 1;  //> oob-write; offset=32; buffer_size=32
      int grid[2][3] = {{0}};
      one->id = grid[0][5 + over];        //> oob-read; offset=24; buffer_size=24
    })");
}

TEST(PreciseOrigin, BoundsSurviveInPrivateStructsAndBehindPointersToPointers) {
  expect_marks_with_two_buffers(R"(
    typedef struct { int* slots; int depth; } Stack;
    typedef struct { global int* cells; } Row;
    void push(Stack* stack) { stack->slots[stack->depth++] = 1; }  //> oob-write; offset=16; message~array first  //> oob-write; offset=16; message~array second
    Stack stack_over(int* room) { Stack made; made.slots = room; made.depth = 0; return made; }
    void emit(char** cursor) { *(*cursor)++ = 1; }     //> oob-write; offset=3; count=3; message~array text
    void skip(global int** cursor, int n) { *cursor += n; }
    int at(int* p, int i) { int** alias = &p; return (*alias)[i]; }  //> oob-read; offset=8; message~array pair

    kernel void k(global int* small, global int* large, int over) {
      int first[4], second[4], pair[2] = {1, 2};
      Stack stacks[2] = {{first, 0}, stack_over(second)};
      for (int i = 0; i < 8 + 2 * over; i++) push(&stacks[i % 2]);
      large[0] = first[3] + second[3] + at(pair, 1 + over);
      global int* moved = small;
      skip(&moved, 3 + 5000 * over);
      *moved = 1;                                      //> oob-write; arg_name=small; offset=20012
      const Row row = {large + 7 + 9000 * over};
      row.cells[0] = 1;                                //> oob-write; arg_name=large; offset=36028
      char text[3], *cursor = text;
      for (int i = 0; i < 3 + 3 * over; i++) emit(&cursor);
    })");
}

TEST(PreciseOrigin, PointerThatIsMovedAsANumberKeepsItsBounds) {
  expect_marks_with_two_buffers(R"(
    constant int table[2] = {1, 2};
    kernel void k(global int* small, global int* large, int over) {
      int x = *(global int*)((size_t)small + over * 48);  //> oob-read; arg_name=small; offset=48
      x += *(global int*)((ulong)(large + 1) - 4 - 8 * over);  //> oob-read; arg_name=large; offset=-8
      for (size_t at = (size_t)large, end = at + 32 + 12 * over; at < end; at += 4)
        x += *(global int*)at;                            //> oob-read; arg_name=large; offset=32; count=3
      x += *(global int*)(((size_t)(small + 5 * over) + 15) & ~15);  //> oob-read; arg_name=small; offset=32
      x += *(constant int*)(4 + 8 * over + (size_t)table);  //> oob-read; offset=12; message~array table
      int own[2] = {x, x};
      large[0] = *(int*)((size_t)own + 4 + 40000 * over);  //> oob-read; offset=40004; message~array own
    })");
}

TEST(PreciseOrigin, NumberThatLeadsFromOneArrayToAnotherDrawsNoReport) {
  static constexpr const char* kSource = R"(
    constant int first[1] = {1}, second[1] = {2};
    kernel void k(global int* out, global int* other) {
      const long distance = (long)second - (long)first;
      out[0] = *(constant int*)((size_t)first + distance);
      size_t either = (size_t)first;
      if (out[0] == 2) either = (size_t)second;
      out[1] = *(constant int*)either;
      volatile long hidden[1] = {(long)other - (long)out};
      *(global int*)((size_t)out + hidden[0]) = 3;
      local int low[2], middle[2], high[2];
      low[0] = middle[0] = high[0] = 4;
      out[2] = ((local int*)((size_t)middle - 4))[1] + ((local int*)((size_t)middle + 12))[-3] + low[0] + high[0];
      out[3] = other[0];
    })";
  for (const Mode mode : {Mode::precise, Mode::deep}) {
    const Result result = run({.mode = mode}, [](Session& cl) {
      cl_mem out = cl.ints(4);
      cl.launch(with(cl.kernel("k", kSource), out, cl.ints(1)));
      require(cl.read(out, 4) == std::vector{2, 2, 16, 3});
    });
    EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins()));
  }
}

TEST(PreciseOrigin, StoredPointersAtTheEdgesOfNeighboursDrawNoReport) {
  static constexpr const char* kSource = R"(
    typedef struct { int *begin, *end; } Range;
    int ends(Range range) { return range.begin[0] + range.end[-1]; }
    int scratch(int n) { int own[8]; Range all = {own, own + 8}; for (int i = 0; i < 8; i++) all.begin[i] = n; return ends(all); }
    kernel void k(global int* out, int n) {
      int a[4] = {1, 1, 1, 1}, b[4] = {2, 2, 2, 2}, c[4] = {3, 3, 3, 3};
      Range ranges[3] = {{a, a + n}, {b, b + n}, {c, c + n}};
      for (int i = 0; i < n - 1; i++) out[0] += ends(ranges[i]) + scratch(i);
      out[1] = ((int*)((size_t)a + 4 * n))[-1] + ((int*)((size_t)b + 4 * n))[-1];
      int* one_based[3] = {a - 1, b - 1, c - 1};
      for (int i = 0; i < n - 1; i++) out[2] += one_based[i][1] + one_based[i][n];
    }
    kernel void many(global int* out, int n) {
      int a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10;
      int* ends[] = {&a + 1, &b + 1, &c + 1, &d + 1, &e + 1, &f + 1, &g + 1, &h + 1, &i + 1, &j + 1};
      for (int k = 0; k < n; k++) out[3] += ends[k][-1];
    })";
  for (const Mode mode : {Mode::precise, Mode::deep}) {
    const Result result = run({.mode = mode}, [](Session& cl) {
      cl_mem out = cl.ints(4);
      cl.launch(with(cl.kernel("k", kSource), out, 4));
      cl.launch(with(cl.kernel("many", kSource), out, 10));
      require(cl.read(out, 4) == std::vector{18, 3, 12, 55});
    });
    EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins()));
  }
}

TEST(PreciseOrigin, ArrayAtTheEndOfAStructEndsWhereTheNextStructBegins) {
  expect_marks_with_two_buffers(R"(
    typedef struct { int count; int items[3]; } Bucket;
    typedef struct { int count; int items[2]; } Message;
    typedef struct { int count; int items[1]; } Record;
    void add(global Bucket* bucket, int i) { bucket->items[i] = 1; }  //> oob-write; offset=12; message~array items
    kernel void other(global Message* all) { all[get_global_id(0)].count = 0; }
    kernel void k(global int* small, global Bucket* buckets, int over) {
      add(buckets + get_global_id(0), 2 + over);
      (*buckets).items[2 + over] = 1;   //> oob-write; offset=12; buffer_size=12
      const Message headers[2] = {{0}, {1}};
      global Message* message = (global Message*)buckets;
      message->count = headers[over].count;
      message->items[6 + over] = *(global int*)(message + 1);  //> oob-write; offset=32; buffer_size=32
      ((global Record*)buckets + get_global_id(0))->items[5] = 1;
    })");
}

TEST(PreciseOrigin, ArraysOfEventsHaveBounds) {
  static constexpr const char* kSource = R"(
    void start(event_t* done, local int* to, global int* from) { *done = async_work_group_copy(to, from, 1, 0); }  //> oob-write; offset=16
    kernel void k(global int* cells, int over) {
      local int tile[8];
      event_t copies[2], more[2];
      for (int i = 0; i < 2 + over; i++) copies[i] = async_work_group_copy(tile + i, cells + i, 1, 0);  //> oob-write; message~array copies
      wait_group_events(2 + over, copies);  //> oob-read; offset=16; buffer_size=16
      for (int i = 0; i < 2 + over; i++) start(more + i, tile + 4 + i, cells);
      for (int i = 0; i < 2; i++) wait_group_events(1, &more[i]);
      cells[4 + get_local_id(0)] = tile[1] + tile[5];
    })";
  expect_marked_findings(
      kSource, [](Session& cl, int over) { cl.launch(with(cl.kernel("k", kSource), cl.ints(8), over), {4, 4}); });
}

TEST(PreciseOrigin, KernelThatCallsAKernelIsTheOneNamed) {
  static constexpr const char* kSource = R"(
    kernel void callee(global int* p, int i) {
      p[i] = 1;  //> oob-write; kernel=k; arg_name=large; offset=32  //> oob-write; kernel=callee; arg_name=p; offset=16
    }
    kernel void k(global int* small, global int* large, int over) { callee(large + 2, 5 + over); })";
  expect_marked_findings(kSource, [](Session& cl, int over) {
    cl.launch(with(cl.kernel("k", kSource), cl.ints(4), cl.ints(8), over));
    cl.launch(with(cl.kernel("callee", kSource), cl.ints(4), 3 + over));
  });
}

TEST(PreciseProof, RangeThatIsOneTooWideProvesNothing) {
  expect_marks_with_two_buffers(R"(
    kernel void k(global int* small, global int* large, int over) {
      int own[4] = {0};
      if (over) for (int i = 0; i <= 4; i++) own[i] = 1;          //> oob-write; offset=16; count=1
      if (over) for (int i = 0; i < 4; i++) own[i - 1] = 1;       //> oob-write; offset=-4
      for (int i = 0; i < 4; i++) { i += over * i; own[i] = 1; }  //> oob-write; offset=24
      own[over * 4 & 4] = 1;       //> oob-write; offset=16
      own[-over % 4] = 1;          //> oob-write; offset=-4
      own[(uint)over * 4 % 5] = 1;  //> oob-write; offset=16
      int index = 3, *alias = &index;
      *alias += over;
      small[0] = own[index];       //> oob-read; offset=16
    })");
}

TEST(PreciseProof, CheckLeftOutForASmallGroupIsMadeForALargerOne) {
  static constexpr const char* kSource = R"(
    kernel void k(global int* out) {
      local int tile[8];
      tile[get_local_id(0)] = 1;  //> oob-write; launch=2; offset=32; count=1; work_item=[8,0,0]
      out[get_global_id(0)] = 1;
    })";
  expect_marked_findings(kSource, [](Session& cl, int over) {
    cl_kernel kernel = with(cl.kernel("k", kSource), cl.ints(9));
    for (const size_t group : {8, 8 + over, 8}) cl.launch(kernel, {.global = group, .local = group});
  });
}

}  // namespace
}  // namespace clsan::testing
