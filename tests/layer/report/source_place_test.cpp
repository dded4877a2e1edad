#include <filesystem>

#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

/// Launches `k(cells)` with four work-items, on a buffer of four ints.
Result run_source(const std::string& source, const Conditions& conditions = {}) {
  return run(conditions, [&](Session& cl) {
    cl.launch(with(cl.kernel("k", source.c_str()), cl.ints(4)), {.global = 4, .local = 4});
    cl.finish();
  });
}

constexpr const char* kWithHelper =
    "// far above\r\n"
    "void put(global int* p) {\r\n"
    "  int unused;\r\n"
    "  p[4] = 1;\r\n"
    "}\r\n"
    "kernel void k(global int* cells) { put(cells); }\r\n"
    "// far below\r\n";

TEST(SourcePlace, HasItsFunctionItsNeighboursAndTheProgramsCreation) {
  const Result result = run_source(kWithHelper);
  EXPECT_THAT(result, HasOnlyError({{"function", "put"},
                                    {"source_before", R"(["void put(global int* p) {","  int unused;"])"},
                                    {"source_after", R"(["}","kernel void k(global int* cells) { put(cells); }"])"},
                                    {"program_stack", Mentions({"Session::program"})},
                                    {"saved_file", kAbsent}}));
  EXPECT_THAT(result, Logs({"  In function put:\n"
                            "                  void put(global int* p) {\n"
                            "                    int unused;\n"
                            "  <source>:4:3      p[4] = 1;\n"
                            "                    ^~~~\n"
                            "                  }\n",
                            "program created at"}));
}

TEST(SourcePlace, FunctionIsFoundThroughMacrosAndNeighboursStopAtALineDirective) {
  const std::string source =
      R"(#define TWO(a, b) void a(global int* p) { p[4] = 1; } void b(global int* p) { *p = p[5]; }
TWO(first, second)
kernel void k(global int* cells) { first(cells); second(cells);
#line 70 "other.cl"
  cells[6] = 1;
})";
  EXPECT_THAT(run_source(source), AllOf(HasFinding({{"function", "first"}, {"offset", 16}}),
                                        HasFinding({{"function", "second"}, {"offset", 20}}),
                                        HasFinding({{"function", "k"}, {"line", 70}, {"source_before", kAbsent}})));
}

TEST(SourcePlace, OutlivesItsProgram) {
  const Result result = run([](Session& cl) {
    cl_program program = cl.program(kWithHelper);
    cl_kernel kernel = with(make(clCreateKernel, program, "k"), cl.ints(4));
    cl_event gate = cl.user_event();
    cl.launch(kernel, {.after = gate});
    must(clReleaseKernel(kernel));
    cl.release(program);
    must(clSetUserEventStatus(gate, CL_COMPLETE));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"source_before", Mentions({"int unused;"})}}));
}

TEST(SourcePlace, LinkedProgramWasCreatedByItsLink) {
  const Result result = run([](Session& cl) {
    const char* source = kWithHelper;
    cl_program part = cl.own(make(clCreateProgramWithSource, cl.context, 1, &source, nullptr), clReleaseProgram);
    must(clCompileProgram(part, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
    cl_program whole = clLinkProgram(cl.context, 0, nullptr, "", 1, &part, nullptr, nullptr, nullptr);
    cl.own(whole, clReleaseProgram);
    cl.launch(with(cl.own(make(clCreateKernel, whole, "k"), clReleaseKernel), cl.ints(4)));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"function", "put"}, {"source_before", Mentions({"int unused;"})}}));
  EXPECT_THAT(result.err, ContainsRegex("program created at [^\n]*source_place_test.cpp"));
}

TEST(SourcePlace, SavedSourceIsTheProgramsTextAndIsCountedWithoutLineDirectives) {
  const TempFolder folder;
  const std::string source = "#line 500\nkernel void k(global int* cells) {\n  cells[4] = 1;\n}\n";
  const Result result = run_source(source, {.options = {"save-sources=" + (folder / "my sources").string()}});
  ASSERT_THAT(result, HasOnlyError({{"file", "<source>"}, {"line", 501}, {"saved_line", 3}}));
  const std::string saved = result.findings[0].at("saved_file");
  EXPECT_EQ(std::filesystem::path{saved}.parent_path(), folder / "my sources");
  EXPECT_EQ(read_file(saved), source);
  EXPECT_THAT(result, Logs({"saved as " + saved + ":3:3\n"}));
}

TEST(SourcePlace, FolderThatCannotBeWrittenCostsOnlyANote) {
  EXPECT_THAT(run_source(kWithHelper, {.options = {"save-sources=/dev/null/sources"}}),
              AllOf(HasOnlyError({{"saved_file", kAbsent}}), HasNote({{"gap", "sources-not-saved"}})));
}

