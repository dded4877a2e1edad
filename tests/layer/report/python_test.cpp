#include <csignal>
#include <cstdlib>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

// Eight lines, so that each script's own text starts on line 9.
constexpr const char* kPrelude = R"(import threading, numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, "kernel void poke(global int* p, int i) { p[i] = 0; }").build()
poke = cl.Kernel(program, "poke")
def ints(count):
    return cl.Buffer(context, cl.mem_flags.READ_WRITE, 4 * count)

)";

/// CLSAN_TEST_PYTHON names another interpreter that has PyOpenCL.
Result run_script(const std::string& text, const Conditions& conditions = {}, const std::string& name = "sim.py") {
  const char* chosen = std::getenv("CLSAN_TEST_PYTHON");
  const std::string python = chosen ? chosen : "/usr/bin/python3";
  const char* probe = "import importlib.util as u; exit(not u.find_spec('pyopencl'))";
  if (run_process({.arguments = {python, "-c", probe}}).status != 0) skip("PyOpenCL is not installed.");
  const TempFolder folder;
  write_file(folder / name, kPrelude + text);
  return run_executable(conditions, {python, folder / name});
}

TEST(Python, KeyboardInterruptIsAnEndingOnlyIfTheScriptLetsItThrough) {
  const std::string interrupted = R"(import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    buffer = ints(1)
    poke(queue, (1,), None, buffer, np.int32(0)).wait()
)";
  EXPECT_THAT(run_script(interrupted), AllOf(IsClean(), HasSummary({{"launches", 1}})));
  EXPECT_THAT(run_script(interrupted + "    raise\n"),
              AllOf(ExitsWith(128 + SIGINT), HasFindings(0), HasSummary({{"launches", 1}})));
}

TEST(Python, ReportGivesTheScriptsLinesAndMergesALoop) {
  const Result result = run_script(R"(def größe(buffer):
    poke(queue, (1,), None, buffer, np.int32(100))
buffer = ints(100)
for _ in range(100):
    größe(buffer)
queue.finish()
)",
                                   {.mode = Mode::precise}, "模拟 1.py");
  EXPECT_THAT(result, HasOnlyError({{"kind", "oob-write"}, {"stacks", Mentions({"/模拟 1.py\"", "\"line\":10"})}}));
  EXPECT_THAT(result.err,
              ContainsRegex("buffer created at +ints  模拟 1.py:7\n +<module>  模拟 1.py:11\n"
                            " +kernel enqueued at +größe  模拟 1.py:10\n +<module>  模拟 1.py:13\nclsan: "));
}

TEST(Python, CodeThatTakesThePlaceOfFreedCodeHasItsOwnNameAndLine) {
  const Result result = run_script(R"(for cell in range(100, 120):
    exec(compile("\n" * cell + "buffer = ints(100);", f"cell{cell}", "exec"))
poke(queue, (1,), None, buffer, np.int32(100))
queue.finish()
)");
  EXPECT_THAT(result.err, ContainsRegex("buffer created at +ints  sim.py:7\n +<module>  cell119:120\n"));
}

TEST(Python, CodeThatTakesThePlaceOfCodeWithTheSameNameHasItsOwnLine) {
  const Result result = run_script(R"(for gap in range(100, 120):
    exec(compile("x = 0" + "\n" * gap + "buffer = ints(100);", "cell", "exec"))
poke(queue, (1,), None, buffer, np.int32(100))
queue.finish()
)");
  EXPECT_THAT(result.err, ContainsRegex("buffer created at +ints  sim.py:7\n +<module>  cell:120\n"));
}

TEST(Python, CallsThatReleaseTheGilHaveTheirLineInAnyThread) {
  const Result result = run_script(R"(def read():
    try: cl.enqueue_copy(queue, np.empty(101, np.int32), ints(100))
    except cl.Error: pass
read()
thread = threading.Thread(target=read)
thread.start()
thread.join()
)");
  EXPECT_THAT(result, HasFindings(2));
  EXPECT_THAT(result.err, AllOf(ContainsRegex("called at +read  sim.py:10\n +<module>  sim.py:12\n"),
                                ContainsRegex("called at +read  sim.py:10\n +buffer created")));
}

