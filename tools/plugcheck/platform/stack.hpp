#pragma once

#include <functional>

namespace plugcheck::platform {

// The limits on nesting assume a stack of 8 MiB, so every thread does its work through this. If the thread
// has less, it waits for another that has enough.
void WithUsualStack(const std::function<void()>& work);

}  // namespace plugcheck::platform