TEST(IgnoreComment, CoversItsOwnLineOrAloneTheNext) {
  const std::string source = R"source(kernel void k(global int* cells) {
  cells[4] = 1;  // clsan: ignore
  cells[5] = 1;  //> oob-write
  // CLSAN:ignore oob-read, OOB-WRITE -- the padding is there
  cells[6] = 1;
  cells[7] = 1;  //> oob-write
  /* clsan: ignore oob-write */ cells[8] = 1;
  cells[9] = 1;  //> oob-write
  /* The padding is there.
     clsan: ignore */
  cells[10] = 1;
  cells[11] = 1;  /* clsan: ignore oob-read */  //> oob-write
  cells[12] = sizeof("// clsan: ignore");  //> oob-write
  cells[13] = 1;  /* clsan: ignores nothing */  //> oob-write
  // clsan: ignore oob-write -- a reason that
  // runs on
  /* and on */

  cells[14] = 1;
  cells[15] = 1;  //> oob-write
}
// clsan: ignore)source";
  EXPECT_THAT(run_source(source), AllOf(FindsWhatIsMarkedIn(source), HasSummary({{"suppressed", 5}}), Not(HasNote())));
}

TEST(IgnoreComment, WorksInAnIncludedFileWithCrlf) {
  const TempFolder folder;
  write_file(folder / "put.h", "void put(global int* p) {\r\n\t// clsan: ignore oob-write\r\n\tp[4] = 1;\r\n}\r\n");
  const std::string source =
      "#include \"" + (folder / "put.h").string() + "\"\nkernel void k(global int* cells) { put(cells); }";
  EXPECT_THAT(run_source(source), AllOf(IsClean(), HasSummary({{"suppressed", 1}}), Not(HasNote())));
}

TEST(IgnoreComment, EitherPlaceOfARaceWillDo) {
  const auto race = [](const std::string& on_write, const std::string& on_read) {
    return run_source(
        "kernel void k(global int* cells) {\n  local int tile[4];\n  int i = get_local_id(0);\n"
        "  tile[i] = 0; barrier(CLK_LOCAL_MEM_FENCE);\n  tile[i] = i;" +
            on_write + "\n  cells[i] = tile[3 - i];" + on_read + "\n}",
        {.mode = Mode::deep});
  };
  const std::string comment = " // clsan: ignore data-race";
  EXPECT_THAT(race("", ""), HasFinding({{"kind", "data-race"}, {"other_function", "k"}}));
  EXPECT_THAT(race(comment, ""), IsClean());
  EXPECT_THAT(race("", comment), IsClean());
}

TEST(IgnoreComment, MisspeltKindGetsANoteAndHidesNothing) {
  EXPECT_THAT(run_source("kernel void k(global int* cells) {\n  cells[4] = 1;  // clsan: ignore oob-wirte\n}"),
              AllOf(HasOnlyError({{"kind", "oob-write"}}),
                    HasNote({{"gap", "bad-ignore-comment"},
                             {"message", Mentions({"<source>:2", "'oob-wirte'", "'oob-write'"})}})));
}

TEST(IndexValues, AreThoseOfTheWorkItemThatIsNamed) {
  const std::string source = R"(void put(global int* p, int at) {
  p[at] = 1;  //> oob-write; details~There, at = 64.
}
kernel void k(global int* a, int width, global const int* zeros) {
  int i = get_global_id(0);
  int last = i * width + width;
  local int tile[7];
  for (int j = 0; j <= width; ++j)
    a[i * width + j] = 1;  //> oob-write; work_item=[7,0,0]; details~There, i = 7, width = 8, j = 8.
  put(a, last);
  if (zeros[0] == 0) tile[i] = 1;  //> oob-write; details~There, i = 7.
  if (zeros[0] == 0) a[last] = 1;  //> oob-write; details~There, last = 64, i = 7, width = 8.
  ulong big = -1UL - i;
  if (i == 0) a[big] = 1;  //> oob-write; details~There, big = 18446744073709551615, i = 0.
})";
  const Result result = run([&](Session& cl) {
    cl.launch(with(cl.kernel("k", source.c_str()), cl.ints(64), 8, cl.ints(1)), {.global = 8});
    cl.finish();
  });
  EXPECT_THAT(result, FindsWhatIsMarkedIn(source));
}

TEST(IndexValues, ThoseThatTheHostCannotKnowAreLeftOut) {
  const Result result = run_source(R"(void bump(int* p) { *p += 4; }
kernel void k(global int* cells) {
  int loaded = cells[0] + 4, stepped = 4, aliased = 0, changed = 0;
  cells[loaded] = 1;
  cells[stepped++] = 1;
  bump(&aliased);
  cells[aliased] = 1;
  for (int middle = 1; middle < 9; ++middle) cells[middle] = 0;
  if (loaded) changed = 4;
  cells[changed] = 1;
})");
  EXPECT_THAT(result, HasFindings(5));
  EXPECT_THAT(result.err, Not(HasSubstr("There,")));
}

TEST(IndexValues, CountFromTheGlobalOffsetAndAreShownInFastModeToo) {
  const auto program = [](Session& cl) {
    const char* source = "kernel void k(global int* in, global int* out) { uint i = get_global_id(0); *out = in[i]; }";
    const size_t offset = 100;
    const size_t global = 1;
    must(clEnqueueNDRangeKernel(cl.queue, with(cl.kernel("k", source), cl.ints(100), cl.ints(1)), 1, &offset, &global,
                                nullptr, 0, nullptr, nullptr));
    cl.finish();
  };
  for (const Mode mode : {Mode::fast, Mode::precise})
    EXPECT_THAT(run({.mode = mode}, program).err,
                ContainsRegex("Work-item \\(100,0,0\\)[^\n]*\n  There, i = 100\\.\n"));
}

}  // namespace
}  // namespace clsan::testing
