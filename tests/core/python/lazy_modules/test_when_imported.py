FILES = {"p/__init__.py": "", "p/a.py": "x = 1"}


def test_callbacks_run_once_and_in_order_after_the_body(run):
    run(
        FILES,
        """
        import importlib, importlib.machinery, importlib.util
        seen = []
        lazyplug.when_imported("p.a", lambda module: seen.append(module.x))
        lazyplug.when_imported("p.a", lambda module: seen.append(sys.modules["p"].a))
        assert "p" not in sys.modules
        assert importlib.util.find_spec("p.a") and not seen
        import p.a
        importlib.reload(p.a)
        assert seen == [1, p.a]
    """,
    )


def test_the_module_keeps_its_own_spec_and_loader(run):
    run(
        FILES,
        """
        from importlib import import_module, machinery
        seen = []
        lazyplug.when_imported("p.a", seen.append)
        a = import_module("p.a")
        assert seen == [a]
        assert type(a.__spec__) is machinery.ModuleSpec and type(a.__loader__) is machinery.SourceFileLoader
    """,
    )


def test_an_imported_module_is_served_at_once(run):
    run(FILES, "import p.a; seen = []; lazyplug.when_imported('p.a', seen.append); assert seen == [p.a]")


def test_a_module_half_way_through_its_import_finishes_first(run):
    files = {
        "heavy.py": "import client\nx = 1",
        "client.py": "from lazyplug import when_imported\nseen = []\n"
        "when_imported('heavy', lambda m: seen.append(m.x))",
    }
    run(files, "import heavy; assert heavy.client.seen == [1]")


def test_every_kind_of_module(run):
    run(
        {"space/a.py": "", "swap.py": "import sys; sys.modules[__name__] = 5"},
        """
        names, seen = ["space", "_csv", "_symtable", "swap"], []
        for name in names:
            lazyplug.when_imported(name, seen.append)
        assert [__import__(name) for name in names] == seen
    """,
    )


def test_a_failed_import_leaves_the_callback_waiting(run):
    run(
        {"m.py": "import sys\nsys.ready"},
        """
        seen = []
        lazyplug.when_imported("m", seen.append)
        lazyplug.when_imported("absent", seen.append)
        raised(AttributeError, "import m")
        raised(ModuleNotFoundError, "import absent")
        assert not seen
        sys.ready = True
        import m
        assert seen == [m]
    """,
    )


def test_a_failing_callback_spares_the_module_and_the_other_callbacks(run):
    run(
        FILES,
        """
        seen = []
        lazyplug.when_imported("p.a", lambda module: 1 / 0)
        lazyplug.when_imported("p.a", seen.append)
        raised(ZeroDivisionError, "import p.a")
        import p.a
        assert seen == [p.a]
    """,
    )


def test_a_callback_may_import_and_register(run):
    run(
        FILES,
        """
        seen = []
        def callback(module):
            from p.a import x
            lazyplug.when_imported("p.a", seen.append)
        lazyplug.when_imported("p.a", callback)
        import p.a
        assert seen == [p.a]
    """,
    )


def test_it_gets_on_with_a_hook_that_asks_every_finder(run):
    run(
        FILES,
        """
        import importlib.util
        class Hook:
            busy = False
            def find_spec(self, name, path, target=None):
                if not self.busy:
                    self.busy = True
                    try:
                        return importlib.util.find_spec(name)
                    finally:
                        self.busy = False
        sys.meta_path.insert(0, Hook())
        seen = []
        lazyplug.when_imported("p.a", seen.append)
        import p.a
        assert seen == [p.a]
    """,
    )


def test_a_callback_must_be_callable(run):
    run({}, "assert 'callable' in str(raised(TypeError, '''lazyplug.when_imported('json', None)'''))")


def test_a_package_that_refuses_attributes_still_imports(run):
    sealed = """
        import sys
        class Sealed(type(sys)):
            def __setattr__(self, name, value): raise AttributeError("sealed")
        sys.modules[__name__].__class__ = Sealed
    """
    code = "seen = []; lazyplug.when_imported('p.a', seen.append); from p.a import x; assert seen"
    run(FILES | {"p/__init__.py": sealed}, code)


def test_a_callback_from_within_a_failed_import_waits_for_the_next(run):
    body = "import sys, lazyplug\nif not sys.tried:\n lazyplug.when_imported('m', sys.seen.append)\n 1 / 0"
    run(
        {"m.py": body},
        """
        sys.tried, sys.seen = False, []
        raised(ZeroDivisionError, "import m")
        sys.tried = True
        import m
        assert sys.seen == [m]
    """,
    )


def test_a_mock_in_sys_modules_does_not_use_up_earlier_callbacks(run):
    run(
        {"m.py": ""},
        """
        from unittest import mock
        early, late = [], []
        lazyplug.when_imported("m", early.append)
        with mock.patch.dict(sys.modules, m=mock.sentinel.m):
            lazyplug.when_imported("m", late.append)
        import m
        assert (early, late) == ([m], [mock.sentinel.m])
    """,
    )
