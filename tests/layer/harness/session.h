#pragma once

#include <CL/cl.h>

#include <functional>
#include <source_location>
#include <string>
#include <vector>

/// What the programs under test are written with. It knows nothing of clsan.
namespace clsan::testing {

/// How a program ends itself early.
enum ExitStatus : int { kCallFailed = 1, kWrongResult = 2, kUnsupported = 77 };

/// Ends the program unless the call succeeded.
void must(cl_int status, std::source_location where = std::source_location::current());
/// Ends the program unless the condition holds.
void require(bool holds, std::source_location where = std::source_location::current());
/// Prints "label=value" on a line of standard output.
void show(const std::string& label, long long value);

/// Calls a function whose last parameter is its status, and returns what it made.
template <typename Function, typename... Arguments>
auto make(Function function, Arguments... arguments) {
  cl_int status = CL_INVALID_VALUE;
  const auto made = function(arguments..., &status);
  must(status);
  return made;
}

/// The answer to a clGet*Info query.
template <typename T, typename Query, typename... Arguments>
T ask(Query query, Arguments... arguments) {
  T value{};
  must(query(arguments..., sizeof value, &value, nullptr));
  return value;
}

struct Svm {
  void* pointer;
};

struct Local {
  size_t size;
};

cl_int set_argument(cl_kernel kernel, cl_uint index, Svm svm);
cl_int set_argument(cl_kernel kernel, cl_uint index, Local local);
template <typename T>
cl_int set_argument(cl_kernel kernel, cl_uint index, const T& value) {
  return clSetKernelArg(kernel, index, sizeof value, &value);
}

/// Sets the kernel's first arguments, and returns the kernel.
template <typename... Arguments>
cl_kernel with(cl_kernel kernel, const Arguments&... arguments) {
  cl_uint index = 0;
  (must(set_argument(kernel, index++, arguments)), ...);
  return kernel;
}

struct Launch {
  size_t global = 1;
  size_t local = 0;                  ///< 0 leaves it to the driver.
  cl_command_queue queue = nullptr;  ///< The session's own, if null.
  cl_event after = nullptr;
};

/// A context and a queue on one device. It releases, at its end, what was made through it and not yet released.
class Session {
 public:
  /// Opens the first device of the first platform whose name contains the text.
  explicit Session(const std::string& platform_name);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  cl_command_queue new_queue(cl_command_queue_properties properties = 0);
  cl_event user_event();
  /// Without a source, the program is kernels.cl.
  cl_program program(const char* source = nullptr, const char* options = nullptr);
  cl_kernel kernel(const char* name, const char* source = nullptr);

  cl_mem buffer(size_t size, cl_mem_flags flags = CL_MEM_READ_WRITE, void* host_ptr = nullptr);
  /// A buffer of `count` ints that are all 0.
  cl_mem ints(size_t count);
  cl_mem sub_buffer(cl_mem parent, size_t origin, size_t size);
  cl_mem image(const cl_image_format& format, const cl_image_desc& shape, cl_mem_flags flags = 0,
               void* host_ptr = nullptr);
  /// Coarse-grained. The program ends as unsupported if the device has no SVM.
  void* svm(size_t size);
  /// In bytes.
  size_t base_alignment() const;
  /// Ends the program as unsupported unless the device's answer to the query has one of the bits.
  void need(cl_device_info query, cl_bitfield bits) const;

  cl_int try_launch(cl_kernel kernel, const Launch& launch = {}, cl_event* event = nullptr) const;
  void launch(cl_kernel kernel, const Launch& launch = {}) const;
  cl_event launch_with_event(cl_kernel kernel, const Launch& launch = {});
  void finish() const;
  std::vector<int> read(cl_mem buffer, size_t count) const;
  /// Blocks.
  char* map(cl_mem buffer, size_t offset, size_t size, cl_map_flags flags = CL_MAP_READ | CL_MAP_WRITE) const;
  void unmap(cl_mem buffer, void* pointer) const;

  template <typename Handle>
  Handle own(Handle handle, cl_int (*release_function)(Handle)) {
    owned_.push_back({handle, [=] { return release_function(handle); }});
    return handle;
  }
  /// Releases now what would be released at the end.
  void release(const void* handle);

  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;

 private:
  struct Owned {
    const void* handle;
    std::function<cl_int()> release;
  };

  std::vector<Owned> owned_;
  cl_program shared_program_ = nullptr;
};

}  // namespace clsan::testing
