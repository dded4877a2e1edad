#include <nlohmann/json.hpp>

#include "fixture.h"

namespace clsan::testing {
namespace {

using Session = CommandTest;

TEST_F(Session, AFailureInAKilledDescendantFailsTheRun) {
  const std::string script = R"sh(cd /; sh -c '"$ANNOUNCE" failed; kill -9 $$'; true)sh";
  EXPECT_EQ(clsan({"sh", "-c", script}).status, 66);
  EXPECT_EQ(clsan({"--error-exitcode=9", "sh", "-c", script}).status, 9);
  EXPECT_EQ(clsan({"--error-exitcode=0", "sh", "-c", script}).status, 0);
}

TEST_F(Session, TheProgramsOwnFailureIsKept) {
  EXPECT_EQ(clsan({"sh", "-c", "\"$ANNOUNCE\" failed; exit 3"}).status, 3);
}

TEST_F(Session, LibrariesBuildFromSourceUnlessTheUserSaysOtherwise) {
  const std::string script = "echo $OPENCV_OPENCL_CACHE_ENABLE";
  const Environment unset{{"OPENCV_OPENCL_CACHE_ENABLE", std::nullopt}};
  EXPECT_EQ(clsan({"sh", "-c", script}, unset).out, "0\n");
  EXPECT_EQ(clsan({"--mode=fast", "sh", "-c", script}, unset).out, "\n");
  EXPECT_EQ(clsan({"sh", "-c", script}, {{"OPENCV_OPENCL_CACHE_ENABLE", "1"}}).out, "1\n");
}

TEST_F(Session, ARunThatCheckedNothingSaysSo) {
  const auto outcome = clsan({"--json=log.jsonl", "--log-file=log", "true"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("the layer never loaded"));
  EXPECT_EQ(read_file(folder / "log"), outcome.err);
  const auto record = nlohmann::json::parse(read_file(folder / "log.jsonl"));
  EXPECT_EQ(record.at("schema").get<int>(), 1);
  EXPECT_EQ(record.at("type").get<std::string>(), "note");
  EXPECT_GT(record.at("pid").get<int>(), 0);
  EXPECT_THAT(record.at("message").get<std::string>(), HasSubstr("nothing was checked"));
}

TEST_F(Session, StrictFailsOnlyTheRunThatCheckedNothing) {
  EXPECT_EQ(clsan({"--strict", "true"}).status, 66);
  EXPECT_EQ(clsan({"--strict", helper("announce")}).status, 0);
}

TEST_F(Session, AnEnclosingCommandLearnsWhatAnInnerOneSaw) {
  const auto outcome = clsan({"sh", "-c", R"("$CLSAN" "$ANNOUNCE" failed; true)"});
  EXPECT_EQ(outcome.status, 66);
  EXPECT_EQ(outcome.err, "");
}

TEST_F(Session, AProcessThatOutlivesTheCommandLeavesNothingBehind) {
  const auto outcome = shell(R"(mkdir tmp; session=$(TMPDIR=$PWD/tmp "$CLSAN" printenv CLSAN_SESSION)
                                [[ $session == "$PWD"/tmp/* ]] && CLSAN_SESSION=$session "$ANNOUNCE" failed && ls -A tmp)");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "");
}

TEST_F(Session, AnUnusableTemporaryDirectoryIsPassedOver) {
  EXPECT_EQ(clsan({helper("announce"), "failed"}, {{"TMPDIR", "/no/such/directory"}}).status, 66);
}

}  // namespace
}  // namespace clsan::testing
