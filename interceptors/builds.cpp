// Building, compiling and linking. Meanwhile the source is analysed and its twin begun. The driver is asked for
// argument information.

#include "checks/twins/program_twins.h"
#include "interceptors/hook.h"
#include "interceptors/install.h"
#include "launch/plan.h"
#include "programs/analysis.h"
#include "programs/argument_info.h"
#include "programs/builders.h"
#include "programs/flaws.h"

namespace clsan::interceptors {
namespace {

using programs::record_added_option;
using programs::with_argument_info;
using shadow::Program;
using BuildCallback = void(CL_CALLBACK*)(cl_program, void*);
using Reference = Owned<cl_program>;
using Build = std::function<cl_int(const char* options, BuildCallback notify, void* data)>;

const Quirks& quirks_of(const Program& program) { return program.context->devices[0].quirks; }

void keep(Reference& reference, cl_program handle) {
  if (driver().clRetainProgram(handle) == CL_SUCCESS) reference.reset(handle);
}

/// The callback is given the handle, and may use it after the program's last release. It may also make that release
/// while the call has yet to read the build log, so `kept` gets a reference first. That cannot be taken any sooner, as
/// AMD's clCompileProgram refuses a program with two.
cl_int build_with_callback(const std::shared_ptr<Program>& program, const char* options, BuildCallback notify,
                           void* data, const Build& build, const std::shared_ptr<Reference>& kept) {
  struct Callback {
    std::shared_ptr<Program> program;
    BuildCallback notify;
    void* data;
    std::weak_ptr<Reference> kept;
    std::atomic<bool> called{false};
  };
  if (!notify) return build(options, notify, data);
  const auto callback = std::make_shared<Callback>(program, notify, data, kept);
  const BuildCallback relay = [](cl_program same, void* own) {
    Callback& relayed = *static_cast<Callback*>(own);
    if (const auto waiting = relayed.kept.lock()) keep(*waiting, same);
    relayed.notify(same, relayed.data);
    if (!relayed.called.exchange(true)) drop_ref(std::shared_ptr{relayed.program});
  };
  {
    const std::lock_guard lock{program->mutex};
    program->callbacks.push_back(callback);
  }
  add_ref(*program);
  const cl_int status = build(options, relay, callback.get());
  if (status != CL_SUCCESS && !callback->called.exchange(true)) drop_ref(program);
  return status;
}

/// `links` tells a whole build from a compilation, whose failures may show only at the link.
cl_int build_with_argument_info(const std::shared_ptr<Program>& program, bool links, const char* options,
                                BuildCallback notify, void* data, const Build& build,
                                const std::shared_ptr<Reference>& kept) {
  const programs::BuildInPlace in_place;
  record_added_option(*program, options);
  if (!program->option_added || !quirks_of(*program).argument_info_can_break_builds) {
    return build_with_callback(program, with_argument_info(options).c_str(), notify, data, build, kept);
  }
  if (links && (notify || !data) && build(with_argument_info(options).c_str(), nullptr, nullptr) == CL_SUCCESS) {
    if (notify) notify(static_cast<cl_program>(program->handle), data);
    return CL_SUCCESS;
  }
  program->option_added = program->hide_argument_info = false;
  return build_with_callback(program, options, notify, data, build, kept);
}

/// Otherwise the call itself was refused, which leaves earlier builds as they were.
bool reached_compiler(cl_int status) {
  return status == CL_SUCCESS || status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE;
}

twins::Orders order_twins(const Program& program, const shadow::Analyses& analyses) {
  twins::Orders orders;
  if (!launch::uses_twins(config::current())) return orders;
  report::attempt([&] {
    orders = twins::ProgramTwins::order_ahead(*program.context, analyses, launch::uses_deep_twins(config::current()));
  });
  return orders;
}

cl_int build_analysed(cl_program handle, std::span<const cl_device_id> devices, const char* options,
                      const std::optional<programs::Headers>& headers, BuildCallback notify, void* data,
                      const Build& build) {
  const auto program = shadow::find(handle);
  // While it has kernels the driver refuses, and the old build stays.
  if (!program || program->kernels > 0) return build(options, notify, data);
  const shadow::Analyses before = program->analyses();
  shadow::Analyses analyses;
  report::attempt(
      [&] { analyses = programs::analyse_build(*program, devices, options, headers.value_or(programs::Headers{})); });
  const auto resolve = [&] {
    shadow::Analyses all;
    report::attempt([&] {
      all = analyses = programs::resolve_macros(*program, analyses);
      if (!quirks_of(*program).build_drops_other_devices) all.insert(before.begin(), before.end());
    });
    program->set_analyses(analyses.empty() ? analyses : all);
  };

  add_ref(*program);
  // A callback may create kernels before the build returns.
  if (notify) resolve();
  const auto orders = notify || headers ? twins::Orders{} : order_twins(*program, analyses);
  const auto kept = std::make_shared<Reference>();
  const cl_int status = build_with_argument_info(program, !headers, options, notify, data, build, kept);
  if (reached_compiler(status)) {
    if (!notify) resolve();
    if (!orders.empty() && status == CL_SUCCESS)
      report::attempt([&] { twins::ProgramTwins::of(*program)->adopt(orders); });
    for (const auto& analysis : shadow::distinct(analyses)) {
      if (analysis) report::attempt([&] { programs::report_on_source(*program, analysis, status == CL_SUCCESS); });
    }
  } else if (notify) {
    program->set_analyses(before);
  }
  drop_ref(program);
  return status;
}

cl_int build_program(cl_program handle, cl_uint device_count, const cl_device_id* devices, const char* options,
                     BuildCallback notify, void* data) {
  return build_analysed(handle, {devices, devices ? device_count : 0}, options, std::nullopt, notify, data,
                        [&](const char* used, BuildCallback relay, void* relay_data) {
                          return driver().clBuildProgram(handle, device_count, devices, used, relay, relay_data);
                        });
}

cl_int compile_program(cl_program handle, cl_uint device_count, const cl_device_id* devices, const char* options,
                       cl_uint header_count, const cl_program* headers, const char** header_names, BuildCallback notify,
                       void* data) {
  if (const cl_int status = refuse_if_any_released(headers, header_count)) return status;
  programs::Headers named;
  for (cl_uint i = 0; headers && header_names && i < header_count; ++i) {
    if (auto header = header_names[i] ? shadow::find(headers[i]) : nullptr) named.emplace(header_names[i], header);
  }
  return build_analysed(handle, {devices, devices ? device_count : 0}, options, std::move(named), notify, data,
                        [&](const char* used, BuildCallback relay, void* relay_data) {
                          return driver().clCompileProgram(handle, device_count, devices, used, header_count, headers,
                                                           header_names, relay, relay_data);
                        });
}

/// The callback may get the new program before the call returns it, so whichever comes first records it.
struct Link {
  cl_program recorded(cl_program handle) {
    // Under std::call_once, the C library would seem to be the caller that created the program.
    const std::lock_guard lock{mutex};
    const auto program = std::exchange(is_recorded, true) ? nullptr : shadow::find(tracked(handle));
    if (program) {
      program->origin = Program::Origin::link;
      program->set_analyses(analyses);
      if (adds_option) record_added_option(*program, options ? options->c_str() : nullptr);
    }
    return handle;
  }

