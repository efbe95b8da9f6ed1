#include <dlfcn.h>
#include <fcntl.h>
#include <libproc.h>
#include <mach-o/dyld.h>
#include <mach/mach.h>
#include <malloc/malloc.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/param.h>
#include <sys/proc.h>
#include <sys/wait.h>

#include <cstdarg>
#include <span>
#include <stdexcept>

#include "core/support/system.hpp"

namespace lazyplug::test {
namespace {

thread_local std::vector<fs::path>* opened_files = nullptr;

int OpenAndNote(int folder, const char* path, int flags, va_list rest) {
  static const auto real = reinterpret_cast<int (*)(int, const char*, int, ...)>(dlsym(RTLD_NEXT, "openat"));
  const int file = real(folder, path, flags, (flags & O_CREAT) != 0 ? va_arg(rest, int) : 0);
  char name[MAXPATHLEN];
  if (opened_files != nullptr && file >= 0 && fcntl(file, F_GETPATH, name) == 0)
    opened_files->emplace_back(name);
  return file;
}

}  // namespace

// The system tells of no opening. But lazyplug is linked into this program, so its calls come here.
extern "C" int openat(int folder, const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int file = OpenAndNote(folder, path, flags, rest);
  va_end(rest);
  return file;
}

std::set<std::string> FilesOpened(const fs::path& folder, const std::function<void()>& work) {
  std::vector<fs::path> files;
  opened_files = &files;
  work();
  opened_files = nullptr;
  std::set<std::string> names;
  for (const fs::path& file : files) {
    if (fs::equivalent(file.parent_path(), folder)) names.insert(file.filename());
  }
  return names;
}

std::string Library(const std::string& stem) { return "lib" + stem + ".dylib"; }

// Apple silicon runs no code that differs from its signature.
void SignLibrary(const fs::path& library) {
  const char* command[] = {"/usr/bin/codesign", "--force", "--sign", "-", library.c_str(), nullptr};
  pid_t signer = 0;
  int status = 0;
  if (posix_spawn(&signer, command[0], nullptr, nullptr, const_cast<char**>(command), nullptr) != 0 ||
      waitpid(signer, &status, 0) != signer || status != 0) {
    throw std::runtime_error("codesign failed on " + library.string());
  }
}

std::vector<std::string> MappedFiles() {
  std::vector<std::string> files;
  files.reserve(_dyld_image_count());
  for (uint32_t i = 0; i < _dyld_image_count(); ++i) files.emplace_back(_dyld_get_image_name(i));
  return files;
}

size_t HeapInUse() {
  malloc_statistics_t statistics{};
  malloc_zone_statistics(nullptr, &statistics);
  return statistics.size_in_use;
}

bool IsRunning(int process) {
  proc_bsdinfo info{};
  return proc_pidinfo(process, PROC_PIDTBSDINFO, 0, &info, sizeof info) > 0 && info.pbi_status != SZOMB;
}

size_t DescriptorsOfLocks() { return 0; }

bool LoadsSlowly() { return true; }

int CountThreadsNamed(const std::string& name) {
  thread_act_array_t threads = nullptr;
  mach_msg_type_number_t total = 0;
  task_threads(mach_task_self(), &threads, &total);
  int count = 0;
  for (const thread_act_t thread : std::span(threads, total)) {
    char own[64] = "";
    if (const pthread_t known = pthread_from_mach_thread_np(thread))
      pthread_getname_np(known, own, sizeof own);
    count += own == name ? 1 : 0;
  }
  return count;
}

std::vector<int> CpusOfThread() { return {}; }

void BindThread(const std::vector<int>&) {}

}  // namespace lazyplug::test
