// A function without a hook has a signature that clsan does not know, so its name has to tell what it does.
//
// Every OpenCL function takes only integers and pointers, and returns one. A *relay* can therefore pass any call on as
// a row of machine words, more than the longest function has, of which the driver ignores the surplus.

#include "interceptors/unknown_extensions.h"

#include <fnmatch.h>

#include <cstdarg>
#include <mutex>
#include <tuple>

#include "interceptors/recording.h"
#include "launch/plan.h"
#include "shadow/call.h"
#include "shadow/objects.h"

namespace clsan::interceptors {
namespace {

using shadow::ObjectType;

/// What a function can do behind clsan's back.
enum class Reach : std::uint8_t {
  nothing,
  enqueues,
  sets_argument,      ///< Its first parameters are the kernel and the index.
  reaches_variables,  ///< Those of a program's scope.
  enqueues_on_variables,
  keeps_queues,
  records,  ///< Its first parameter is the command buffer.
  copies_recording,
  replays,
  allocates,
  creates,
};

struct Pattern {
  const char* glob;
  Reach reach;
  ObjectType created = ObjectType::memory;
};

/// The first that matches counts.
constexpr auto kPatterns = std::to_array<Pattern>({
    {"clCreateAccelerator*", Reach::nothing},
    {"clCreateSemaphore*", Reach::nothing},
    {"clCreateSubDevices*", Reach::nothing},
    {"clCreateCommandBuffer*", Reach::keeps_queues},
    {"clCommand*", Reach::records},
    {"clUpdateMutable*", Reach::records},
    {"clRemapCommandBuffer*", Reach::copies_recording},
    {"clEnqueueCommandBuffer*", Reach::replays},
    {"clEnqueue*GlobalVariable*", Reach::enqueues_on_variables},
    {"clEnqueue*", Reach::enqueues},
    {"clSetKernelArg*", Reach::sets_argument},
    {"*GlobalVariable*", Reach::reaches_variables},
    {"clGet*", Reach::nothing},
    {"*Alloc*", Reach::allocates},
    {"clCreate*Queue*", Reach::creates, ObjectType::queue},
    {"clCreate*Program*", Reach::creates, ObjectType::program},
    {"clCreate*Event*", Reach::creates, ObjectType::event},
    {"clCreate*Sampler*", Reach::creates, ObjectType::sampler},
    {"clCreate*", Reach::creates},
    {"clImport*", Reach::creates},
});

/// By the first call it would be too late to leave the program-scope variables in the program's own executable.
bool may_use_variables(Reach reach) {
  return reach == Reach::sets_argument || reach == Reach::reaches_variables || reach == Reach::enqueues_on_variables ||
         reach == Reach::records || reach == Reach::copies_recording;
}

/// Stops drawing conclusions from what this function could change.
void allow_for(const std::string& name, const Pattern& pattern) {
  shadow::Visibility& visibility = shadow::visibility();
  const auto unchecked = [&](const char* what) {
    report::gap(report::Gap::extension_function, {.values = {name, what}});
  };
  const Reach reach = pattern.reach;
  if (reach == Reach::enqueues || reach == Reach::enqueues_on_variables || reach == Reach::replays) {
    visibility.unseen_commands = true;
    visibility.lose_track(ObjectType::event);
    reach == Reach::replays ? report::gap(report::Gap::uncounted_command_buffer)
                            : unchecked("its commands are not checked");
  }
  if ((reach == Reach::reaches_variables || reach == Reach::enqueues_on_variables) &&
      launch::uses_twins(config::current()))
    unchecked(
        "it does not reach the program-scope variables of twins that ran before its look-up; --mode=fast has no twins");
  if (reach == Reach::keeps_queues || reach == Reach::copies_recording) visibility.lose_track(ObjectType::queue);
  if (reach == Reach::allocates) {
    visibility.lose_track(ObjectType::svm);
    unchecked("memory from it has no red zones");
  }
  if (reach == Reach::creates) {
    visibility.lose_track(pattern.created);
    unchecked("objects from it are not checked");
  }
}

void forget_argument(cl_kernel handle, cl_uint index) {
  const auto kernel = shadow::find(handle);
  if (kernel && index < kernel->arguments->list.size())
    kernel->edit_arguments().list[index] = {.kind = shadow::Argument::Kind::unseen};
}

using Word = std::uintptr_t;
using Words = std::array<Word, 20>;

// These pass a variadic function's words just as any other's.
#if defined(__x86_64__) || defined(__aarch64__)
constexpr size_t kRelays = 64;
#else
constexpr size_t kRelays = 0;
#endif

struct Watched {
  std::string name;
  void* address = nullptr;  ///< Null while the slot is free.
  const Pattern* pattern = nullptr;
  std::once_flag first_call;
};

std::array<Watched, kRelays>& watched_functions() {
  static auto* const instance = new std::array<Watched, kRelays>;
  return *instance;
}

[[gnu::noinline, gnu::no_sanitize_address]] Word pass_on(size_t slot, Word first, std::va_list others) {
  Words words{first};
  for (Word& word : std::span{words}.subspan(1)) word = va_arg(others, Word);
  Watched& function = watched_functions()[slot];
  report::attempt([&] {
    const shadow::Call call{function.name};
    const Reach reach = function.pattern->reach;
    std::call_once(function.first_call, allow_for, function.name, *function.pattern);
    if (reach == Reach::sets_argument)
      forget_argument(reinterpret_cast<cl_kernel>(first), static_cast<cl_uint>(words[1]));
    if (const auto recording =
            reach == Reach::records ? Recording::find(reinterpret_cast<CommandBuffer>(first)) : nullptr)
      recording->give_up("the program called " + function.name + " on it, which clsan does not know");
  });
  return std::apply(
      [&](auto... each) { return reinterpret_cast<Word (*)(decltype(each)...)>(function.address)(each...); }, words);
}

// With fixed parameters, the compiler could write to the surplus ones, which lie in the caller's frame.
template <size_t Slot>
Word relay(Word first, ...) {
  std::va_list others;
  va_start(others, first);
  const Word result = pass_on(Slot, first, others);
  va_end(others);
  return result;
}

/// Null if all are taken.
void* relay_for(const char* name, void* address, const Pattern& pattern) {
  constexpr auto kAll = []<size_t... Slot>(std::index_sequence<Slot...>) {
    return std::array<Word (*)(Word, ...), kRelays>{&relay<Slot>...};
  }(std::make_index_sequence<kRelays>{});
  static constinit std::mutex mutex;
  const std::lock_guard lock{mutex};
  for (size_t slot = 0; slot < kAll.size(); ++slot) {
    Watched& function = watched_functions()[slot];
    if (!function.address) {
      function.name = name;
      function.pattern = &pattern;
      function.address = address;
    }
    if (function.address == address && function.name == name) return reinterpret_cast<void*>(kAll[slot]);
  }
  return nullptr;
}

}  // namespace

void* watch_unknown_function(const char* name, void* address) {
  const auto* pattern =
      std::ranges::find_if(kPatterns, [&](const Pattern& row) { return fnmatch(row.glob, name, 0) == 0; });
  if (pattern == kPatterns.end() || pattern->reach == Reach::nothing) return address;
  shadow::Visibility& visibility = shadow::visibility();
  if (may_use_variables(pattern->reach)) visibility.unseen_launches = true;
  if (void* relay = relay_for(name, address, *pattern)) return relay;

  // Its calls cannot be seen, so any may come at any time.
  allow_for(name, *pattern);
  if (pattern->reach == Reach::sets_argument) visibility.unseen_arguments = true;
  if (pattern->reach == Reach::records) visibility.unseen_recordings = true;
  return address;
}

}  // namespace clsan::interceptors
