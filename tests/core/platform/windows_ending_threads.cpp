// A DLL with lazyplug and MinGW's runtime in it, as lazyplug_c.dll and the Python extension are.
#include <windows.h>

#include <string>

#include "platform/threads.hpp"

// It returns while its threads are ending.
extern "C" __declspec(dllexport) void StartAndEndThreads() {
  thread_local const std::string with_a_destructor(100, ' ');  // for which the runtime cleans up at exit
  const HANDLE go = CreateSemaphoreW(nullptr, 0, 32, nullptr);
  for (int i = 0; i < 32; ++i)
    lazyplug::platform::StartWorker("ending", {}, [go] { WaitForSingleObject(go, INFINITE); });
  ReleaseSemaphore(go, 32, nullptr);
  Sleep(0);
}
