"""`speedup` on native programs. Most are shown only --quick, and must then behave as the original does."""

import os
import platform
import random
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

CALLS = Path(__file__).with_name("calls")
START = "__attribute__((constructor)) static void Start(void)"
END = "__attribute__((destructor)) static void End(void)"
# With 35, one library needs another's data, against the order of their constructors.
SEEDS = sorted({35, *range(int(os.environ.get("RANDOM_PROGRAMS", "1")))})


def test_every_kind_of_first_call(programs):
    flags = [f"-I{CALLS}", f"-Wl,--version-script={CALLS}/library.map"]
    programs.library("calls", '#include "library.c"', flags=flags)
    command = [
        "cc",
        "-O1",
        CALLS / "caller.c",
        "-pthread",
        "-Llib",
        "-lcalls",
        "-Wl,-rpath,$ORIGIN/lib",
        "-oapp",
    ]
    subprocess.run(command, cwd=programs.root, check=True)
    report = programs.speed_up()
    assert report["deferred"] == ["libcalls.so"] and report["written"]
    (use,) = report["uses"]
    assert (use["use"], use["before"]["loaded"], use["after"]["loaded"]) == ("--quick", 2, 1)
    assert programs.same().count(" -> 0\n") == 10


@pytest.mark.parametrize(
    "flags", [["-Wl,-z,now"], ["-no-pie", "-Wl,--disable-new-dtags"]], ids=["runpath", "rpath"]
)
def test_libraries_wait_at_any_depth_and_resolve_over_the_whole_scope(programs, flags):
    programs.project.write("v.map", "V1 {}; V2 {};")
    versions = r"""int Old() { return 1; } int New() { return 2; }
        __asm__(".symver Old, V@V1\n.symver New, V@@V2");"""
    programs.library("deep", f"int table[] = {{4}}; {versions}", flags=["-Wl,--version-script=v.map"])
    programs.library("side", "int Side() { return 30; } int Twin() { return 1; }")
    source = """extern int table[]; int Side(), V(), Was(), Twin(); __asm__(".symver Was, V@V1");
        int Twin() { return 2; }
        int Mid() { return table[0] + Side() + 100 * V() + 1000 * Was() + Twin(); }"""
    programs.library("mid", source, "deep")
    programs.library("top", "int Mid(); int Top(int deep) { return deep ? Mid() : 0; }", "mid")
    body = 'printf("%d %d", Top(argc == 1), Side != NULL);'
    programs.program(body, "top side", "int Top(int); int Side() __attribute__((weak));", flags)
    report = programs.speed_up("--quick", "'shallow use'")
    assert report["deferred"] == ["libdeep.so", "libmid.so", "libside.so", "libtop.so"]
    assert (programs.loaded("--quick"), programs.loaded("shallow")) == (set(), {"top"})
    assert programs.same() == "1235 1"


def test_the_process_is_the_original_one(programs):
    programs.library("heavy", "int Heavy() { return 3; }")
    body = """
        char self[4096] = "";
        readlink("/proc/self/exe", self, sizeof self - 1);
        printf("%s %d\\n", self, open("/dev/null", 0));
        for (int i = 0; i < argc; ++i) printf("[%s]", argv[i]);
        for (char** each = environ; *each; ++each) puts(*each);
        fflush(stdout);
        system("env; grep '^Sig[BI]' /proc/self/status; tr -s '\\\\0' '\\\\n' < /proc/$PPID/environ; cat");
        if (argc == 1) raise(SIGUSR1);
        return Heavy();"""
    programs.program(body, "heavy", "int Heavy();")
    assert programs.speed_up()["deferred"] == ["libheavy.so"]
    variables = {"PATH": os.environ["PATH"], "A": "b c", "LD_PRELOAD": ""}
    assert "typed" in programs.same("", "a b", "é", env=variables, input="typed")
    assert programs.run(programs.twin, input="")[0] == -signal.SIGUSR1
    programs.same("x", input="", env={**variables, "LD_LIBRARY_PATH": "/usr/lib"})
    assert "[other]" in programs.run("other", executable=programs.twin, input="", env={})[1]


