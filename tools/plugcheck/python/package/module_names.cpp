#include "plugcheck/python/package/module_names.hpp"

#include <algorithm>

namespace plugcheck::python {
namespace {

// clang-format off
constexpr std::string_view kStandardModules[] = {
    "__future__", "_thread", "abc", "argparse", "array", "ast", "asyncio", "atexit", "base64", "bdb",
    "binascii", "bisect", "builtins", "bz2", "cProfile", "calendar", "cmath", "cmd", "code", "codecs",
    "codeop", "collections", "colorsys", "compileall", "concurrent", "configparser", "contextlib",
    "contextvars", "copy", "copyreg", "csv", "ctypes", "curses", "dataclasses", "datetime", "dbm",
    "decimal", "difflib", "dis", "doctest", "email", "encodings", "enum", "errno", "faulthandler", "fcntl",
    "filecmp", "fileinput", "fnmatch", "fractions", "ftplib", "functools", "gc", "genericpath", "getopt",
    "getpass", "gettext", "glob", "grp", "gzip", "hashlib", "heapq", "hmac", "html", "http", "imaplib",
    "importlib", "inspect", "io", "ipaddress", "itertools", "json", "keyword", "linecache", "locale",
    "logging", "lzma", "mailbox", "marshal", "math", "mimetypes", "mmap", "modulefinder", "multiprocessing",
    "netrc", "ntpath", "numbers", "opcode", "operator", "optparse", "os", "pathlib", "pdb", "pickle",
    "pickletools", "pkgutil", "platform", "plistlib", "poplib", "posix", "posixpath", "pprint", "profile",
    "pstats", "pty", "pwd", "py_compile", "pyclbr", "pydoc", "pyexpat", "queue", "quopri", "random", "re",
    "reprlib", "resource", "rlcompleter", "runpy", "sched", "secrets", "select", "selectors", "shelve",
    "shlex", "shutil", "signal", "site", "smtplib", "socket", "socketserver", "sqlite3", "ssl", "stat",
    "statistics", "string", "stringprep", "struct", "subprocess", "symtable", "sys", "sysconfig", "syslog",
    "tabnanny", "tarfile", "tempfile", "termios", "textwrap", "threading", "time", "timeit", "token",
    "tokenize", "trace", "traceback", "tracemalloc", "tty", "types", "typing", "unicodedata", "unittest",
    "urllib", "uuid", "venv", "warnings", "wave", "weakref", "webbrowser", "wsgiref", "xml", "xmlrpc",
    "zipapp", "zipfile", "zipimport", "zlib",
};
// clang-format on
static_assert(std::ranges::is_sorted(kStandardModules));

}  // namespace

std::optional<std::string> AbsoluteName(std::string_view package, std::size_t level, std::string_view name) {
  if (level == 0) return std::string(name);
  for (; level > 1; --level) package = ParentOf(package);
  if (package.empty()) return std::nullopt;
  return std::string(package).append(name.empty() ? "" : ".").append(name);
}

std::optional<std::string> AbsoluteName(std::string_view package, std::string_view name) {
  const std::size_t level = std::min(name.find_first_not_of('.'), name.size());
  return AbsoluteName(package, level, name.substr(level));
}

bool IsStandardModule(std::string_view name) {
  return std::ranges::binary_search(kStandardModules, TopOf(name));
}

}  // namespace plugcheck::python
