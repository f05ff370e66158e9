"""The one wrapper around the Tesseract program."""

import math
import os
import resource
import signal
import subprocess
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from nightdesk_ml.errors import BadFile, NightdeskError
from nightdesk_ml.reading.words import Lines, Word
from nightdesk_ml.runtime import cache_folder

PACKAGE = "tesseract>=5.5,<6"
"""On conda-forge. It holds every language."""
_A4_INCHES = 11.7
_STOPPED = (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGINT)


def prefix() -> Path:
    """Where `nightdesk up` installs it."""
    return cache_folder() / "tesseract"


@dataclass(frozen=True)
class Tesseract:
    """`languages` are its codes joined by `+`. `seconds` is the processor time for a page."""

    languages: str
    seconds: float

    def check(self) -> None:
        """A fault here is the installation's, and must not be blamed on pages."""
        known = {file.stem for file in (prefix() / "share" / "tessdata").glob("*.traineddata")}
        if not known:
            raise NightdeskError("Tesseract is not installed. `nightdesk up` installs it.")
        if unknown := set(self.languages.split("+")) - known:
            raise NightdeskError(
                f"NIGHTDESK_LANGUAGES names {min(unknown)!r}, which Tesseract does not have. "
                f"It has: {', '.join(sorted(known - {'osd', 'equ'}))}."
            )
        try:
            Tesseract(self.languages, 60).read(np.full((64, 64), 255, np.uint8))
        except (BadFile, OSError) as error:
            raise NightdeskError(
                f"Tesseract does not work ({error}). Delete {prefix()} and run `nightdesk up`."
            ) from None

    def read(self, grey: np.ndarray) -> Lines:
        """The words of an upright page. Raises BadFile."""
        height, width = grey.shape
        image = b"P5 %d %d 255\n" % (width, height) + grey.tobytes()
        dpi = max(150, round(max(grey.shape) / _A4_INCHES))
        code, table = self._run(image, dpi)
        if code in _STOPPED:  # From outside, and so no fault of the page.
            code, table = self._run(image, dpi)
        if code == -signal.SIGXCPU:
            raise BadFile(f"too slow to read: the limit is {self.seconds:g} s a page")
        if code:
            ending = signal.strsignal(-code) if code < 0 else f"exit code {code}"
            raise BadFile(f"Tesseract failed with '{ending}'")
        rows = (row.split("\t") for row in table.decode(errors="replace").split("\n"))
        words = (row for row in rows if row[0] == "5" and row[11].strip())
        return [
            [_word(row, width, height) for row in line]
            for _, line in groupby(words, lambda row: row[2:5])
        ]

    def _run(self, image: bytes, dpi: int) -> tuple[int, bytes]:
        """The limit is on processor time: at the lowest priority, a page may wait for long."""
        command = [str(prefix() / "bin" / "tesseract"), "stdin", "stdout", "-l", self.languages]
        command += ["--dpi", str(dpi), "-c", "tessedit_create_tsv=1"]
        variables = {"OMP_THREAD_LIMIT": "1", "TESSDATA_PREFIX": str(prefix() / "share/tessdata")}
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=nowhere, env=os.environ | variables
        ) as child:
            limit = math.ceil(self.seconds)
            resource.prlimit(child.pid, resource.RLIMIT_CPU, (limit, limit + 5))
            table = child.communicate(image)[0]
        return child.returncode, table


def _word(row: list[str], width: int, height: int) -> Word:
    left, top, across, down = map(int, row[6:10])
    box = left / width, top / height, (left + across) / width, (top + down) / height
    return Word(row[11].strip(), box)
