"""LibreOffice's own program for adding and removing extensions."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from xlfit.errors import InputError
from xlfit.text import Text

_FAILED = Text(
    "LibreOffice's unopkg failed: {output} Close LibreOffice and try again.",
    "LibreOffice 的 unopkg 执行失败：{output} 请关闭 LibreOffice 后重试。",
)
_PATIENCE = 120


@dataclass(frozen=True)
class Unopkg:
    """`program` is unopkg itself, which stands beside soffice. It lets root install only for all users."""

    program: Path
    for_all_users: bool = hasattr(os, "geteuid") and os.geteuid() == 0

    @classmethod
    def find(cls) -> "Unopkg | None":
        """That of the LibreOffice on PATH, or else in its usual folder."""
        on_path = filter(None, map(shutil.which, ("soffice", "libreoffice", "unopkg")))
        roots = filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)")))
        folders = [
            *(Path(program).resolve().parent for program in on_path),
            *(Path(root, "LibreOffice", "program") for root in roots),
            *(Path(root, "Applications/LibreOffice.app/Contents/MacOS") for root in ("/", Path.home())),
            *sorted(Path("/opt").glob("libreoffice*/program"), reverse=True),
        ]
        # On Windows only the .com program writes to the console.
        programs = (folder / name for folder in folders for name in ("unopkg.com", "unopkg"))
        return next((cls(program) for program in programs if program.is_file()), None)

    def add(self, package: Path) -> None:
        self._run("add", "--force", str(package))

    def remove(self, identifier: str) -> None:
        self._run("remove", identifier)
        self._run("list")  # unopkg deletes a removed extension's files only when it next starts

    def describe(self, identifier: str) -> dict[str, str]:
        """The fields that `unopkg list` shows for an extension; none if it is not installed."""
        _, found, rest = f"{self._run('list')}\n".partition(f"Identifier: {identifier}\n")
        lines = rest.partition("bundled Packages")[0].splitlines() if found else []
        return {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}

    def _run(self, verb: str, *args: str) -> str:
        scope = ["--shared"] if self.for_all_users else []
        with TemporaryDirectory() as scratch:
            # unopkg would leave its working copies of the extension in the user's profile.
            folders = [f"-env:{kind}_EXTENSIONS={Path(scratch, kind).as_uri()}" for kind in ("TMP", "BAK")]
            command = [str(self.program), verb, *scope, *folders, *args]
            try:
                done = subprocess.run(command, input="", capture_output=True, errors="replace", timeout=_PATIENCE)
            except subprocess.TimeoutExpired as error:
                raise InputError(_FAILED.format(output=f"{error}.")) from None
        if done.returncode:
            raise InputError(_FAILED.format(output=" ".join(done.stderr.split())[:400]))
        return done.stdout
