"""Checks of this machine: each engine converts a file, in its sandbox, with the fonts that it needs."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from structlog.testing import capture_logs

from recast.errors import RequestError
from recast.messages.output import Output
from recast.operations.doctor import Finding
from recast.operations.doctor.samples import SAMPLES, Sample
from recast.operations.install import install_line

Convert = Callable[[Path, Output, Path], list[Path]]

# The Debian packages that each engine runs on. All need libseccomp2.
PACKAGES = {
    "office": "libreoffice-writer libreoffice-calc libreoffice-impress libjemalloc2 fontconfig",
    "image": "libturbojpeg0",
    "media": "ffmpeg",
    "ocr": "tesseract-ocr tesseract-ocr-eng libjemalloc2",
    "browser": "chromium-headless-shell fontconfig",
    "finish": "libfribidi0 fontconfig fonts-noto-core",
    "pdfa": "fontconfig fonts-liberation2",
}
# A fontconfig pattern, the text that it serves, and its package.
FONTS = (
    ("Liberation Sans", "Arial, Times New Roman and Courier New", "fonts-liberation2"),
    ("Carlito", "Calibri", "fonts-crosextra-carlito"),
    ("Caladea", "Cambria", "fonts-crosextra-caladea"),
    (":lang=hi", "Indic and many other scripts", "fonts-noto-core"),
    (":lang=ja", "Chinese, Japanese and Korean", "fonts-noto-cjk"),
    (":charset=1f600", "emoji", "fonts-noto-color-emoji"),
)
LANGUAGES = "eng deu fra spa por ita nld pol tur rus ukr ara hin chi_sim jpn kor"


def check_machine(convert: Convert) -> Iterator[Finding]:
    layers: list[set[str]] = []
    for sample in SAMPLES:
        # Only the engines' log says which layers a worker got, and why one did not start.
        with capture_logs() as log:
            problem = _problem(convert, sample)
        layers += [set(line["sandbox"]) for line in log if line.get("sandbox")]
        if problem is None:
            yield Finding(sample.engine, "ok", str(sample))
            continue
        said = [line["output"].splitlines()[-1] for line in log if line.get("output")]
        packages = f"libseccomp2 {PACKAGES.get(sample.engine, '')}".strip()
        mend = f"sudo apt-get install {packages} && {install_line('engines')}"
        yield Finding(sample.engine, "failed", " ".join([problem, *said[-1:]]), mend)
    yield check_languages()
    yield check_fonts()
    yield check_sandbox(set.intersection(*layers) if layers else set())


def _problem(convert: Convert, sample: Sample) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        try:
            files = convert(sample.save(Path(folder)), sample.output, Path(folder, "out"))
        except RequestError as error:
            return error.message
        return None if sample.is_answered_by(files) else f"{sample} gave a wrong file."


def check_languages() -> Finding:
    command = ["tesseract", "--list-langs"]
    found = subprocess.run(command, capture_output=True, text=True).stdout if shutil.which(command[0]) else ""
    installed = [name for name in found.splitlines()[1:] if name != "osd"]
    if not (missing := [name for name in LANGUAGES.split() if name not in installed]):
        return Finding("languages", "ok", ", ".join(installed))
    packages = " ".join(f"tesseract-ocr-{name.replace('_', '-')}" for name in missing)
    detail = f"OCR has no data for: {', '.join(missing)}."
    return Finding("languages", "failed", detail, f"sudo apt-get install {packages}")


def check_fonts() -> Finding:
    if not shutil.which("fc-list"):
        return Finding("fonts", "failed", "fontconfig is missing.", "sudo apt-get install fontconfig")
    missing = {
        package: text
        for pattern, text, package in FONTS
        if not subprocess.run(["fc-list", pattern, "family"], capture_output=True).stdout
    }
    if not missing:
        return Finding("fonts", "ok", "stand-ins for Microsoft's fonts, other scripts and emoji")
    detail = f"No font for: {'; '.join(missing.values())}."
    return Finding("fonts", "failed", detail, f"sudo apt-get install {' '.join(missing)}")


def check_sandbox(layers: set[str]) -> Finding:
    if "seccomp" not in layers:
        mend = "Install libseccomp2, and use a kernel or container that allows seccomp filters."
        return Finding("sandbox", "failed", "No engine started in its sandbox.", mend)
    names = ", ".join(sorted(layers))
    if "landlock" in layers:
        return Finding("sandbox", "ok", names)
    readable = "files that every user may read" if "user" in layers else "your files"
    detail = f"{names}; without Landlock, a document that takes over an engine could read {readable}."
    return Finding("sandbox", "warning", detail, "Use Linux 5.13 or later, with Landlock enabled.")
