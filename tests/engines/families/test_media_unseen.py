"""What a recording holds that no player shows must not survive a copy."""

import re
import struct

import pytest

from tests.engines.clips import H264, ffmpeg, first_frame, frames, probe, tone
from tests.engines.samples import near, refused

ONE_GOP = "-c:v libx264 -preset veryfast -pix_fmt yuv420p -g 250 -sc_threshold 0"


def stored_frames(path):
    """The colour in the middle of every frame that the file holds, shown or not."""
    pixels = ffmpeg(
        "-ignore_editlist 1 -i",
        path,
        "-vf crop=2:2,scale=1:1 -fps_mode passthrough -pix_fmt rgb24 -f rawvideo -",
    )
    return [tuple(pixels[at : at + 3]) for at in range(0, len(pixels), 3)]


def is_green(colour):
    return colour[1] > 100 and colour[2] < 100


def packets(path, kind):
    return re.findall(
        rb", (\w{32})",
        ffmpeg("-i", path, f"-map 0:{kind} -c copy -bsf:v filter_units=remove_types=6 -f framemd5 -"),
    )


@pytest.mark.parametrize("extension", ["mov", "mp4"])
@pytest.mark.parametrize("end", ["start", "end"])
def test_trimmed_footage_is_gone(convert, tmp_path, extension, end):
    secret = "lt(t,2)" if end == "start" else "gte(t,2)"
    whole, trimmed = tmp_path / f"whole.{extension}", tmp_path / f"trimmed.{extension}"
    ffmpeg(frames(seconds=4, then=f",drawbox=c=green:t=fill:enable=\"'{secret}'\""), ONE_GOP, whole)
    if end == "start":
        ffmpeg("-ss 2 -i", whole, "-c copy", trimmed)
    else:
        data = whole.read_bytes()
        at = data.index(b"elst") + 12
        trimmed.write_bytes(data[:at] + (2000).to_bytes(4) + data[at + 4 :])
    assert any(map(is_green, stored_frames(trimmed)))

    made = stored_frames(convert(trimmed, "mp4").files[0][0])

    assert len(made) == 20 and not any(map(is_green, made))


def test_trimmed_sound_is_gone(convert, tmp_path):
    ffmpeg(tone(4), "-c:a aac", whole := tmp_path / "whole.m4a")
    data = whole.read_bytes()
    at = data.index(b"elst") + 12
    (trimmed := tmp_path / "trimmed.m4a").write_bytes(
        data[:at] + (2000).to_bytes(4) + (96_000).to_bytes(4) + data[at + 8 :]
    )

    made = convert(trimmed, "m4a").files[0][0]

    assert len(ffmpeg("-ignore_editlist 1 -i", made, "-f s16le -")) / 2 / 48_000 == pytest.approx(2, abs=0.1)


def test_a_copy_keeps_the_frames_and_drops_what_a_camera_put_between_them(convert, tmp_path):
    note = "-bsf:v h264_metadata=sei_user_data=17ee8c60f84d11d98cd60800200c9a66+GPS48.8584N"
    ffmpeg(frames(), tone(), ONE_GOP, note, source := tmp_path / "camera.mov")
    assert b"GPS48" in source.read_bytes()

    made = convert(source, "mp4").files[0][0]

    assert b"GPS48" not in made.read_bytes()
    for kind in "va":
        assert packets(made, kind)[1:] == packets(source, kind)[1:] != []


@pytest.mark.parametrize(
    ("encoder", "source", "target"), [(H264, "mkv", "mp4"), ("-c:v libvpx-vp9", "webm", "webm")]
)
def test_damage_in_a_stream_that_would_be_copied_is_found(convert, tmp_path, encoder, source, target):
    ffmpeg(frames(), encoder, path := tmp_path / f"a.{source}")
    frame = ffmpeg("-i", path, "-c copy -map 0:v -bsf:v noise=drop=not(eq(n\\\\,5)) -f rawvideo -")
    data = path.read_bytes()
    assert frame in data
    kept = 5 if target == "mp4" else 0  # the length and the type, so that only parsing can notice
    path.write_bytes(data.replace(frame, frame[:kept].ljust(len(frame), b"\x01"), 1))

    with refused("corrupt_input"):
        convert(path, target)


