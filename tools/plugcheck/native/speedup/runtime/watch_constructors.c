// Preloaded into the original program, this runs its libraries' constructors and destructors one by one, in
// the dynamic linker's place. It logs what each does outside its own library, and ends the process before
// `main`.
//
// The log has lines of "LIBRARY WORD DETAIL": begins, ends, does TEXT, reads OTHER, changes OTHER; and "-1
// done".
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "plan.h"

enum { kMostModules = 4096, kMostSegments = 4 };

typedef void (*Constructor)(int, char**, char**);

typedef struct Module {
  const Watched* about;
  uintptr_t base;
  Stretch variables[kMostSegments];  // whole pages
  int variable_count;
  Stretch jump_slots;  // which lie among the variables, and change as functions are first called
  Constructor init;
  const Constructor* constructors;
  size_t constructor_count;
  void (*const* destructors)(void);
  size_t destructor_count;
  bool is_guarded;
  bool was_reached;
  uint64_t digest;  // of its variables, when they were reached
} Module;

static Module modules[kMostModules];
static Module* modules_end = modules;
static const Module* running;
static int log_file;

static void Log(const Module* module, const char* word, const char* detail) {
  dprintf(log_file, "%d %s %s\n", module == NULL ? -1 : module->about->number, word, detail);
}

// Calls whose effect on the process is hard to see afterwards.

// Some functions remain only for old programs, under the version that those ask for.
static void* Next(const char* symbol) {
  static const char* const kOldVersions[] = {"GLIBC_2.2.5", "GLIBC_2.4", "GLIBC_2.17"};
  void* next = dlsym(RTLD_NEXT, symbol);
  for (size_t i = 0; next == NULL && i < sizeof kOldVersions / sizeof *kOldVersions; ++i)
    next = dlvsym(RTLD_NEXT, symbol, kOldVersions[i]);
  return next;
}

#define CHECKED(name, symbol, check)                                                       \
  long Watch##name(long a, long b, long c, long d, long e, long f) __asm__(symbol);        \
  long Watch##name(long a, long b, long c, long d, long e, long f) {                       \
    if (running != NULL) (check);                                                          \
    return ((long (*)(long, long, long, long, long, long))Next(symbol))(a, b, c, d, e, f); \
  }
#define WATCH(name, symbol, text) CHECKED(name, symbol, Log(running, "does", text))
#define WATCH_C(name) WATCH(name, #name, "calls " #name)

// Calls whose answer the program may have changed by the time of a first call.

// One that is not open here may be inherited in another run.
static void CheckDescriptor(int file) {
  if (file >= 0 && (file <= STDERR_FILENO || file == log_file || syscall(SYS_fcntl, file, F_GETFD) < 0))
    Log(running, "does", "uses a file descriptor that the program starts with");
}

static void CheckPath(int folder, const char* path) {
  static const char* const kOwn[] = {"/proc/self/", "/proc/thread-self/", "/dev/std", "/dev/fd", "/dev/tty"};
  if (path == NULL || *path != '/') {
    CheckDescriptor(folder);
    if (folder == AT_FDCWD && path != NULL && *path != '\0')
      Log(running, "does", "uses a path from the working folder");
    return;
  }
  for (size_t i = 0; i < sizeof kOwn / sizeof *kOwn; ++i) {
    if (strncmp(path, kOwn[i], strlen(kOwn[i])) == 0 && strcmp(path, "/proc/self/exe") != 0)
      Log(running, "does", "reads the state of the process from /proc or /dev");
  }
}

#define PATH(name) CHECKED(name, #name, CheckPath(AT_FDCWD, (const char*)a))
#define PATH_AT(name) CHECKED(name, #name, CheckPath((int)a, (const char*)b))
#define DESCRIPTOR(name) CHECKED(name, #name, CheckDescriptor((int)a))
// Before glibc 2.33, `stat` and its like were these, with a version in front.
#define OLD_PATH(name) CHECKED(name, #name, CheckPath(AT_FDCWD, (const char*)b))
#define OLD_PATH_AT(name) CHECKED(name, #name, CheckPath((int)b, (const char*)c))
#define OLD_DESCRIPTOR(name) CHECKED(name, #name, CheckDescriptor((int)b))
#define AND_64(kind, name) kind(name) kind(name##64)