OBSTACLES = {
    "data": ("int count = 5;", "app uses its data 'count'"),
    "local": ("__thread int mine = 6;", "app uses its thread-local variable 'mine'"),
    "fixed": (
        'static __thread int n __attribute__((tls_model("initial-exec"))); #n++',
        "thread-local storage",
    ),
    "wraps": ("int atoi(const char* text) { return 77; }", "it interposes 'atoi' of libc.so.6"),
    "sets": (f'{START} {{ setenv("SET", "yes", 1); }}', "its constructor changes the environment"),
    "handles": (f"{START} {{ signal(SIGUSR1, SIG_IGN); }}", "changes how signals are handled"),
    "seeds": (f"{START} {{ srand(9); }}", "its constructor calls srand"),
    "greets": (f'{START} {{ puts("hello"); }}', "its constructor prints"),
    "parts": (f'{END} {{ puts("bye"); }}', "has something printed when the program ends"),
    "joins": (
        "#include <pthread.h>\nvoid* Own(void* p) { return p; } static void* Run(void* p) { return Own(p); }"
        f"{START} {{ pthread_t t; pthread_create(&t, 0, Run, 0); pthread_join(t, 0); }}",
        "its constructor starts a thread",
    ),
    "opens": (f'{START} {{ dlopen("libm.so.6", RTLD_NOW); }}', "its constructor opens another library"),
    "tells": (f"extern int told; {START} {{ told = 8; }}", "its constructor changes the state of app"),
}


# What a constructor looks at, and the program changes before the first call.
LOOKS = {
    "realpath": ('realpath(".", seen)', "working folder"),
    "fopen": ('*seen = fopen("app", "r") ? 89 : 78', "working folder"),
    "openat": ('*seen = openat(AT_FDCWD, "app", 0) < 0 ? 78 : 89', "working folder"),
    "fstat": ("struct stat s; fstat(0, &s); *seen = 48 + S_ISFIFO(s.st_mode)", "file descriptor"),
    "inherited": ("*seen = 49 + fcntl(40, F_GETFD)", "file descriptor"),
    "proc": ('readlink("/proc/self/cwd", seen, 999)', "from /proc"),
    "input": ("fgets(seen, 9, stdin)", "standard input"),
    "environ": ("strcpy(seen, *environ)", "other than by getenv"),
    "tzset": ("tzset(); strcpy(seen, *tzname)", "other than by getenv"),
    "argv": ("strcpy(seen, argv[argc - 1])", "arguments"),
    "limit": ("struct rlimit r; getrlimit(RLIMIT_NOFILE, &r); *seen = 48 + (r.rlim_cur == 99)", "getrlimit"),
    "private": ('int f = open("/dev/zero", 0); read(f, seen, 1); close(f); strcpy(seen, getenv("TZ"))', ""),
}


def test_what_cannot_wait_stays_and_says_why(programs):
    harmless = f'static int n; {START} {{ n = !getenv("N") + 2 * MB_CUR_MAX; }} #fprintf(stderr, "%d", n)'
    sources = {name: source for name, (source, _) in OBSTACLES.items()} | {"harmless": harmless}
    for name, source in sources.items():
        source, _, value = source.partition(" #")
        programs.library(name, f"{source}\nint call_{name}() {{ return {value or 0}; }}")
    headers = "".join(f"#include <{name}.h>\n" for name in ["fcntl", "sys/resource", "sys/stat", "time"])
    for name, (look, _) in LOOKS.items():
        source = f"""{headers} static char seen[4096];
            {START.replace("(void)", "(int argc, char** argv)")} {{ {look}; }}
            void call_{name}() {{ puts(seen); }}"""
        programs.library(name, source)
    names = [*sources, *LOOKS]
    programs.library("uncalled", f"{START} {{ }}")
    body = f"""raise(SIGUSR1); setenv("N", "late", 1);
        printf("%d %d %d %s %d %d", count, mine, atoi("1"), getenv("SET"), rand(), told);
        setlocale(LC_ALL, "C.UTF-8");
        fprintf(stderr, "%d %s", environ != NULL, getenv("LD_PRELOAD"));
        chdir("/"); freopen("/dev/null", "r", stdin); dup2(0, 40); setenv("TZ", "LATE0", 1);
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){{99, 99}}); *argv[1] = 'X';
        {" ".join(f"call_{name}();" for name in names)}"""
    programs.program(
        body,
        " ".join([*names, "uncalled"]),
        headers + "extern int count; extern __thread int mine; int told;",
    )
    report = programs.speed_up(TZ="UTC0")
    assert report["deferred"] == ["libharmless.so", "libprivate.so"]
    assert all(why in report["eager"][f"lib{name}.so"] for name, (_, why) in LOOKS.items() if why), report
    assert "nothing calls it" in report["eager"].pop("libuncalled.so")
    assert all(reason in report["eager"][f"lib{name}.so"] for name, (_, reason) in OBSTACLES.items()), report
    assert {finding["rule"] for finding in report["findings"]} == {"still-loaded"}
    assert sum(finding.get("ms", 0) > 0 for finding in report["findings"]) >= len(OBSTACLES)
    output = programs.same("go", input="typed", env={"TZ": "EARLY0"}, cwd=programs.root)
    assert "5 6 77 yes" in output and output.count("EARLY") == 3


