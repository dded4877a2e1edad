#include "checks/api/use_after_release.h"

#include <fmt/format.h>

#include "shadow/describe.h"

namespace clsan::api {
namespace {

std::vector<report::LabelledStack> history(const shadow::Object& object, report::Stack used_at) {
  return {{"used at", used_at}, {"released at", object.released_at}, shadow::creation_of(object)};
}

std::string_view ended(const shadow::Object& object) {
  return object.type == shadow::ObjectType::svm ? "freed" : "released";
}

const char* hint_for_stale(const shadow::Object& object, bool releases) {
  if (object.type == shadow::ObjectType::svm)
    return releases ? "free each allocation exactly once." : "free it only after its last use.";
  return releases ? "there is one release too many. Each create and each retain allows exactly one."
                  : "release it after its last use, or retain it for each owner.";
}

}  // namespace

report::Finding use_after_release(std::string_view call, const shadow::Object& object, report::Stack used_at) {
  const bool releases = call.starts_with("clRelease") || call.find("Free") != std::string_view::npos;
  report::Finding finding{
      .kind = report::Kind::use_after_release,
      .message = fmt::format("The {} given to {} was already {}.", shadow::noun_for(object), call, ended(object)),
      .hint = hint_for_stale(object, releases),
      .stacks = history(object, used_at),
      .variant = std::string{shadow::noun_for(object)},
  };
  if (const auto* kernel = dynamic_cast<const shadow::Kernel*>(&object)) finding.kernel = kernel->signature->name;
  if (const auto* memory = dynamic_cast<const shadow::Memory*>(&object)) finding.buffer_size = memory->size;
  return finding;
}

report::Finding released_argument(std::string_view call, const shadow::Signature& signature, std::uint32_t index,
                                  const shadow::Object& object, report::Stack used_at) {
  report::Finding finding = shadow::about_argument(report::Kind::use_after_release, signature, index);
  finding.message = fmt::format("The {} for {} of kernel {} was {} before {}.", shadow::noun_for(object),
                                shadow::argument_label(signature, index), signature.name, ended(object), call);
  finding.hint =
      object.type == shadow::ObjectType::svm
          ? "free it only after the launches that use it have finished."
          : "a kernel does not keep its arguments alive, though an enqueued launch does. Release it after the "
            "last enqueue.";
  finding.stacks = history(object, used_at);
  if (const auto* memory = dynamic_cast<const shadow::Memory*>(&object)) finding.buffer_size = memory->size;
  return finding;
}

}  // namespace clsan::api