// clang-format off
WATCH(thread, "pthread_create", "starts a thread") WATCH(c11_thread, "thrd_create", "starts a thread")
WATCH_C(fork) WATCH_C(system) WATCH_C(popen) WATCH_C(posix_spawn) WATCH_C(posix_spawnp) WATCH_C(on_exit)
WATCH_C(chdir) WATCH_C(fchdir) WATCH_C(getcwd) WATCH_C(umask) WATCH_C(setrlimit) WATCH_C(setrlimit64) WATCH_C(nice)
WATCH_C(setpriority) WATCH_C(sched_setaffinity) WATCH_C(alarm) WATCH_C(setitimer) WATCH_C(timer_create)
WATCH_C(srand) WATCH_C(srandom) WATCH_C(srand48) WATCH_C(rand) WATCH_C(random) WATCH_C(mallopt) WATCH_C(textdomain)
WATCH_C(setvbuf) WATCH_C(setbuf) WATCH_C(setlinebuf) WATCH_C(freopen) WATCH_C(freopen64) WATCH_C(dup2) WATCH_C(openlog)
WATCH_C(register_printf_specifier) WATCH_C(register_printf_function) WATCH_C(sigaltstack)
WATCH_C(__getcwd_chk) WATCH_C(getwd) WATCH_C(get_current_dir_name) WATCH_C(getpid) WATCH_C(getppid) WATCH_C(getpgrp)
WATCH_C(getpgid) WATCH_C(getsid) AND_64(WATCH_C, getrlimit) AND_64(WATCH_C, prlimit) WATCH_C(getdtablesize)
WATCH_C(getpriority) WATCH_C(sched_getaffinity) WATCH_C(dup3)
AND_64(PATH, open) AND_64(PATH, fopen) AND_64(PATH, creat) AND_64(PATH, stat) AND_64(PATH, lstat) AND_64(PATH, statfs)
AND_64(PATH, statvfs) AND_64(PATH, scandir) AND_64(PATH, glob) AND_64(PATH, ftw) AND_64(PATH, nftw) AND_64(PATH, mkstemp)
AND_64(PATH, truncate) PATH(__open_2) PATH(__open64_2) PATH(access) PATH(eaccess) PATH(euidaccess) PATH(opendir)
PATH(realpath) PATH(__realpath_chk) PATH(canonicalize_file_name) PATH(readlink) PATH(__readlink_chk) PATH(mkdir)
PATH(mkdtemp) PATH(unlink) PATH(remove) PATH(rename) PATH(pathconf) PATH(getxattr)
AND_64(PATH_AT, openat) AND_64(PATH_AT, fstatat) PATH_AT(__openat_2) PATH_AT(__openat64_2) PATH_AT(statx)
PATH_AT(faccessat) PATH_AT(readlinkat) PATH_AT(mkdirat) PATH_AT(unlinkat)
AND_64(DESCRIPTOR, fstat) AND_64(DESCRIPTOR, fstatfs) AND_64(DESCRIPTOR, fcntl) AND_64(DESCRIPTOR, lseek)
AND_64(DESCRIPTOR, pread) DESCRIPTOR(read) DESCRIPTOR(__read_chk) DESCRIPTOR(readv) DESCRIPTOR(isatty) DESCRIPTOR(ioctl)
DESCRIPTOR(ttyname) DESCRIPTOR(ttyname_r) DESCRIPTOR(tcgetattr) DESCRIPTOR(tcsetattr) DESCRIPTOR(tcgetpgrp)
DESCRIPTOR(dup) DESCRIPTOR(fdopen) DESCRIPTOR(close) DESCRIPTOR(getsockopt) DESCRIPTOR(getsockname) DESCRIPTOR(getpeername)
AND_64(OLD_PATH, __xstat) AND_64(OLD_PATH, __lxstat) AND_64(OLD_PATH_AT, __fxstatat) AND_64(OLD_DESCRIPTOR, __fxstat)
WATCH(self, "pthread_self", "asks which thread runs it") WATCH(tid, "gettid", "asks which thread runs it")
WATCH(terminate, "_ZSt13set_terminatePFvvE", "calls std::set_terminate")
WATCH(new_handler, "_ZSt15set_new_handlerPFvvE", "calls std::set_new_handler")
WATCH(sync, "_ZNSt8ios_base15sync_with_stdioEb", "calls std::ios_base::sync_with_stdio")
    // clang-format on

    // The state of the process.

    static uint64_t Digest(const void* begin, size_t size) {
  uint64_t sum = 0;  // of terms for each byte, so that a part can be taken out again
  for (const unsigned char* at = begin; size-- > 0; ++at) {
    if (*at == 0) continue;
    const uint64_t mixed = ((uintptr_t)at << 8 | *at) * 0x9e3779b97f4a7c15;
    sum += mixed ^ mixed >> 31;
  }
  return sum;
}

