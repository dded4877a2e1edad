#include "capture/replay/build.h"

#include <algorithm>
#include <cstdlib>

#include "capture/replay/skew.h"
#include "driver/dispatch.h"
#include "driver/status.h"
#include "support/option_words.h"
#include "support/text.h"

namespace clsan::capture {
namespace {

bool relaxes_math(std::string_view option) {
  return option == "-cl-fast-relaxed-math" || option == "-cl-unsafe-math-optimizations";
}

/// Another vendor's compiler refuses such an option, or has other warnings.
bool suits_one_vendor(std::string_view option) {
  constexpr auto kPrefixes = std::to_array<std::string_view>(
      {"-cl-nv-", "-cl-intel-", "-cl-ext", "-ze-", "-O", "-f", "-m", "-W", "-save-temps"});
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return option.starts_with(prefix); });
}

class Builder {
 public:
  Builder(Session& session, const Capture& capture, Flavour flavour)
      : session_(session),
        device_(session.device.handle),
        flavour_(flavour),
        is_foreign_(session.device.identity.platform != capture.device.platform) {
    if (flavour.is_exact) prelude_ = "#pragma OPENCL FP_CONTRACT OFF\n";
    if (flavour.skew != 0) prelude_ += skewed_functions(capture.program, flavour.skew);
  }

  cl_program build(const Program& program) {
    if (!program.link_options) {
      cl_program whole = create(program.units[0]);
      return built(whole, clBuildProgram(whole, 1, &device_, options_for(program.units[0]).c_str(), nullptr, nullptr));
    }
    std::vector<cl_program> parts;
    parts.reserve(program.units.size());
    for (const Unit& unit : program.units) parts.push_back(compile(unit));
    cl_int status = CL_SUCCESS;
    cl_program linked = clLinkProgram(session_.context, 1, &device_, adapted(*program.link_options).c_str(),
                                      parts.size(), parts.data(), nullptr, nullptr, &status);
    if (linked) session_.handles.at_end([=] { clReleaseProgram(linked); });
    return built(linked, status);
  }

 private:
  [[nodiscard]] std::string adapted(const std::string& options) const {
    std::string kept;
    for (const auto& [text, as_written] : option_words(options)) {
      const bool is_dropped = (is_foreign_ && suits_one_vendor(text)) ||
                              (flavour_.is_exact && (relaxes_math(text) || text == "-cl-mad-enable"));
      if (!is_dropped) kept.append(kept.empty() ? "" : " ").append(as_written);
    }
    return kept;
  }

  [[nodiscard]] std::string options_for(const Unit& unit) const {
    std::string options = adapted(unit.all_options());
    if (flavour_.is_unoptimised) options += " -cl-opt-disable";
    const auto abilities = query<cl_device_fp_config>(clGetDeviceInfo, device_, CL_DEVICE_SINGLE_FP_CONFIG);
    if (flavour_.is_exact && (abilities & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT))
      options += " -cl-fp32-correctly-rounded-divide-sqrt";
    return options;
  }

  cl_program from_source(const std::string& source) {
    const char* text = source.c_str();
    const size_t size = source.size();
    return session_.handles.make("clCreateProgramWithSource", clReleaseProgram, clCreateProgramWithSource,
                                 session_.context, 1, &text, &size);
  }

  cl_program create(const Unit& unit) {
    const std::string& source = unit.source.bytes;
    if (!unit.is_il && !prelude_.empty()) {
      return from_source(prelude_ + "#line 1\n" +
                         source.substr(source.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
    }
    if (!unit.is_il) return from_source(source);
    if (query_text(clGetDeviceInfo, device_, CL_DEVICE_IL_VERSION).find("SPIR-V") == std::string::npos)
      throw Error("the kernel is SPIR-V, which the device does not take");
    cl_program program = session_.handles.make("clCreateProgramWithIL", clReleaseProgram, clCreateProgramWithIL,
                                               session_.context, source.data(), source.size());
    for (const auto& [id, value] : unit.specialisations) {
      check_status(clSetProgramSpecializationConstant(program, id, value.bytes.size(), value.bytes.data()),
                   "clSetProgramSpecializationConstant");
    }
    return program;
  }

  cl_program compile(const Unit& unit) {
    std::vector<cl_program> headers;
    std::vector<const char*> names;
    for (const Header& header : unit.headers) {
      headers.push_back(from_source(header.file.bytes));
      names.push_back(header.name.c_str());
    }
    cl_program part = create(unit);
    return built(part, clCompileProgram(part, 1, &device_, options_for(unit).c_str(), headers.size(),
                                        headers.empty() ? nullptr : headers.data(),
                                        names.empty() ? nullptr : names.data(), nullptr, nullptr));
  }

  cl_program built(cl_program program, cl_int status) const {
    if (status == CL_SUCCESS) return program;
    throw BuildFailure("the build gave " + status_name(status),
                       program ? query_text(clGetProgramBuildInfo, program, device_, CL_PROGRAM_BUILD_LOG) : "");
  }

  Session& session_;
  cl_device_id device_;
  Flavour flavour_;
  bool is_foreign_;
  std::string prelude_;  ///< Goes ahead of each source.
};

}  // namespace

cl_kernel build_kernel(Session& session, const Capture& capture, Flavour flavour) {
  cl_program program = Builder{session, capture, flavour}.build(capture.program);
  std::string name = capture.symbol.empty() ? capture.kernel : capture.symbol;
  // PoCL renames a kernel that has the name of a built-in function.
  const std::string names = ';' + query_text(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES) + ';';
  if (names.find(";_cl_" + name + ';') != std::string::npos) name.insert(0, "_cl_");
  return session.handles.make("clCreateKernel for " + quote(name), clReleaseKernel, clCreateKernel, program,
                              name.c_str());
}

bool mentions(const Program& program, std::string_view name) {
  const auto has_name = [&](const StoredFile& file) { return file.bytes.find(name) != std::string::npos; };
  return std::ranges::any_of(program.included_files, has_name) ||
         std::ranges::any_of(program.units, [&](const Unit& unit) {
           return !unit.is_il && (has_name(unit.source) || std::ranges::any_of(unit.headers, has_name, &Header::file));
         });
}

bool has_relaxed_math(const Program& program) {
  const auto has_option = [](const std::string& options) {
    return std::ranges::any_of(option_words(options), relaxes_math, &OptionWord::text);
  };
  return has_option(program.link_options.value_or("")) ||
         std::ranges::any_of(program.units, has_option, &Unit::options);
}

}  // namespace clsan::capture