def test_frames_that_change_shape_midway_get_bars(convert, tmp_path):
    for name, size in ("wide", "128x72"), ("square", "72x72"):
        ffmpeg(f"-f lavfi -i color=blue:s={size}:r=10:d=1 -c:v libvpx", tmp_path / f"{name}.webm")
    (listing := tmp_path / "list").write_text("file wide.webm\nfile square.webm\n")
    ffmpeg("-f concat -i", listing, "-c copy", source := tmp_path / "call.webm")

    [video], [poster] = convert(source, "mp4", {"format": "png", "time": 1.5}).files

    assert (probe(video)["video"]["width"], probe(video)["video"]["height"]) == (128, 72)
    for path, seek, blue in (video, "-ss 0.5", 128), (video, "-ss 1.5", 72), (poster, "", 72):
        row = ffmpeg(seek, "-i", path, "-frames:v 1 -vf format=rgb24,crop=128:1:0:36 -f rawvideo -")
        colours = [tuple(row[at : at + 3]) for at in range(0, len(row), 3)]
        assert sum(colour[2] > 128 for colour in colours) == pytest.approx(blue, abs=2)
        assert near(colours[64], (0, 0, 255))


def test_what_the_container_crops_away_is_gone(convert, tmp_path):
    ffmpeg(frames(), H264, whole := tmp_path / "whole.mp4")
    data = whole.read_bytes()
    # The right 32 of 64 columns, in a box that takes the place of two others.
    aperture = struct.pack(">I4s8i", 40, b"clap", 32, 1, 48, 1, 16, 1, 0, 1)
    at = data.index(b"pasp") - 4
    assert data[at + 20 : at + 24] == b"btrt"
    grown = data[:at] + aperture + data[at + 36 :]
    for box in b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1":
        start = grown.rindex(box, 0, at) - 4
        grown = (
            grown[:start] + (int.from_bytes(grown[start : start + 4]) + 4).to_bytes(4) + grown[start + 4 :]
        )
    (cropped := tmp_path / "cropped.mp4").write_bytes(grown)
    if "crop_left" not in str(probe(cropped)):
        pytest.skip("ffmpeg reads a container's cropping from 7.1 on")

    made = convert(cropped, "mp4").files[0][0]

    assert (probe(made)["video"]["width"], first_frame(made).size) == (32, (32, 48))
    assert near(first_frame(made).getpixel((2, 2)), (0, 0, 255))


@pytest.mark.parametrize("cut", ["", "-ss 0.3"])
def test_video_with_open_groups_plays_from_any_point(convert, tmp_path, cut):
    whole, source = tmp_path / "whole.mp4", tmp_path / "source.mkv"
    open_groups = "-pix_fmt yuv420p -x264-params open-gop=1:keyint=10:bframes=3:b-adapt=0:scenecut=0"
    ffmpeg("-f lavfi -i testsrc=s=64x48:r=25:d=2", open_groups, whole)
    ffmpeg("-i", whole, cut, "-c copy", source)
    made = convert(source, "mp4").files[0][0]
    for start in 0, 1:
        assert len(ffmpeg(f"-ss {start} -i", made, "-frames:v 5 -s 2x2 -pix_fmt gray -f rawvideo -")) == 20


def test_a_video_that_starts_small_gets_its_largest_size(convert, tmp_path):
    for name, size in ("small", "64x36"), ("large", "256x144"):
        ffmpeg(f"-f lavfi -i color=blue:s={size}:r=5:d=1 -c:v libvpx-vp9", tmp_path / f"{name}.webm")
    (listing := tmp_path / "list").write_text("file small.webm\nfile large.webm\n")
    ffmpeg("-f concat -i", listing, "-c copy", source := tmp_path / "call.webm")

    outputs = "mp4", {"format": "png", "time": 1.5}, {"format": "webm", "width": 128}
    for output, size in zip(outputs, [(256, 144), (256, 144), (128, 72)], strict=True):
        [[made]] = convert(source, output).files
        video = probe(made)["video"]
        assert (video["width"], video["height"]) == size
