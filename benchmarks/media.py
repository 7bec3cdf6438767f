"""Video to MP4, beside ffmpeg with its defaults."""

import re
import subprocess
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.images import PHOTO
from benchmarks.shared.timing import Side, compare
from recast.messages.limits import Limits
from recast.messages.output import Output
from recast_engines import Engines

H264 = "-c:v libx264 -preset ultrafast -crf 22 -c:a aac"
MPEG4 = "-c:v mpeg4 -q:v 3 -c:a libmp3lame"
# The container, its codecs, the size and the seconds. H.264 can be copied, but a ts has its sound encoded.
CASES = {
    "H.264 mkv, 3 s 360p": ("mkv", H264, "640x360", 3),
    "H.264 mkv, 10 s 720p": ("mkv", H264, "1280x720", 10),
    "H.264 ts, 3 s 360p": ("ts", H264, "640x360", 3),
    "MPEG-4 avi, 3 s 360p": ("avi", MPEG4, "640x360", 3),
    "MPEG-4 avi, 10 s 720p": ("avi", MPEG4, "1280x720", 10),
}
MOST_ROUNDS = 3  # each takes seconds
PAUSE_SECONDS = 0.3  # in which Recast starts the programs for its next file
IN_A_ROW = 4


def run(rounds: int) -> None:
    with Engines(Limits()) as engines:

        def recast(source: Path, folder: Path) -> tuple[Path, Path]:
            result = engines.convert(source, [Output(format="mp4")], folder, name=source.name)
            return source, result.files[0][0]

        def lone_clip(case: tuple[str, str, str, int], folder: Path, seed: int) -> Path:
            """Files come mixed, so the converter's last one was of another kind."""
            ffmpeg("-f", "lavfi", "-i", "sine=d=0.2", other := folder / "other.wav")
            engines.convert(other, [Output(format="mp3")], Path(mkdtemp(dir=folder)), name=other.name)
            return clip(*case, folder, seed)

        timed = partial(compare, rounds=min(rounds, MOST_ROUNDS), pause=PAUSE_SECONDS)
        for title, case in CASES.items():
            check = partial(check_quality, copied=case[1] == H264)
            timed(title, make=partial(lone_clip, case), recast=recast, peer=peer, check=check)
        timed(
            f"The first, {IN_A_ROW} with no pause",
            make=partial(lone_clip, next(iter(CASES.values()))),
            recast=partial(in_a_row, recast),
            peer=partial(in_a_row, peer),
            check=partial(check_quality, copied=True),
            rounds=1,
        )


def in_a_row(side: Side[tuple[Path, Path]], source: Path, folder: Path) -> tuple[Path, Path]:
    made = [side(source, Path(mkdtemp(dir=folder))) for _ in range(IN_A_ROW)]
    return made[-1]


def ffmpeg(*arguments: str | Path) -> str:
    return subprocess.run(
        ["ffmpeg", "-nostdin", *arguments], capture_output=True, text=True, check=True
    ).stderr


def clip(format: str, codecs: str, size: str, seconds: int, folder: Path, seed: int) -> Path:
    """A swaying shot of a photo, with grain and a tone."""
    shot = (
        f"scale=1600:1000,format=yuv420p,loop=-1:1,setpts=N/30/TB,"
        f"crop={size.replace('x', ':')}:160+150*sin(t+{seed}):140+130*cos(t*0.7),"
        f"setsar=1,noise=c0s=3:c0f=t:c0_seed={seed}"
    )
    inputs = "-framerate", "30", "-i", PHOTO, "-f", "lavfi", "-i", f"sine={300 + seed}"
    ffmpeg(
        *inputs, "-vf", shot, "-t", str(seconds), *codecs.split(), path := folder / f"clip-{seed}.{format}"
    )
    return path


def peer(source: Path, folder: Path) -> tuple[Path, Path]:
    ffmpeg("-i", source, path := folder / "made.mp4")
    return source, path


def check_quality(_: int, recast: tuple[Path, Path], peer: tuple[Path, Path], *, copied: bool) -> None:
    (source, ours), (_source, theirs) = recast, peer
    likeness = [_ssim(path, source) for path in (ours, theirs)]
    assert likeness[0] > likeness[1] - 0.005, f"our SSIM is lower: {likeness}"
    assert ours.stat().st_size < 1.15 * (source if copied else theirs).stat().st_size, "our video is larger"


def _ssim(path: Path, source: Path) -> float:
    """Frame against frame, whatever their times."""
    graph = "[0:v]settb=1,setpts=N[a];[1:v]settb=1,setpts=N[b];[a][b]ssim"
    log = ffmpeg("-i", path, "-i", source, "-lavfi", graph, "-an", "-f", "null", "-")
    return float(re.findall(r"All:([\d.]+)", log)[-1])
