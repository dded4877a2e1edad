#include "interceptors/track.h"

#include <algorithm>

#include "launch/callbacks.h"
#include "launch/trackers.h"
#include "report/reporter.h"
#include "shadow/parent_pool.h"

namespace clsan::interceptors {
namespace {

using shadow::MemoryType;

template <typename Record>
std::shared_ptr<Record> created(void* handle, std::shared_ptr<shadow::Object> owner) {
  auto record = std::make_shared<Record>();
  record->handle = handle;
  record->owner = std::move(owner);
  record->created_at = report::Stack::capture();
  return record;
}

/// An object whose owner clsan never saw stays unknown too.
template <typename Owner>
bool knows(const std::shared_ptr<Owner>& owner, shadow::ObjectType of_child) {
  if (!owner) shadow::visibility().lose_track(of_child);
  return owner != nullptr;
}

std::array<size_t, 3> pixels_of(cl_mem image, cl_mem_object_type type) {
  const auto ask = [&](cl_image_info name) {
    return std::max<size_t>(query<size_t>(driver().clGetImageInfo, image, name), 1);
  };
  return {ask(CL_IMAGE_WIDTH), ask(type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_HEIGHT),
          ask(type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_DEPTH)};
}

void make_part_of(shadow::Memory& memory, std::shared_ptr<shadow::Memory> whole, size_t origin) {
  memory.origin = origin;
  memory.whole_size = whole->size;
  memory.part_of = std::move(whole);
}

/// A buffer whose host pointer is SVM is another view of the same bytes.
void look_for_svm_under(shadow::Memory& buffer, const void* host_ptr) {
  auto svm = shadow::find_svm(host_ptr);
  if (!svm || svm->context != buffer.context) return;
  const size_t origin = reinterpret_cast<std::uintptr_t>(host_ptr) - svm->address;
  if (origin < svm->size && buffer.size <= svm->size - origin) make_part_of(buffer, std::move(svm), origin);
}

bool is_event_stack_sampled() {
  constexpr std::uint64_t kAllAtFirst = 1024;
  constexpr std::uint64_t kThenOneIn = 61;  // A prime, so as not to fall in step with the program's loops.
  static constinit std::atomic<std::uint64_t> events{0};
  const std::uint64_t number = events.fetch_add(1, std::memory_order_relaxed);
  return number < kAllAtFirst || number % kThenOneIn == 0 || report::needs_every_stack();
}

/// Events are many, so beyond the first thousand only a sample gets a stack.
std::shared_ptr<shadow::Event> created_event(cl_event handle, std::shared_ptr<shadow::Object> owner) {
  auto event = std::make_shared<shadow::Event>();
  event->handle = handle;
  event->owner = std::move(owner);
  if (is_event_stack_sampled()) event->created_at = report::Stack::capture();
  return event;
}

std::shared_ptr<shadow::Event> created_event(cl_event handle) {
  return created_event(handle, shadow::find(query<cl_context>(driver().clGetEventInfo, handle, CL_EVENT_CONTEXT)));
}

void add_dated(const std::shared_ptr<shadow::Object>& object) {
  object->launches_before = launch::counters().launches.load(std::memory_order_relaxed);
  shadow::add(object);
}

void (*after_new_context)() = nullptr;

}  // namespace

void call_after_new_contexts(void (*function)()) { after_new_context = function; }

void publish(const std::shared_ptr<shadow::Object>& object) {
  shadow::checks().created(*object);
  add_dated(object);
}

void track(cl_context handle) {
  auto context = created<shadow::Context>(handle, nullptr);
  for (cl_device_id device : query_list<cl_device_id>(driver().clGetContextInfo, handle, CL_CONTEXT_DEVICES)) {
    context->devices.emplace_back(device);
  }
  // PoCL returns such a context together with an error.
  if (context->devices.empty()) return shadow::visibility().lose_track(shadow::ObjectType::context);
  context->on_host = std::ranges::all_of(
      context->devices, [](const Device& device) { return device.is_cpu && device.runs_native_kernels; });
  context->resources = std::make_shared<ContextResources>(handle, context->devices[0].handle);
  publish(context);
  if (after_new_context) after_new_context();
}

void track(cl_command_queue handle) {
  const auto info = driver().clGetCommandQueueInfo;
  const auto properties = query<cl_command_queue_properties>(info, handle, CL_QUEUE_PROPERTIES);
  // Creating the default device queue again returns the same one.
  if (const auto known = shadow::find(handle); known && (properties & CL_QUEUE_ON_DEVICE_DEFAULT)) {
    known->add_reference();
    return;
  }
  const auto context = shadow::find(query<cl_context>(info, handle, CL_QUEUE_CONTEXT));
  if (!knows(context, shadow::ObjectType::queue)) return;
  auto queue = created<shadow::Queue>(handle, context);
  queue->context = context;
  queue->device = Device{query<cl_device_id>(info, handle, CL_QUEUE_DEVICE)};
  queue->out_of_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
  launch::start_tracking(*queue);
  publish(queue);
  ++context->queues;
  if (!(properties & CL_QUEUE_ON_DEVICE)) shadow::parent_pool().add_queue(*queue);
  launch::prepare_for_callbacks(*queue);
}

void track(cl_sampler handle) {
  const auto context = query<cl_context>(driver().clGetSamplerInfo, handle, CL_SAMPLER_CONTEXT);
  publish(created<shadow::Sampler>(handle, shadow::find(context)));
}

void track(cl_program handle) {
  const auto context = shadow::find(query<cl_context>(driver().clGetProgramInfo, handle, CL_PROGRAM_CONTEXT));
  if (!knows(context, shadow::ObjectType::program)) return;
  auto program = created<shadow::Program>(handle, context);
  program->context = context;
  publish(program);
}

void track(cl_kernel handle) {
  const auto program = shadow::find(query<cl_program>(driver().clGetKernelInfo, handle, CL_KERNEL_PROGRAM));
  if (!knows(program, shadow::ObjectType::kernel)) return;
  auto kernel = created<shadow::Kernel>(handle, program);
  kernel->program = program;
  kernel->signature = program->signature_of(handle);
  kernel->arguments = std::make_shared<shadow::Arguments>();
  kernel->arguments->list.resize(kernel->signature->parameters.size());
  publish(kernel);
  ++program->kernels;
}

std::shared_ptr<shadow::Memory> describe(cl_mem handle) {
  const auto info = driver().clGetMemObjectInfo;
  const auto context = shadow::find(query<cl_context>(info, handle, CL_MEM_CONTEXT));
  if (!knows(context, shadow::ObjectType::memory)) return nullptr;
  const auto type = query<cl_mem_object_type>(info, handle, CL_MEM_TYPE);
  const auto parent = shadow::find(query<cl_mem>(info, handle, CL_MEM_ASSOCIATED_MEMOBJECT));
  const MemoryType linear = parent ? MemoryType::sub_buffer : MemoryType::buffer;
  auto memory = std::make_shared<shadow::Memory>(
      type == CL_MEM_OBJECT_BUFFER ? linear : (type == CL_MEM_OBJECT_PIPE ? MemoryType::pipe : MemoryType::image));
  memory->handle = handle;
  memory->created_at = report::Stack::capture();
  memory->context = context;
  memory->owner = context;
  if (parent) memory->owner = parent;
  memory->whole_size = memory->size = query<size_t>(info, handle, CL_MEM_SIZE);
  memory->flags = query<cl_mem_flags>(info, handle, CL_MEM_FLAGS);
  if (memory->memory_type == MemoryType::sub_buffer) {
    make_part_of(*memory, shadow::whole_of(parent), parent->origin + query<size_t>(info, handle, CL_MEM_OFFSET));
  }
  if (memory->memory_type == MemoryType::buffer && (memory->flags & CL_MEM_USE_HOST_PTR)) {
    look_for_svm_under(*memory, query<void*>(info, handle, CL_MEM_HOST_PTR));
  }
  if (memory->is_image()) memory->pixels = pixels_of(handle, type);
  return memory;
}

void track(cl_mem handle) {
  if (const auto memory = describe(handle)) publish(memory);
}

void track(cl_event handle) { publish(created_event(handle)); }

void track_user_event(cl_event handle) {
  const auto event = created_event(handle);
  event->is_user_event = true;
  publish(event);
}

void track_event(shadow::Command& command, std::uint64_t position) {
  auto event = created_event(*command.event, command.queue);
  event->position = position;
  event->stands_for = command.stands_for;
  event->timed_by = std::move(command.timed_by);
  add_dated(event);
  command.event_record = std::move(event);
}

}  // namespace clsan::interceptors