static uint64_t Output(void) {
  fflush(NULL);
  return lseek(STDOUT_FILENO, 0, SEEK_END) + lseek(STDERR_FILENO, 0, SEEK_END);
}

// The input is empty, so any read meets its end.
static uint64_t Input(void) {
  static uint64_t reads;
  reads += feof(stdin) != 0;
  clearerr(stdin);
  return reads;
}

static uint64_t Environment(void) {
  uint64_t sum = 0;
  for (char** each = environ; each != NULL && *each != NULL; ++each) sum += Digest(*each, strlen(*each));
  return sum;
}

static uint64_t Signals(void) {
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  uint64_t sum = 0;
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action = {0};
    sigaction(number, NULL, &action);
    sum = sum * 31 + (uintptr_t)action.sa_handler + sigismember(&blocked, number);
  }
  return sum;
}

static uint64_t Locale(void) {
  uint64_t sum = 0;
  for (const char* at = setlocale(LC_ALL, NULL); *at != '\0'; ++at) sum = sum * 31 + *at;
  return sum;
}

static uint64_t FloatingPoint(void) {
#if defined(__x86_64__)
  uint16_t x87 = 0;
  __asm__ volatile("fnstcw %0" : "=m"(x87));
  return (uint64_t)x87 << 32 | (__builtin_ia32_stmxcsr() & ~0x3fU);
#else
  uint64_t control = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(control));
  return control;
#endif
}

static int ReadLoadCount(struct dl_phdr_info* info, size_t size, void* count) {
  (void)size;
  *(uint64_t*)count = info->dlpi_adds;
  return 1;
}

static uint64_t Loads(void) {
  uint64_t count = 0;
  dl_iterate_phdr(ReadLoadCount, &count);
  return count;
}

static const struct {
  uint64_t (*read)(void);
  const char* change;
} kStates[] = {{Output, "prints"},
               {Input, "reads the standard input"},
               {Environment, "changes the environment"},
               {Signals, "changes how signals are handled"},
               {Locale, "sets the locale"},
               {Loads, "opens another library"},
               {FloatingPoint, "changes the floating-point mode"}};

// The arguments and the environment. A constructor gets unreadable copies, so its first access is seen.

typedef struct List {
  char** original;
  char** copy;
  size_t size;
  bool was_read;
} List;

static List arguments;
static List variables;

// The copy is never freed, for a constructor may keep it.
static char** Lend(List* list, char** original) {
  size_t count = 0;
  while (original[count] != NULL) ++count;
  const size_t size = (count + 1) * sizeof *original;
  char** copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) abort();
  mprotect(memcpy(copy, original, size), size, PROT_NONE);
  *list = (List){original, copy, size, false};
  return copy;
}

static void Uncover(const List* list) { mprotect(list->copy, list->size, PROT_READ | PROT_WRITE); }

static bool NoteRead(List* list, const void* address) {
  if ((uintptr_t)address - (uintptr_t)list->copy >= list->size) return false;
  Uncover(list);
  list->was_read = true;
  return true;
}

// These two do not count, since the stubs give a late constructor the values that the program started with.
char* getenv(const char* name) {
  const size_t size = strlen(name);
  char** each = environ == variables.copy && !variables.was_read ? variables.original : environ;
  for (; each != NULL && *each != NULL; ++each) {
    if (strncmp(*each, name, size) == 0 && (*each)[size] == '=') return *each + size + 1;
  }
  return NULL;
}

