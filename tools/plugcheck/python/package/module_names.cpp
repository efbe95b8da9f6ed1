#include "plugcheck/python/package/module_names.hpp"

#include "plugcheck/platform/python.hpp"
#include "plugcheck/python/package/name_table.hpp"

namespace plugcheck::python {
namespace {

const NameTable& StandardModules() {
  static const NameTable table = {
      {"__future__ _thread abc argparse array ast asyncio atexit base64 bdb binascii bisect builtins bz2 "
       "cProfile calendar cmath cmd code codecs codeop collections colorsys compileall concurrent "
       "configparser contextlib contextvars copy copyreg csv ctypes curses dataclasses datetime dbm decimal "
       "difflib dis doctest email encodings enum errno faulthandler fcntl filecmp fileinput fnmatch "
       "fractions ftplib functools gc genericpath getopt getpass gettext glob grp gzip hashlib heapq hmac "
       "html http imaplib importlib inspect io ipaddress itertools json keyword linecache locale logging "
       "lzma mailbox marshal math mimetypes mmap modulefinder multiprocessing netrc ntpath nturl2path "
       "numbers opcode operator optparse os pathlib pdb pickle pickletools pkgutil platform plistlib poplib "
       "posix posixpath pprint profile pstats pty pwd py_compile pyclbr pydoc pydoc_data pyexpat queue "
       "quopri random re reprlib resource rlcompleter runpy sched secrets select selectors shelve shlex "
       "shutil signal site smtplib socket socketserver sqlite3 ssl stat statistics string stringprep struct "
       "subprocess symtable sys sysconfig syslog tabnanny tarfile tempfile termios textwrap this threading "
       "time timeit token tokenize trace traceback tracemalloc tty types typing unicodedata unittest urllib "
       "uuid venv warnings wave weakref webbrowser wsgiref xml xmlrpc zipapp zipfile zipimport zlib"},
      {"graphlib zoneinfo", 9},
      {"tomllib", 11},
      {"annotationlib", 14},
      {"profiling", 15},
      // No version is sure to have these: they are private, optional, on their way out, or for another
      // system.
      {"_abc _aix_support _android_support _apple_support _ast _ast_unparse _asyncio _bisect _blake2 "
       "_bootlocale _bootsubprocess _bz2 _codecs _codecs_cn _codecs_hk _codecs_iso2022 _codecs_jp _codecs_kr "
       "_codecs_tw _collections _collections_abc _colorize _compat_pickle _compression _contextvars _crypt "
       "_csv _ctypes _curses _curses_panel _datetime _dbm _decimal _dummy_thread _elementtree "
       "_frozen_importlib _frozen_importlib_external _functools _gdbm _hashlib _heapq _hmac _imp "
       "_interpchannels _interpqueues _interpreters _io _ios_support _json _locale _lsprof _lzma _markupbase "
       "_math_integer _md5 _msi _multibytecodec _multiprocessing _opcode _opcode_metadata _operator "
       "_osx_support _overlapped _peg_parser _pickle _posixshmem _posixsubprocess _py_abc _py_warnings "
       "_pydatetime _pydecimal _pyio _pylong _pyrepl _queue _random _remote_debugging _scproxy _sha1 _sha2 "
       "_sha256 _sha3 _sha512 _signal _sitebuiltins _socket _sqlite3 _sre _ssl _stat _statistics _string "
       "_strptime _struct _suggestions _symtable _sysconfig _threading_local _tkinter _tokenize _tracemalloc "
       "_types _typing _uuid _warnings _weakref _weakrefset _winapi _wmi _zoneinfo _zstd aifc antigravity "
       "asynchat asyncore audioop binhex cgi cgitb chunk compression crypt distutils dummy_threading "
       "ensurepip formatter idlelib imghdr imp lib2to3 mailcap msilib msvcrt nis nntplib nt ossaudiodev "
       "parser pipes readline smtpd sndhdr spwd sre_compile sre_constants sre_parse sunau symbol telnetlib "
       "tkinter turtle turtledemo uu winreg winsound xdrlib",
       0, 0}};
  return table;
}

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

bool IsStandardModule(std::string_view name) { return StandardModules().InAnyVersion(TopOf(name)); }

bool IsAlwaysInstalled(std::string_view name, int minor) {
  static const bool on_posix = std::string_view(platform::Python().os_name) == "posix";
  static const NameTable posix_only = {{"curses fcntl grp posix pty pwd resource syslog termios tty"}};
  return StandardModules().Has(TopOf(name), minor) && (on_posix || !posix_only.InAnyVersion(TopOf(name)));
}

}  // namespace plugcheck::python
