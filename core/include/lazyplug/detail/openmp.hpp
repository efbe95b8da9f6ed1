// For the Python extension, whose PyTorch layers must not compete with PyTorch's threads for the CPUs.
#pragma once

namespace lazyplug::detail {

// From now on, the parallel loops that this thread's calls start run on `count` threads of the process's
// OpenMP runtime, or on the registry's own if there is no such runtime. 0 ends that.
void BorrowOpenMpThreads(unsigned count) noexcept;

}  // namespace lazyplug::detail