char* secure_getenv(const char* name) { return getenv(name); }

// Other modules' variables. They are made unreadable, so the first access to each module is seen.

static void Guard(Module* module, bool on) {
  module->is_guarded = on;
  for (const Stretch* each = module->variables; each < module->variables + module->variable_count; ++each)
    mprotect((void*)each->begin, each->end - each->begin, on ? PROT_NONE : PROT_READ | PROT_WRITE);
}

static uint64_t DigestOfOverlap(Stretch a, Stretch b) {
  const uintptr_t begin = a.begin > b.begin ? a.begin : b.begin;
  const uintptr_t end = a.end < b.end ? a.end : b.end;
  return begin < end ? Digest((void*)begin, end - begin) : 0;
}

static uint64_t DigestOfVariables(const Module* module) {
  uint64_t sum = 0;
  for (const Stretch* each = module->variables; each < module->variables + module->variable_count; ++each) {
    sum += DigestOfOverlap(*each, *each) - DigestOfOverlap(*each, module->jump_slots);
    for (const Stretch* copy = kSharedGroundInProgram; module->about->number == 0 && copy->end != 0; ++copy)
      sum -= DigestOfOverlap(*each, (Stretch){module->base + copy->begin, module->base + copy->end});
  }
  return sum;
}

static void OnFault(int number, siginfo_t* fault, void* context) {
  (void)context;
  if (NoteRead(&arguments, fault->si_addr) || NoteRead(&variables, fault->si_addr)) return;
  for (Module* module = modules; module < modules_end; ++module) {
    for (const Stretch* each = module->variables; each < module->variables + module->variable_count; ++each) {
      if ((uintptr_t)fault->si_addr < each->begin || (uintptr_t)fault->si_addr >= each->end) continue;
      if (!module->is_guarded) return;  // another thread was quicker
      Guard(module, false);
      module->digest = DigestOfVariables(module);
      module->was_reached = true;
      return;
    }
  }
  signal(number, SIG_DFL);
}

static void Construct(const Module* module, int argc, char** argv) {
  if (module->init != NULL) module->init(argc, argv, environ);
  for (size_t i = 0; i < module->constructor_count; ++i) module->constructors[i](argc, argv, environ);
}

static void WatchConstructors(const Module* module, int argc, char** argv) {
  enum { kStateCount = sizeof kStates / sizeof *kStates };
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = OnFault, .sa_flags = SA_SIGINFO}, NULL);
  uint64_t before[kStateCount];
  for (int i = 0; i < kStateCount; ++i) before[i] = kStates[i].read();
  for (Module* other = modules; other < modules_end; ++other) {
    other->was_reached = false;
    if (other != module && !other->about->is_shared_ground) Guard(other, true);
  }
  environ = Lend(&variables, environ);
  running = module;
  Construct(module, argc, Lend(&arguments, argv));
  running = NULL;
  Uncover(&arguments);
  Uncover(&variables);
  for (Module* other = modules; other < modules_end; ++other) {
    if (other->is_guarded) Guard(other, false);
  }
  for (const Module* other = modules; other < modules_end; ++other) {
    if (!other->was_reached) continue;
    dprintf(log_file, "%d %s %d\n", module->about->number,
            DigestOfVariables(other) == other->digest ? "reads" : "changes", other->about->number);
  }
  for (int i = 0; i < kStateCount; ++i) {
    if (kStates[i].read() != before[i]) Log(module, "does", kStates[i].change);
  }
  if (arguments.was_read) Log(module, "does", "reads the program's arguments");
  if (variables.was_read) Log(module, "does", "reads the environment other than by getenv");
}

// Taking over from the dynamic linker, which would otherwise run constructors again when one calls dlopen.

static void Nothing(void) {}