  static void CL_CALLBACK relay(cl_program handle, void* own) {
    const std::unique_ptr<std::shared_ptr<Link>> share{static_cast<std::shared_ptr<Link>*>(own)};
    Link& link = **share;
    link.notify(link.recorded(handle), link.data);
  }

  BuildCallback notify;
  void* data;
  bool adds_option;
  std::optional<std::string> options;
  shadow::Analyses analyses;
  std::mutex mutex;
  bool is_recorded = false;
};

cl_program link_program(cl_context handle, cl_uint device_count, const cl_device_id* devices, const char* options,
                        cl_uint input_count, const cl_program* inputs, BuildCallback notify, void* data,
                        cl_int* status) {
  if (const cl_int refusal = refuse_if_any_released(inputs, input_count)) return failure<_cl_program>(refusal, status);
  const auto context = shadow::find(handle);
  const auto link =
      std::make_shared<Link>(notify, data, context && context->devices[0].quirks.link_needs_argument_info_option);
  if (options) link->options = options;
  report::attempt([&] {
    std::vector<std::shared_ptr<Program>> parts;
    for (cl_program input : std::span{inputs, inputs ? input_count : 0}) parts.push_back(shadow::find(input));
    if (context)
      link->analyses = programs::analyse_link(*context, {devices, devices ? device_count : 0}, options, parts);
  });
  return link->recorded(driver().clLinkProgram(
      handle, device_count, devices, link->adds_option ? with_argument_info(options).c_str() : options, input_count,
      inputs, notify ? Link::relay : nullptr, notify ? new std::shared_ptr{link} : data, status));
}

cl_int get_build_info(cl_program handle, cl_device_id device, cl_program_build_info name, size_t size, void* value,
                      size_t* size_ret) {
  const auto program = name == CL_PROGRAM_BUILD_OPTIONS ? shadow::find(handle) : nullptr;
  if (program && program->option_added) {
    const std::string given = query_text(driver().clGetProgramBuildInfo, handle, device, name);
    const std::string options = programs::without_argument_info(given);
    if (options != given) return Answer{size, value, size_ret}.with_bytes(options.c_str(), options.size() + 1);
  }
  return driver().clGetProgramBuildInfo(handle, device, name, size, value, size_ret);
}

}  // namespace

void install_builds(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clBuildProgram), build_program>(table);
  hook<CLSAN_ENTRY(clCompileProgram), compile_program>(table);
  hook<CLSAN_ENTRY(clLinkProgram), link_program>(table);
  hook<CLSAN_ENTRY(clGetProgramBuildInfo), get_build_info>(table);
}

}  // namespace clsan::interceptors