def test_registrations_load_with_their_registry_and_in_order(programs):
    registry = f"""static struct {{ int count; const char* names[8]; }}* heap;
        {START} {{ heap = calloc(1, sizeof *heap); }}
        void Register(const char* name) {{ heap->names[heap->count++] = name; }}
        void List() {{ for (int i = 0; i < heap->count; ++i) puts(heap->names[i]); }}"""
    programs.library("registry", registry)
    for name in "ab":
        programs.library(name, f'{START} {{ Register("{name}"); }} void {name}() {{}}', "registry")
    programs.program("if (argc == 2) a(); if (argc == 3) b(); List();", "a b registry")
    assert len(programs.speed_up()["deferred"]) == 3
    assert {programs.same(*["x"] * count) for count in range(3)} == {"b\na\n"}
    assert programs.speed_up("")["eager"]["liba.so"] == "its constructor uses the state of libregistry.so"
    assert len(list(programs.twin.with_suffix(".lazy").iterdir())) == 1


def test_eager_constructors_keep_an_order_that_a_deferred_library_gave(programs):
    programs.library("first", f'{START} {{ puts("first"); }} void First() {{}}')
    programs.library("between", "void Between() { First(); }", "first")
    programs.library("second", f'{START} {{ puts("second"); }} void Second() {{ Between(); }}', "between")
    programs.program("Second();", "first second")
    assert programs.speed_up()["deferred"] == ["libbetween.so"]
    assert programs.same() == "first\nsecond\n"


def test_exceptions_addresses_and_the_order_of_the_end(programs):
    noisy = (
        """namespace { struct Noisy { const char* name; bool used; ~Noisy() { if (used) puts(name); } }; }"""
    )
    base = f"""{noisy} static Noisy noisy{{"base ends"}}; static bool alive = true;
        {END} {{ alive = false; }}
        bool Base() {{ noisy.used = true; return alive; }}
        void Throw() {{ throw std::range_error("far"); }}"""
    programs.library("base", base)
    user = f"""bool Base(); void Throw(); static bool used;
        {END} {{ if (used) printf("user ends %d\\n", Base()); }}
        void User() {{ used = true; std::string cleaned(50, 'x'); Throw(); }}"""
    programs.library("user", user, "base")
    same = "void Default() {} int IsDefault(void (*f)()) { return f == Default; }"
    programs.library("open", same)
    programs.library("closed", same.replace("Default", "Own"), flags=["-Wl,-Bsymbolic-functions"])
    before = """bool Base(); void User();
        extern "C" { void Default(), Own(); int IsDefault(void (*)()), IsOwn(void (*)()); }"""
    body = """atexit([] { printf("program ends %d\\n", Base()); }); Base();
        try { User(); } catch (const std::range_error& error) { puts(error.what()); }
        printf("%d %d\\n", IsDefault(Default), IsOwn(Own));"""
    programs.program(body, "user base open closed", before)
    report = programs.speed_up()
    assert report["deferred"] == ["libbase.so", "libopen.so", "libuser.so"]
    assert report["eager"]["libclosed.so"] == "app uses the address of its function 'Own'"
    assert programs.same() == "far\n1 1\nprogram ends 1\nuser ends 1\nbase ends\n"


