import json
import re
import subprocess
from pathlib import Path

import pytest
from pydantic import ValidationError

from recast.messages.output import Output
from recast_engines.families.media.hls import ladder
from tests.engines.clips import H264, ffmpeg, frames, probe, tone
from tests.engines.samples import codes, refused
from tests.support.hls import film, reached


def inside(master):
    """The streams as a player finds them, each with its packets' times and those of its key frames."""
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_streams", "-show_packets", master]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    for stream in found["streams"]:
        packets = [each for each in found["packets"] if each["stream_index"] == stream["index"]]
        stream["times"] = sorted(round(float(each["pts_time"]) - 10, 3) for each in packets)
        stream["keys"] = [round(float(each["pts_time"]) - 10, 3) for each in packets if "K" in each["flags"]]
    return [[each for each in found["streams"] if each["codec_type"] == kind] for kind in ("video", "audio")]


def peak(playlist):
    listed = re.findall(r"#EXTINF:(.*),\n(.*)", playlist.read_text())
    return max(playlist.with_name(name).stat().st_size * 8 / float(seconds) for seconds, name in listed)


def test_the_master_tells_the_truth_about_rungs_that_are_aligned(convert, tmp_path):
    outputs = {"format": "hls", "heights": [1080, 720, 49]}, {"format": "hls", "heights": 24}
    result = convert(source := film(tmp_path / "talk.mp4", 7), *outputs)
    assert codes(result) == [] and [files[0].name for files in result.files] == ["talk.m3u8", "talk.2.m3u8"]
    for files in result.files:
        assert sorted(reached(files[0], lambda path: Path(path).read_bytes())) == sorted(map(str, files))
        assert not any(b"SecretPlace" in path.read_bytes() for path in files)
    master, stated = result.files[0][0], result.outputs[0].files[0]
    assert (stated.width, stated.height, round(stated.seconds)) == (128, 96, 7)

    videos, [sound] = inside(master)
    assert [(each["width"], each["height"]) for each in videos] == [(128, 96), (64, 48)]
    assert [(each["keys"], len(each["times"])) for each in videos] == [([0, 4], 70)] * 2
    assert -0.03 < sound["times"][0] <= 0 and sound["times"][-1] > 6.95
    text = master.read_text()
    assert 'NAME="de",DEFAULT=YES,AUTOSELECT=YES,LANGUAGE="de"' in text
    beside = sum(peak(master.with_name(name)) for name in re.findall('URI="(.*)"', text))
    variants = re.findall(r':BANDWIDTH=(\d+).*CODECS="(.*?)",RESOLUTION=(\w+).*\n(.*)', text)
    for (bandwidth, codecs, size, name), video in zip(variants, videos, strict=True):
        assert 0 <= int(bandwidth) - peak(master.with_name(name)) - beside <= 1
        assert (video["profile"], codecs) == ("High", f"avc1.6400{video['level']:02x},mp4a.40.2")
        assert size == f"{video['width']}x{video['height']}"
    with refused("corrupt_input"):
        convert(source.read_bytes()[:-2000], "hls")


def test_every_rendition_spans_the_whole_of_an_uneven_recording(convert, tmp_path):
    # The picture begins late, rests for five seconds and ends early.
    uneven = frames("45x81", 7, then=r",select='between(t\,1\,1.55)+gte(t\,6.5)'")
    ffmpeg(uneven, tone(9), H264, "-pix_fmt yuv444p -fps_mode vfr -c:a flac", source := tmp_path / "a.mkv")
    [video], [sound] = inside(convert(source, "hls").files[0][0])
    assert video["keys"] == [0, 4, 8] and video["times"][-1] == 8.9 and sound["times"][-1] > 8.9
    assert video["width"] <= 45 and video["width"] < video["height"] <= 81

    ffmpeg(frames(seconds=3), "-itsoffset 1", tone(1), H264, "-ac 6 -c:a ac3", source := tmp_path / "b.mkv")
    square = {"format": "hls", "width": 60, "height": 60, "fit": "cover", "heights": [60, 30]}
    videos, [sound] = inside(convert(source, square).files[0][0])
    assert [(each["width"], each["height"]) for each in videos] == [(60, 60), (30, 30)]
    assert sound["channels"] == 6 and sound["times"][0] <= 0 and sound["times"][-1] > 2.9


def test_a_slide_show_has_no_frames_out_of_order(convert, tmp_path):
    ffmpeg(frames(seconds=3), "-r 1", H264, source := tmp_path / "a.mp4")
    [video], _ = inside(convert(source, "hls").files[0][0])
    assert video["has_b_frames"] == 0


def test_a_change_of_size_adds_no_frame(convert, tmp_path):
    pieces = (ffmpeg(frames(size), H264, "-f h264 -") for size in ("64x48", "32x24"))
    (stream := tmp_path / "a.h264").write_bytes(b"".join(pieces))
    ffmpeg("-r 10 -i", stream, "-c copy", source := tmp_path / "a.mov")
    assert probe(convert(source, "hls").files[0][-1])["video"]["duration"] == "2.000000"


def test_the_ladder_suits_the_shape_and_never_enlarges():
    assert ladder.sizes((3840, 2160), None) == [(1920, 1080), (1280, 720), (852, 480), (640, 360)]
    assert ladder.sizes((720, 1280), None) == [(720, 1280), (480, 852), (360, 640)]
    assert ladder.sizes((1366, 768), None) == [(1366, 768), (854, 480), (640, 360)]
    assert ladder.sizes((1080, 1920), [4000, 721, 720]) == [(1080, 1920), (404, 720)]
    for spelling in "360, 720p", [360, 720, 720], "[720,360]":
        assert Output(format="hls", heights=spelling).heights == (720, 360)
    for wrong in [], [0], "tall", [True], [720.5], list(range(2, 11)):
        with pytest.raises(ValidationError, match="1 to 8 numbers"):
            Output(format="hls", heights=wrong)
