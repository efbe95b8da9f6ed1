// The OpenMP runtime that some other library has brought into the process.
#pragma once

namespace lazyplug::platform {

// Runs work(user) on each of `count` threads, the caller among them. False if there is no runtime.
bool RunOnOpenMpThreads(unsigned count, void (*work)(void* user), void* user);

}  // namespace lazyplug::platform