def test_dlopen_dlsym_and_confinement(programs):
    where = "const char* Where() { Dl_info info; dladdr(Where, &info); return info.dli_fname; }"
    programs.library("inner", "int inner = 4; int Inner() { return 5; }")
    programs.library(
        "heavy", f"int heavy = 2; int Inner(); int Heavy() {{ return Inner(); }} {where}", "inner"
    )
    programs.library("plugin", "extern int heavy; int Inner(); int Plugin() { return heavy + Inner(); }")
    body = """switch (*argv[1]) {
        case 'd': printf("%d", *(int*)dlsym(RTLD_DEFAULT, "heavy")); break;
        case 'n': printf("%d", ((int (*)())dlsym(RTLD_NEXT, "Inner"))()); break;
        case 'o': printf("%d", *(int*)dlsym(dlopen("libheavy.so", RTLD_NOW | RTLD_NOLOAD), "inner")); break;
        case 'p': printf("%d", ((int (*)())dlsym(dlopen("libplugin.so", RTLD_NOW), "Plugin"))()); break;
        case 'e': { dlsym(RTLD_DEFAULT, "nothing"); char* text = dlerror(); Heavy(); puts(text); break; }
        case 'w': puts(Where()); break;
        case 's': {
            struct sock_filter code[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_openat, 0, 1),
                BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
            prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, code});
            printf("%d", Heavy());
        }}"""
    headers = ["linux/filter.h", "linux/seccomp.h", "sys/prctl.h", "sys/syscall.h"]
    programs.program(
        body, "heavy", "".join(f"#include <{name}>\n" for name in headers) + "const char* Where();"
    )
    assert programs.speed_up()["deferred"] == ["libheavy.so", "libinner.so"]
    assert [programs.same(mode) for mode in "dnops"] == ["2", "5", "4", "7", "5"]
    assert "undefined symbol: nothing" in programs.same("e")
    assert programs.same("w").endswith("/lib/libheavy.so\n")

    # A plugin that a use opens is known, so it brings only what it needs.
    programs.library("plugin", "extern int inner; int Plugin() { return inner; }")
    assert programs.speed_up("p")["eager"]["libinner.so"].endswith("libplugin.so uses its data 'inner'")
    assert programs.loaded("p") == {"inner", "plugin"}


def test_a_library_whose_absence_shows_is_found_by_trial(programs):
    for name in "abd":
        programs.library(name, f"void {name}() {{}}")
    body = """char line[4096]; int seen = 0; FILE* maps = fopen("/proc/self/maps", "r");
        while (fgets(line, sizeof line, maps)) seen |= strstr(line, "lib/libb.so") != NULL;
        printf("%d\\n%d\\n", getpid(), seen); if (argc > 5) a(), b(), d();"""
    programs.program(body, "a b d")
    report = programs.speed_up("look")
    assert report["deferred"] == ["liba.so", "libd.so"]
    assert [finding["rule"] for finding in report["findings"]] == ["dropped-edit"]
    assert report["eager"]["libb.so"] == "when it is put off, the use 'look' prints '0' in place of '1'"


def test_upgrades_and_missing_files(programs):
    programs.library("heavy", "int Heavy() { return 1; }")
    body = 'if (argc > 1) system(argv[1]); puts("begun"); printf("%d", Heavy());'
    programs.program(body, "heavy")
    library = programs.root / "lib/libheavy.so"
    programs.speed_up()

    # The result can be moved, and a library restored from a copy.
    programs.twin = programs.twin.parent.rename(programs.root / "moved") / "app"
    kept = shutil.copy2(library, programs.root / "kept")
    library.unlink()
    assert programs.run(programs.twin, "--quick") == (0, "quick\n", "")
    status, output, errors = programs.run(programs.twin)
    assert (status, output) == (127, "begun\n") and f"cannot call Heavy in {library}" in errors
    shutil.copy2(kept, library)
    assert programs.same() == "begun\n1" and programs.loaded("--quick") == set()

    programs.library("heavy", "int Other() { return 9; } int Heavy() { return 2; }")
    status, output, errors = programs.run(programs.twin)
    assert (
        (status, output) == (0, "begun\n2")
        and f"{library} has changed" in errors
        and "make it again" in errors
    )

    new = library.rename(programs.root / "new")
    shutil.copy2(kept, library)
    status, output, errors = programs.run(programs.twin, f"mv '{new}' '{library}'")
    assert (status, output) == (0, "begun\n2") and "has changed while the program ran" in errors

    shutil.copy2(kept, library)
    (programs.root / "lib/libc.so.6").symlink_to(programs.project.json("graph", "app")["nodes"][2]["file"])
    assert "lib/libc.so.6 has changed" in programs.run(programs.twin)[2]


