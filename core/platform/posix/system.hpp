// Where Linux and macOS differ beneath the code that they share. Each of their folders defines all of
// `native`.
#pragma once

#include <sys/socket.h>
#include <sys/stat.h>

#include <functional>
#include <string>
#include <thread>
#include <variant>
#include <vector>

#include "base/fault.hpp"
#include "platform/library.hpp"

namespace lazyplug::platform {

// Maps a library for good. Returns its entry point, which is null if it has none; or else dlerror's text.
std::variant<EntryPoint, std::string> Dlopen(const std::string& name);

}  // namespace lazyplug::platform

namespace lazyplug::platform::native {

struct FileTimes {
  timespec modified, changed;
};
FileTimes TimesOf(const struct stat& status);

char** Environment();
// Null in a set-uid program.
const char* TrustedVariable(const char* name);
// It has an entry for each descriptor of this process.
const char* DescriptorFolder();

// As socketpair, sendmsg and recvmsg. They never block or raise SIGPIPE, and no child inherits what they
// make.
int MakeSocketPair(int (&ends)[2]);
ssize_t SendMessage(int socket, const msghdr& message);
ssize_t ReceiveMessage(int socket, msghdr& message);

std::thread StartThread(const char* name, const std::vector<unsigned>& cpus, std::function<void()> work);

// The name by which the dynamic linker will know the library, or why it cannot be given one.
std::variant<std::string, base::Fault> LinkersName(const std::string& path);
// Calls Dlopen, and explains a refusal. `spelling` is `name` for the first file there, and differs for each
// that replaces it.
std::variant<EntryPoint, base::Fault> MapLibrary(const std::string& name, const std::string& spelling);

}  // namespace lazyplug::platform::native
