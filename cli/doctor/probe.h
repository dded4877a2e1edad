#pragma once

/// What clsan-probe and the doctor agree on.
namespace clsan::cli::probe {

// The first argument.
inline constexpr const char* kLoadDrivers = "load";
inline constexpr const char* kOverflow = "overflow";
inline constexpr const char* kBarriers = "barriers";

/// The exit status when a kernel with barriers has run and its result is wrong.
inline constexpr int kWrongResult = 3;

/// Starts each line that names a device, since drivers print too.
inline constexpr const char* kDevicePrefix = "clsan-probe device: ";

/// The buffer's ints. It ends short of a page, so that the write does no harm even if nothing catches it.
inline constexpr int kCells = 1001;

inline constexpr unsigned kSecondsAllowed = 120;

}  // namespace clsan::cli::probe
