#include "cli/report/kind_help.h"

#include <algorithm>
#include <array>

namespace clsan::cli::merge {
namespace {

using report::Kind;

constexpr auto kKindHelp = std::to_array<KindHelp>({
    {Kind::oob_write,
     "A kernel wrote outside the buffer, array or image that its pointer came from. That can corrupt other data or "
     "kill the device.",
     "Guard the index with the number of elements, or allocate more. A global size that was rounded up needs an early "
     "return."},
    {Kind::oob_read,
     "A kernel read outside the buffer, array or image that its pointer came from, or through a null buffer. The value "
     "is arbitrary.",
     "Guard the index, also for the neighbours of the first and last elements, or allocate more."},
    {Kind::readonly_write, "A kernel wrote to memory that was created with CL_MEM_READ_ONLY. The result is undefined.",
     "Create the memory with CL_MEM_READ_WRITE. The flags say what kernels do, not what the host does."},
    {Kind::writeonly_read,
     "A kernel read memory that was created with CL_MEM_WRITE_ONLY. Most drivers allow that, but none has to.",
     "Create the memory with CL_MEM_READ_WRITE, or work in a private variable and store it once."},
    {Kind::misaligned_access,
     "A kernel used an address that is not a multiple of the size of its type. Some devices fault, and others use a "
     "nearby address.",
     "Use vloadn and vstoren, which need only the alignment of one component."},
    {Kind::device_fault,
     "The device or the process died while a kernel ran, usually from an access far outside a buffer.",
     "Compare the indices of the kernel with the sizes and arguments in the report. A run with --halt-on-error names "
     "the launch."},
    {Kind::arg_size, "An argument was set with a size other than that of its parameter.",
     "Pass a value of the matching cl_ type, such as cl_int for int. A buffer takes sizeof(cl_mem)."},
    {Kind::arg_kind,
     "An argument is not the sort of thing that its parameter takes: a value, a buffer, local memory, an image, a pipe "
     "or a sampler.",
     "Check the order of the arguments. Local memory takes a size and a null pointer."},
    {Kind::arg_unset, "A kernel was enqueued before all its arguments had been set.",
     "Set every index on the kernel object that is enqueued, and check the status of each call."},
    {Kind::arg_declaration,
     "A kernel has a parameter that OpenCL forbids, such as a size_t, a bool or a pointer with no address space.",
     "Use a type of fixed size, and declare each pointer global, constant or local."},
    {Kind::address_space_cast,
     "A cast moves a pointer into another address space. Some drivers build it, and then fault.",
     "Name the address space in the cast and in the variable that takes the result."},
    {Kind::element_size,
     "The host and the kernel seem to disagree on the size of an element or on the layout of a struct.",
     "Use the cl_ types on the host, which have the size and alignment of the device. A float3 takes 16 bytes."},
    {Kind::data_type,
     "The bytes of an argument look like another type than the kernel reads, such as doubles that are read as floats.",
     "Convert the data on the host, or change the type of the parameter."},
    {Kind::launch_config,
     "A launch has sizes, or needs an amount of local memory, that the device or the kernel cannot take.",
     "Keep the local size within the limits of the kernel, and round the global size up to a multiple of it."},
    {Kind::transfer_bounds,
     "A read, write, copy, fill or map does not fit its buffer, its image or the array on the host.",
     "Give sizes and offsets in bytes, and check them against both ends of the transfer."},
    {Kind::map_overflow, "The host wrote outside a mapped region or an SVM allocation.",
     "Check the bound of the loop and the element type. A mapped pointer already includes the offset of the map."},
    {Kind::use_while_mapped,
     "A command used a region that the host still had mapped, and one of the two writes. On a device with its own "
     "memory, one side gets stale data.",
     "Enqueue the unmap before the command, and map again afterwards if the host needs the region."},
    {Kind::missing_flush,
     "A wait depends on a command in a queue that was never flushed. On some drivers it never ends.",
     "Call clFlush on that queue before the wait."},
    {Kind::api_error,
     "An OpenCL call failed and the program went on as if it had not, or the platform lacks the function.",
     "Check the status of each call, and choose newer functions by CL_PLATFORM_VERSION."},
    {Kind::use_after_release,
     "An object was used or released after its last release, or SVM was used after it was freed.",
     "Release an object after its last use, and retain it once for each further owner. Setting an argument does not "
     "retain it."},
    {Kind::invalid_free,
     "SVM or USM was freed through a pointer that no allocation returned, with the wrong function, or in another "
     "context.",
     "Keep the pointer that the allocation returned, and free it in the same context with the matching function."},
    {Kind::leak, "OpenCL objects were still alive when the program ended.",
     "Release each object once for its creation and once for each retain. Ask for an event only if you need it."},
    {Kind::missing_dependency,
     "Two commands use the same memory, at least one of them writes, and nothing orders them.",
     "Put the event of the first command in the wait list of the second, or enqueue both in one in-order queue."},
    {Kind::data_race,
     "Two work-items used the same bytes, at least one of them wrote, and nothing ordered the accesses.",
     "Within a work-group, put a barrier between the accesses. Across groups, use atomics or a second launch."},
    {Kind::uninit_read,
     "A value was used that nothing had written. Such memory often holds zeros, which hides the fault.",
     "Initialise the variable, or fill the buffer first. Each work-group has to write its own local memory."},
    {Kind::barrier_divergence,
     "The work-items of a group did not all reach a barrier equally often, or disagreed about an async copy.",
     "Let every work-item reach the barrier, and guard only the work before and after it."},
    {Kind::hang, "A kernel ran for longer than the watchdog allows, or was still running when the program ended badly.",
     "Check that each loop ends, and never let one work-group wait for another."},
    {Kind::divide_by_zero,
     "A kernel took an integer quotient or remainder with a divisor of zero. The result differs from one device to "
     "another.",
     "Test the divisor before dividing."},
    {Kind::finite_math,
     "A test for NaN or infinity met such a value in a program that was built to assume that there is none. The "
     "compiler may remove the test.",
     "Build without -cl-finite-math-only and -cl-fast-relaxed-math, or test the operands before the value is made."},
    {Kind::nan_origin,
     "A kernel stored a NaN or an infinity. The finding points at the operation that made the value, or at the load "
     "that brought it in.",
     "Clamp or test the operands of that operation."},
    {Kind::mismatch,
     "From the same inputs, a kernel gave other results on the reference, which is another device or an unoptimised "
     "build. Rounding does not explain the difference.",
     "Fix the race or the other fault that the finding names. If it names none, try another version of the driver."},
});

constexpr KindHelp kUnknownKind{Kind{}, "The log has a kind of finding that this version of clsan does not know.",
                                "Make the report with the version that wrote the log."};

}  // namespace

const KindHelp& help_for(Kind kind) {
  const auto* row = std::ranges::find(kKindHelp, kind, &KindHelp::kind);
  return row == kKindHelp.end() ? kUnknownKind : *row;
}

}  // namespace clsan::cli::merge