static void TakeConstructors(Module* module, ElfW(Dyn) * dynamic, size_t size) {
  const uintptr_t page = (uintptr_t)dynamic & -(uintptr_t)getpagesize();
  mprotect((void*)page, (uintptr_t)dynamic + size - page, PROT_READ | PROT_WRITE);
  size_t slot_count = 3;
  for (ElfW(Dyn)* entry = dynamic; entry->d_tag != DT_NULL; ++entry) {
    const uintptr_t value = entry->d_un.d_val;
    switch (entry->d_tag) {
      case DT_INIT:
        module->init = (Constructor)(module->base + value);
        entry->d_un.d_ptr = (uintptr_t)Nothing - module->base;
        break;
      case DT_INIT_ARRAY:
        module->constructors = (const Constructor*)(module->base + value);
        break;
      case DT_INIT_ARRAYSZ:
        module->constructor_count = value / sizeof(Constructor);
        entry->d_un.d_val = 0;
        break;
      case DT_FINI_ARRAY:
        module->destructors = (void (*const*)(void))(module->base + value);
        break;
      case DT_FINI_ARRAYSZ:
        module->destructor_count = value / sizeof(Constructor);
        break;
      case DT_PLTGOT:
        module->jump_slots.begin = value < module->base ? module->base + value : value;
        break;
      case DT_PLTRELSZ:
        slot_count += value / sizeof(ElfW(Rela));
        break;
      default:
        break;
    }
  }
  module->jump_slots.end = module->jump_slots.begin + slot_count * sizeof(void*);
}

static int AddModule(struct dl_phdr_info* info, size_t size, void* identities) {
  (void)size;
  struct stat status;
  if (stat(*info->dlpi_name != '\0' ? info->dlpi_name : kWatched[modules_end - modules - 1].path, &status) !=
      0)
    return 0;
  const struct stat* identity = identities;
  Module* module = modules;
  for (; module < modules_end && (identity->st_ino != status.st_ino || identity->st_dev != status.st_dev);
       ++identity)
    ++module;
  if (module == modules_end) {
    const bool is_this_library = strstr(info->dlpi_name, "plugcheck-watch") != NULL;
    if (!is_this_library) Log(NULL, "unexpected", info->dlpi_name);
    return 0;
  }
  module->base = info->dlpi_addr;
  const uintptr_t page_mask = getpagesize() - 1;
  uintptr_t read_only_end = 0;
  for (const ElfW(Phdr)* each = info->dlpi_phdr; each < info->dlpi_phdr + info->dlpi_phnum; ++each) {
    if (each->p_type == PT_GNU_RELRO) read_only_end = module->base + each->p_vaddr + each->p_memsz;
  }
  for (const ElfW(Phdr)* each = info->dlpi_phdr; each < info->dlpi_phdr + info->dlpi_phnum; ++each) {
    const uintptr_t begin = module->base + each->p_vaddr;
    const uintptr_t end = begin + each->p_memsz;
    if (each->p_type == PT_DYNAMIC) TakeConstructors(module, (ElfW(Dyn)*)begin, each->p_memsz);
    if (each->p_type != PT_LOAD || each->p_flags != (PF_R | PF_W) || end <= read_only_end) continue;
    if (module->variable_count == kMostSegments) continue;
    module->variables[module->variable_count++] = (Stretch){
        (begin > read_only_end ? begin : read_only_end) & ~page_mask, (end + page_mask) & ~page_mask};
  }
  return 0;
}

// The log is the program's first argument. The program is the last of kWatched.
__attribute__((constructor)) static void Run(int argc, char** argv) {
  static struct stat identities[kMostModules];
  log_file = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  argv[1] = (char*)"";
  for (const Watched* each = kWatched; each->path != NULL && each < kWatched + kMostModules; ++each) {
    stat(each->path, &identities[each - kWatched]);
    modules_end++->about = each;
  }
  dl_iterate_phdr(AddModule, identities);
  for (const Module* module = modules; module < modules_end - 1; ++module) {
    Log(module, "begins", "");
    if (environ == NULL) environ = argv + argc + 1;  // the C library has not begun
    if (module->about->is_trusted) {
      Construct(module, argc, argv);
    } else {
      WatchConstructors(module, argc, argv);
    }
  }
  for (const Module* module = modules_end - 1; module-- > modules;) {
    if (module->about->is_trusted) continue;
    Log(module, "ends", "");
    const uint64_t before = Output();
    for (size_t i = module->destructor_count; i-- > 0;) module->destructors[i]();
    if (Output() != before) Log(module, "does", "has something printed when the program ends");
  }
  Log(NULL, "done", "");
  _exit(0);
}
