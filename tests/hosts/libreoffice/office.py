"""A real, headless LibreOffice with a profile of its own, set up by the real `xlfit` command."""

import os
import pickle
import signal
import site
import subprocess
import sysconfig
import threading
import uuid
import venv
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import xlfit
from xlfit.hosts.libreoffice.setup import find_unopkg
from xlfit.values import CellError

_PATIENCE = 180


def environment_with_xlfit(home):
    """A new virtual environment's interpreter, and the one file through which it sees xlfit."""
    venv.create(home, symlinks=True)
    finder = Path(sysconfig.get_path("purelib", "venv", {"base": home}), "xlfit.pth")
    finder.write_text("\n".join([str(Path(xlfit.__file__).parents[1]), *site.getsitepackages()]))
    return home / "bin" / "python", finder


class Profile:
    """A user who has activated an environment with xlfit in it, as the README advises, and starts LibreOffice there.

    LibreOffice reads its folders from the variables. UNO_SHARED_PACKAGES_CACHE keeps root's shared install private.
    """

    def __init__(self, folder):
        self.folder = folder
        self.python, _ = environment_with_xlfit(folder / "venv")
        self.env = os.environ | {
            "HOME": str(folder),
            "PATH": f"{self.python.parent}{os.pathsep}{os.environ['PATH']}",
            "UserInstallation": (folder / "user").as_uri(),
            "UNO_SHARED_PACKAGES_CACHE": (folder / "shared").as_uri(),
        }
        self.env.pop("PYTHONUSERBASE", None)

    def xlfit(self, *args, python=None):
        command = [python or self.python, "-m", "xlfit", *args]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=_PATIENCE)

    def install(self, *options, python=None):
        done = self.xlfit("install", "libreoffice", *options, python=python)
        assert done.returncode == 0, done.stderr

    def soffice(self, *args):
        return [find_unopkg().with_name("soffice"), "--headless", "--norestore", *args]

    def settle(self):
        """LibreOffice restarts itself once after extensions change, which would cut a connection."""
        subprocess.run(self.soffice("--terminate_after_init"), env=self.env, capture_output=True, timeout=_PATIENCE)

    @contextmanager
    def running(self):
        self.settle()
        pipe = f"xlfit{uuid.uuid4().hex[:12]}"
        command = self.soffice(f"--accept=pipe,name={pipe};urp;")
        # Distributions give `uno` to the system's Python; other builds bring a Python of their own.
        own = find_unopkg().with_name("python")
        driver = [own if own.exists() else "/usr/bin/python3", Path(__file__).with_name("driver.py"), pipe]
        with (
            subprocess.Popen(command, env=self.env, start_new_session=True) as office,
            subprocess.Popen(driver, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
        ):
            calc = Calc(office, process)
            try:
                yield calc
                calc.quit()
                office.wait(_PATIENCE)
            finally:
                calc.kill()


class Calc:
    """Has the methods of `driver.Driver`."""

    def __init__(self, office, driver):
        self.office, self.driver = office, driver

    def __getattr__(self, name):
        return partial(self._order, name)

    def value(self, address):
        return self.read(address)[0][0]

    def kill(self):
        self.driver.kill()
        with suppress(ProcessLookupError):
            os.killpg(self.office.pid, signal.SIGKILL)

    def _order(self, name, *args):
        watchdog = threading.Timer(_PATIENCE, self.kill)
        watchdog.start()
        try:
            pickle.dump((name, args), self.driver.stdin)
            self.driver.stdin.flush()
            reply = pickle.load(self.driver.stdout)
        finally:
            watchdog.cancel()
        if isinstance(reply, Exception):
            raise reply
        return _with_errors(reply)


def _with_errors(reply):
    if isinstance(reply, dict):
        return {name: _with_errors(value) for name, value in reply.items()}
    if isinstance(reply, list):
        return [_with_errors(value) for value in reply]
    return CellError(reply.decode()) if isinstance(reply, bytes) else reply