TEST(Python, ThreadsCollectorAndShutdownAreUndisturbed) {
  const Result result = run_script(R"(import atexit, gc
gc.set_threshold(1)
def work(rounds):
    kernel, host = cl.Kernel(program, "poke"), np.empty(1, np.int32)
    for _ in range(rounds):
        cycle = [ints(1)]
        cycle.append(cycle)
        kernel(queue, (1,), None, cycle[0], np.int32(0))
        cl.enqueue_copy(queue, host, cycle[0])
class Late:
    def __del__(self, buffer=ints(1)): buffer.release()
late = Late()
atexit.register(work, 1)
work(1)
threads = [threading.Thread(target=work, args=(100,)) for _ in range(4)]
for thread in threads: thread.start()
for thread in threads: thread.join()
print("done")
)",
                                   {.options = {"leaks=0"}});
  EXPECT_THAT(result, AllOf(IsClean(), Prints("done\n"), HasSummary({{"launches", 402}})));
}

TEST(Python, SuppressionNamesAScriptAsItsLibrary) {
  const TempFolder folder;
  write_file(folder / "rules", "library=\"*/their code.py\"");
  const Result result = run_script("poke(queue, (1,), None, ints(1), np.int32(1)).wait()\n",
                                   {.options = {"suppressions=" + (folder / "rules").string()}}, "their code.py");
  EXPECT_THAT(result, AllOf(IsClean(), HasSummary({{"suppressed", 1}})));
}

/// Makes the text an installed package, whose functions can use all that the prelude defines.
std::string installing(const std::string& package, const std::string& text) {
  return "exec(compile('''" + text + "''', '/venv/site-packages/" + package + "/core.py', 'exec'))\n";
}

TEST(Python, StackReachesTheScriptPastDeepLibrariesAndEndsBeforeItsRunner) {
  const std::string library =
      R"(def launch(): poke(queue, (1,), None, ints(1), np.int32(1)).wait()\ndef descend(depth): descend(depth - 1) if depth else launch())"
      R"(\ndef realize(): descend(40)\ndef run_test(test): test())";
  const Result result = run_script(installing("deep", library) + "def test_it(): realize()\nrun_test(test_it)\n");
  EXPECT_THAT(result.err, ContainsRegex("enqueued at +launch  core.py:1\n +descend  core.py:2\n +\\.\\.\\.\n"
                                        " +realize  core.py:3\n +test_it  sim.py:10\nclsan: "));
  EXPECT_THAT(result, HasOnlyError({{"stacks", Mentions({R"("library":true,"line":3},{"file":"/)", "test_it"})}}));
}

TEST(Python, NamelessCodeInsideALibraryIsNotTheUsers) {
  const std::string library = R"(def launch(): poke(queue, (1,), None, ints(1), np.int32(1)).wait()\n)"
                              R"py(exec("def matcher(): launch()")\ndef realize(): matcher())py";
  const Result result = run_script(installing("deep", library) + "exec('realize()')\n");
  EXPECT_THAT(result.err, ContainsRegex("enqueued at +launch  core.py:1\n +realize  core.py:3\n"
                                        " +<module>  <string>:1\n +<module>  sim.py:10\nclsan: "));
}

TEST(Python, ObjectsHeldUntilExitAreNoLeaksUnlessTheyPileUp) {
  const std::string holding = R"(import ctypes
def hold(thing): ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))
buffer = ints(1)
for thing in (buffer, poke, queue, context): hold(thing)
)";
  EXPECT_THAT(run_script(holding), IsClean());
  EXPECT_THAT(run_script(holding + R"(for _ in range(1000):
    hold(ints(1))
    poke(queue, (1,), None, buffer, np.int32(0))
queue.finish()
)"),
              HasOnlyWarning({{"kind", "leak"}, {"count", 1000}}));
}

TEST(Python, OnlyAFrameworkThatCachesBinariesSeesAMarkOnTheDriver) {
  const std::string script = installing("tinygrad", "def version(): return context.devices[0].driver_version") +
                             "print(' clsan-' in version(), ' clsan-' in context.devices[0].driver_version)\n";
  EXPECT_THAT(run_script(script), Prints("True False\n"));
  EXPECT_THAT(run_script(script, {.mode = Mode::fast}), Prints("False False\n"));
}

TEST(Python, HostileFileNameLeavesTheLogsIntact) {
  const Result result = run_script("poke(queue, (1,), None, ints(1), np.int32(1)).wait()\n", {}, "a\x1b[2J\xff\n.py");
  EXPECT_THAT(result, AllOf(HasOnlyError({{"kind", "oob-write"}}), Logs({R"(a\x1b[2J\xff\x0a.py:9)"})));
  EXPECT_THAT(result.err, Not(HasSubstr("\x1b")));
}

}  // namespace
}  // namespace clsan::testing
