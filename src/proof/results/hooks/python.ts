import { join } from 'node:path';
import { type Hook, type HookRequest, INSIDE, shims } from './hook.ts';

/** Python imports it as it starts. It waits for pytest or unittest to be imported, and so costs other programs nothing. */
const SITE = `
import os, sys
HERE = os.path.dirname(os.path.abspath(__file__))

class Watcher:
    def find_spec(self, name, path=None, target=None):
        if os.environ.get("${INSIDE}") == os.path.dirname(HERE):
            return None
        if name == "_pytest.config" and HERE in sys.path:
            os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, [os.environ.get("PYTEST_PLUGINS"), "cplat_pytest"]))
        if name == "unittest.main" and HERE in sys.path:
            import cplat_unittest

sys.meta_path.insert(0, Watcher())

# The installation may have a sitecustomize of its own, which this one hides.
from importlib.machinery import PathFinder
hidden = PathFinder.find_spec("sitecustomize", sys.path[sys.path.index(HERE) + 1:])
if hidden and hidden.loader and hidden.origin != __file__:
    from importlib.util import module_from_spec
    hidden.loader.exec_module(module_from_spec(hidden))
`;

const REPORT = `
import json, os, tempfile
HERE = os.path.dirname(os.path.abspath(__file__))
DIR = os.path.dirname(HERE)
with open(os.path.join(HERE, "settings.json"), encoding="utf-8") as settings:
    ONLY, BAIL = json.load(settings)

def enter(runner):
    """Returns the function that writes the report, or None if it is the tests that started this runner."""
    if os.environ.get("${INSIDE}") == DIR:
        return None
    os.environ["${INSIDE}"] = DIR
    for name, ours in ("PATH", os.path.join(DIR, "bin")), ("PYTHONPATH", HERE):
        rest = [part for part in os.environ.pop(name, ours).split(":") if part != ours]
        if rest:
            os.environ[name] = ":".join(rest)
    descriptor, _ = tempfile.mkstemp(prefix=runner + ".", dir=DIR)
    def finish(lines):
        with os.fdopen(descriptor, "w") as report:
            report.writelines(json.dumps(line) + "\\n" for line in [*lines, "end"])
    return finish

def wanted(file):
    return not ONLY or not file or os.path.realpath(file) in ONLY
`;

const PYTEST = `
import os
from cplat_report import BAIL, enter, wanted

others = [name for name in os.environ.pop("PYTEST_PLUGINS", "").split(",") if name not in ("", __name__)]
if others:
    os.environ["PYTEST_PLUGINS"] = ",".join(others)

def pytest_configure(config):
    finish = not (config.option.collectonly or config.option.help) and enter("pytest")
    if finish:
        # Otherwise one import error keeps every test from running. The run fails either way.
        config.option.continue_on_collection_errors = True
        config.pluginmanager.register(Reporter(str(config.rootdir), finish))

class Reporter:
    def __init__(self, root, finish):
        self.root, self.finish, self.tests, self.broken = root, finish, {}, []

    def file(self, node):
        return os.path.join(self.root, node.nodeid.split("::")[0])

    def pytest_sessionstart(self, session):
        self.session = session

    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if wanted(self.file(item))]

    def pytest_collectreport(self, report):
        if report.failed:
            self.broken.append({"file": self.file(report), "broken": str(report.longrepr).strip().split("\\n")[-1].lstrip("E ")[:500]})

    def pytest_runtest_logreport(self, report):
        name = report.nodeid.split("::", 1)[-1]
        test = self.tests.setdefault(report.nodeid, {"name": name, "file": self.file(report), "status": "skipped"})
        if test["status"] == "failed":
            return
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            # A doctest has no crash, and tells what it expected.
            error = crash.message if crash else "Expected" if "\\nExpected" in str(report.longrepr) else ""
            test.update(status="failed", error=error[:500] if report.when == "call" else "")
            if BAIL:
                self.session.shouldfail = "stopping after 1 failure"
        elif report.when == "call":
            test["status"] = "passed" if report.passed else "skipped"

    def pytest_sessionfinish(self):
        self.finish([*self.tests.values(), *self.broken])
`;

const UNITTEST = `
import os, re, sys
from unittest.case import TestCase
from unittest.runner import TextTestRunner

def file_of(test):
    doctest = getattr(test, "_dt_test", None)
    return doctest.filename if doctest else getattr(sys.modules.get(type(test).__module__), "__file__", None)

def lines(started, result):
    tests = {id(test): {"name": test.id(), "file": file_of(test), "status": "passed"} for test in started}
    broken = []
    outcomes = [
        (result.skipped + result.expectedFailures, {"status": "skipped"}),
        (result.errors + [(test, "") for test in result.unexpectedSuccesses], {"status": "failed"}),
        (result.failures, {"status": "failed", "error": "AssertionError"}),
    ]
    for pairs, outcome in outcomes:
        for test, trace in pairs:
            if outcome["status"] == "failed":
                test = getattr(test, "test_case", test)
                # A module that did not import, or a setUpClass that threw.
                if type(test).__name__ in ("_FailedTest", "_ErrorHolder"):
                    tests.pop(id(test), None)
                    module = getattr(test, "_testMethodName", "").replace(".", "/") + ".py"
                    files = [file for file in re.findall(r'File "(.*)"', trace) if file.endswith("/" + module)]
                    broken.append({"file": files[0] if files else None, "broken": trace.strip().split("\\n")[-1][:500]})
            if id(test) in tests:
                tests[id(test)].update(outcome)
    return [*tests.values(), *broken]

def run(runner, suite, run=TextTestRunner.run):
    from cplat_report import BAIL, enter, wanted
    finish = enter("unittest")
    if not finish:
        return run(runner, suite)
    started, call = [], TestCase.__call__
    def watch(test, result=None, *args, **options):
        if result is not results[0]:
            return call(test, result, *args, **options)
        if wanted(file_of(test)) or type(test).__name__ == "_FailedTest":
            started.append(test)
            return call(test, result, *args, **options)
    results, make = [None], runner._makeResult
    def make_result():
        results[0] = make()
        return results[0]
    runner._makeResult, TestCase.__call__ = make_result, watch
    runner.failfast = runner.failfast or BAIL
    result = run(runner, suite)
    TestCase.__call__ = call
    finish(lines(started, result))
    os.environ.pop("${INSIDE}", None)
    return result

TextTestRunner.run = run
`;

export function pythonHook(request: HookRequest): Hook {
  const { dir, env, only, bail } = request;
  const folder = join(dir, 'python');
  // Projects often set PYTHONPATH outright, so the shims and the rewrite put the folder back.
  const restore = `case :$PYTHONPATH: in *:"$dir/python":*) ;; *) export PYTHONPATH="$dir/python\${PYTHONPATH:+:$PYTHONPATH}" ;; esac`;
  const shim = shims(['python', 'python3', 'pytest', 'uv', 'poetry'], restore, request);
  return {
    files: {
      ...shim.files,
      'python/settings.json': JSON.stringify([only ?? null, bail]),
      'python/sitecustomize.py': SITE,
      'python/cplat_report.py': REPORT,
      'python/cplat_pytest.py': PYTEST,
      'python/cplat_unittest.py': UNITTEST,
    },
    env: { ...shim.env, CPLAT_PYTHON: folder, PYTHONPATH: env.PYTHONPATH ? `${folder}:${env.PYTHONPATH}` : folder },
    rewrite: (command) => command.replace(/\bPYTHONPATH=(?=\S)/g, () => 'PYTHONPATH=${CPLAT_PYTHON}:'),
  };
}