x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="glibc-hwcaps has levels only there")


@x86_only
def test_no_gain_and_a_library_that_would_now_be_found_first(programs):
    def place(number, folder):
        programs.library("heavy", f"int Heavy() {{ return {number}; }}")
        (programs.root / folder).mkdir(parents=True, exist_ok=True)
        return (programs.root / "lib/libheavy.so").rename(programs.root / folder / "libheavy.so")

    def check(number, warns, **variables):
        options = {"env": {**os.environ, **variables}}
        status, output, errors = programs.run(programs.twin, **options)
        assert status == programs.run(programs.original, **options)[0] == number
        assert (output, "make it again" in errors) == ("", warns)

    foreign = place(3, "first")
    native = foreign.read_bytes()
    foreign.write_bytes(native[:18] + bytes([243, 0]) + native[20:])
    place(1, "last")
    place(2, "last/glibc-hwcaps/x86-64-v2")
    # The use is slow only where the library is put off, so the verdict does not rest on the machine's load.
    body = """if (argc == 1) return Heavy();
        char line[4096]; FILE* maps = fopen("/proc/self/maps", "r");
        while (fgets(line, sizeof line, maps)) if (strstr(line, "/libheavy.so")) return 0;
        usleep(20000);"""
    programs.program(body, "heavy", flags=["-Llast", "-Wl,-rpath,$ORIGIN/first:$ORIGIN/last"])
    text = programs.project.run("speedup", "app", "--use", "look", "--output", programs.twin.parent).stdout
    assert "puts off 1 library, but it measured no faster" in text
    assert "was made by plugcheck speedup" in programs.project.failure("graph", programs.twin)

    check(2, False)
    check(1, False, GLIBC_TUNABLES="glibc.cpu.hwcaps=-SSE4_2")
    place(4, "first/glibc-hwcaps/x86-64-v2")
    check(4, True)
    shutil.rmtree(programs.root / "first/glibc-hwcaps")
    check(2, False)
    foreign.write_bytes(native)
    check(3, True)


@x86_only
def test_a_library_that_the_cache_now_prefers(programs, build_dir):
    def inside(*command):  # a namespace of its own, so that the machine's caches stay as they are
        mounts = 'mount -t tmpfs none /var/cache && mount --bind cache /etc/ld.so.cache && exec "$@"'
        return programs.run("unshare", "-rm", "sh", "-c", mounts, "sh", *command, cwd=programs.root)

    def install(name, number, folder):
        programs.library(name, f"int Heavy() {{ return {number}; }}")
        (programs.root / folder).mkdir(parents=True, exist_ok=True)
        shutil.move(programs.root / f"lib/lib{name}.so", programs.root / folder)
        assert inside(ldconfig, "-X", "-C", "./new", "-f", "./conf")[0] == 0
        (programs.root / "new").replace(programs.root / "cache")

    programs.project.write("cache", "")
    programs.project.write("conf", f"{programs.root}/system\n{programs.root}/other")
    ldconfig = shutil.which("ldconfig", path="/sbin:/usr/sbin")
    if not (ldconfig and shutil.which("unshare")) or inside("true")[0]:
        pytest.skip("it needs ldconfig and a mount namespace")
    install("heavy", 1, "system")
    programs.program("return Heavy();", "heavy", flags=["-Lsystem"])
    assert (
        inside(build_dir / "bin/plugcheck", "speedup", "app", "--use", "--quick", "--output", "out")[0] == 0
    )
    install("unrelated", 9, "system")
    assert inside("out/app") == inside("./app") == (1, "", "")
    install("heavy", 2, "other/glibc-hwcaps/x86-64-v2")
    status, _, errors = inside("out/app")
    assert status == inside("./app")[0] == 2 and "libheavy.so has changed" in errors


def test_refusals_leave_nothing_behind(programs):
    project = programs.project

    def refusal(program, use="--quick", *more, output="out"):
        message = project.failure("speedup", program, "--use", use, "--output", output, *more)
        assert not (project.root / "out").exists()
        return message

    programs.library("heavy", "void Heavy() {}")
    programs.program("if (argc == 1) abort(); pause(); Heavy();", "heavy")
    assert "is ended by signal 6" in refusal("app", "")
    assert "does not end in time" in refusal("app", "wait", "--timeout", "1")
    assert "is not a list of arguments" in refusal("app", "a | b")
    assert "exists, and was not made by plugcheck speedup" in refusal("app", output=".")
    assert "has ':'" in refusal("app", output="out/a:b")
    assert "is a library" in refusal("lib/libheavy.so")
    assert "there is no program 'nothing'" in refusal("nothing")
    assert "add --output DIR" in project.failure("speedup", "app", "--use", "")
    assert "add --output DIR" in project.failure("speedup", "env", "--use", "--version")

    original = programs.original.read_bytes()
    variants = {
        "is a script": b"#!/bin/sh\n",
        "is not an ELF file": b"text",
        "is for RISC-V": original[:18] + bytes([243, 0]) + original[20:],
        "is a foreign program": original.replace(b"/ld-linux", b"/ld-other", 1),
    }
    for message, content in variants.items():
        project.write("other", content).chmod(0o755)
        assert message in refusal("other")
    project.write("other", original).chmod(0o4755)
    assert "is set-uid" in refusal("other")
    (project.root / "lib/libheavy.so").unlink()
    assert "needs libheavy.so, which is not found" in refusal("app")
    programs.program("", "", flags=["-fsanitize=address"])
    assert "is built with AddressSanitizer" in refusal("app")
    for flag in ("-static", "-static-pie"):
        programs.program("", "", flags=[flag])
        assert "is statically linked" in refusal("app")


@pytest.mark.parametrize("seed", SEEDS)
def test_random_libraries_with_rival_symbols(programs, seed):
    """Each library reports whose functions and variables it gets. Any may be the first to load."""
    rng = random.Random(seed)
    count = 7
    for n in reversed(range(count)):
        weak = "__attribute__((weak))"
        source = "".join(
            f"{rng.choice(['', weak])} int f{i}() {{ return {n}; }}"
            if rng.random() < 0.25
            else f"{weak} int f{i}();"
            for i in range(6)
        )
        source += "".join(
            f"int d{i} = {10 * n};" if rng.random() < 0.15 else f"{weak} extern int d{i};" for i in range(6)
        )
        links = [other for other in range(n + 1, count) if rng.random() < 0.35]
        uses = [f'printf("%d ", f{i} ? f{i}() : -1);' for i in rng.sample(range(6), 3)]
        uses += [f'printf("%d ", &d{i} ? ++d{i} : -1);' for i in rng.sample(range(6), rng.randrange(2))]
        uses += [f"call{other}();" for other in links if rng.random() < 0.7]
        if rng.random() < 0.15:
            source += f"{START} {{ if (&d0) d0 = 2 * d0 + {n}; }}"
        programs.project.write("v.map", f"V{rng.randrange(2)} {{ global: *; }};")
        flags = rng.sample(
            ["-Wl,--version-script=v.map", "-Wl,-Bsymbolic", "-Wl,-z,now", "-fno-plt", "-O1", "-g0"], 2
        )
        programs.library(
            f"r{n}", f"{source} void call{n}() {{ {''.join(uses)} }}", " ".join(f"r{i}" for i in links), flags
        )
    body = "".join(f"if (*argv[i] == '{n}') call{n}();" for n in range(count))
    order = " ".join(f"r{n}" for n in rng.sample(range(count), count))
    programs.program(f"for (int i = 1; i < argc; ++i) {{ {body} }}", order)
    assert programs.speed_up()["written"]
    for _ in range(20):
        assert programs.same(*map(str, rng.sample(range(count), count)))
