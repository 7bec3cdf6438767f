"""A video that is encoded in slices, each from only the bytes that it names, beside one made whole."""

import array
import re

import pytest

from recast.errors import RequestError
from recast.messages.output import Output
from recast_engines.families.media import scenes, seams, timeline
from recast_engines.families.media.slice_files import INEXACT, NOTES, if_exact
from recast_engines.slices import Slicing
from tests.engines.clips import ffmpeg, probe
from tests.support.slices import convert_in_slices

PICTURE = "-f lavfi -i testsrc2=s=64x48:r=30000/1001:d={}"
BLINKING = (
    ",drawbox=w=16:h=16:c=white:t=fill:enable='not(mod(n\\,3))'"  # no frame is like both its neighbours
)
BEEP = "-f lavfi -i sine=d=0.5:r=48000,adelay=500"
OPEN_GOP = "-c:v libx264 -preset superfast -x264-params open-gop=1:b-adapt=0:keyint=42"
UNEVEN = "-vf \"select='lt(mod(n,125),60)+not(mod(n,17))'\" -fps_mode vfr"
SMALL = 16 * 12


def look_inside(path):
    """Each frame's time, the frames as small grey pictures, and when the beep starts, in seconds."""
    listed, grey, sound = (path.with_suffix(f".{name}") for name in ("crc", "grey", "pcm"))
    ffmpeg(
        *("-copyts -i", path, "-map 0:v:0 -c copy -f framecrc", listed),
        *("-map 0:v:0 -s 16x12 -fps_mode passthrough -pix_fmt gray -f rawvideo", grey),
        *("-af aresample=48000:async=1:min_comp=0.0001:min_hard_comp=0.0001:first_pts=0 -f s16le", sound),
    )
    text = listed.read_text()
    ticks = int(text.partition("#tb 0: 1/")[2].split()[0])
    times = sorted(int(line.split(",")[2]) / ticks for line in text.splitlines() if line[0] != "#")
    beep = next(n for n, sample in enumerate(array.array("h", sound.read_bytes())) if sample > 2000)
    return times, grey.read_bytes(), beep / 48000


def assert_as_good(joined, whole):
    assert (joined.warnings, joined.source_info) == (whole.warnings, whole.source_info)
    ours, theirs = joined.outputs[0].files[0], whole.outputs[0].files[0]
    assert (ours.width, ours.height) == (theirs.width, theirs.height)
    assert ours.seconds == pytest.approx(theirs.seconds, abs=0.0011)
    sizes = [sum(file.bytes for file in each.outputs[0].files) for each in (joined, whole)]
    assert sizes[0] <= 1.02 * sizes[1]
    (times, grey, beep), wanted = look_inside(joined.files[0][0]), look_inside(whole.files[0][0])
    assert times == pytest.approx(wanted[0], abs=0.0011)
    assert beep == pytest.approx(wanted[2], abs=0.001)
    errors = [abs(a - b) for a, b in zip(grey, wanted[1], strict=True)]
    assert max(sum(errors[n : n + SMALL]) for n in range(0, len(errors), SMALL)) < 3 * SMALL


def slice_files(folder, cut):
    return [(each.what, folder / f"{cut.step.key}-{number}") for number, each in enumerate(cut.slices)]


def frames_of(folder, cut):
    """How many each slice has, if the join can use them. Sound has none."""
    return [len(each.notes.written) for each in if_exact(slice_files(folder, cut))]


def test_a_trimmed_steady_video_joins_exactly_and_a_short_slice_is_an_error(engines, convert, tmp_path):
    source, outputs = tmp_path / "a.mp4", [Output(format="mp4", width=96, quality=100)]
    ffmpeg(
        PICTURE.format(21).replace("64x48", "112x84") + BLINKING, BEEP, OPEN_GOP,
        "-metadata title=Tide -metadata:s:a language=nor -output_ts_offset -0.1", source,
    )  # fmt: skip
    joined, [cut] = convert_in_slices(engines, source, outputs, tmp_path, tasks=3)

    assert frames_of(tmp_path, cut) == [250, 250, 127]
    assert sum(each.units for each in cut.slices) == 21
    assert all(
        0 < sum(b - a for a, b in each.ranges) < 0.9 * source.stat().st_size for each in cut.slices[::2]
    )
    assert_as_good(joined, convert(source, outputs[0].model_dump(exclude_none=True)))
    facts = probe(joined.files[0][0])
    assert (facts["tags"]["title"], facts["audio"]["tags"]["language"]) == ("Tide", "nor")

    first, (what, middle), last = slice_files(tmp_path, cut)
    assert not if_exact([first, (what, first[1]), last])  # it decoded other frames
    ffmpeg("-i", middle, "-c copy -frames:v 240 -f mp4", short := tmp_path / "short.mp4")
    content = middle.read_bytes()
    middle.write_bytes(short.read_bytes() + content[content.rindex(NOTES + b"[") - 4 :])
    with pytest.raises(RequestError, match="lack some of its frames") as refused:
        done = {cut.step.key: slice_files(tmp_path, cut)}
        engines.convert(source, outputs, tmp_path / "short", name="a.mp4", done=done)
    assert refused.value.code == "conversion_failed"


def test_an_uneven_video_that_starts_late_keeps_its_frames_and_later_sound_on_time(
    engines, convert, tmp_path
):
    source, outputs = tmp_path / "a.mkv", [Output(format="webm")]
    (cues := tmp_path / "a.srt").write_text("1\n00:00:19,000 --> 00:00:21,000\nLate\n")
    ffmpeg(
        PICTURE.format(24), "-itsoffset 0.3337", BEEP + ",apad=whole_dur=28", "-i", cues, UNEVEN,
        OPEN_GOP, "-ar 8000 -c:a flac -output_ts_offset 5 -cluster_time_limit 1000", source,
    )  # fmt: skip
    joined, [cut] = convert_in_slices(engines, source, outputs, tmp_path)

    assert frames_of(tmp_path, cut)[:2] == [0, 240]  # sound is first
    assert 0 < sum(b - a for a, b in cut.slices[-1].ranges) < source.stat().st_size
    assert_as_good(joined, convert(source, "webm"))
    assert b"00:19.000 --> 00:21.000\nLate" in ffmpeg("-copyts -i", joined.files[0][0], "-f webvtt -")


MPEG_2 = "-c:v mpeg2video -q:v 3 -g 15 -bf 2 -vf setfield=tff -flags +ilme+ildct"
WRAPS = "-output_ts_offset 95437"  # 5 s in
OLDER = {
    "wraps.ts": f"{MPEG_2} {WRAPS}",
    "xvid.avi": "-c:v libxvid -bf 2 -q:v 3 -g 50",
    "wraps.mpg": f"{MPEG_2} -c:a ac3 {WRAPS}",
    "late.m2ts": f"{OPEN_GOP} -flags +ildct -c:a ac3 -output_ts_offset 50000",
    "pauses.ts": "-q:v 3 -bf 2 -vf \"select='not(between(n,50,125))'\" -fps_mode vfr -af apad=whole_dur=13",
    "mjpeg.avi": "-c:v mjpeg",
    "h264.avi": OPEN_GOP,
    "plain.wmv": "-q:v 3 -g 60",
    "reordered.wmv": "-c:v mpeg4 -bf 2 -q:v 3 -g 50",
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.exhaustive] * (n > 0)) for n, name in enumerate(OLDER)]
)
def test_a_recording_without_exact_times_to_seek_by_joins_exactly(engines, convert, tmp_path, name):
    source, options = tmp_path / name, {"format": "mp4", "quality": 90}
    ffmpeg(PICTURE.format(13) + BLINKING, BEEP, "-ar 32000", OLDER[name], source)
    content = source.read_bytes()
    if is_flawed := name == "wraps.ts":  # in a frame that only the last slice decodes
        place = content.index(b"\x47\1\0", len(content) * 9 // 10)
        source.write_bytes(content[: place + 60] + b"\xff" * 100 + content[place + 160 :])
    elif name in ("wraps.mpg", "late.m2ts"):  # they begin and end in mid-stream
        source.write_bytes(content[4096:-700])
    joined, [cut] = convert_in_slices(engines, source, [Output(**options)], tmp_path)

    assert len(frames_of(tmp_path, cut)) == 3
    assert_as_good(joined, convert(source, options))
    if is_flawed:
        assert all(0 < b - a < 0.95 * source.stat().st_size for each in cut.slices for a, b in each.ranges)
        assert [warning.code for warning in joined.warnings] == ["content_dropped"]


@pytest.mark.parametrize("name", ["a.mp4", pytest.param("a.ts", marks=pytest.mark.exhaustive)])
def test_a_ladder_has_the_segments_and_the_sound_of_one_made_whole(engines, convert, tmp_path, name):
    source, options = tmp_path / name, {"format": "hls", "heights": [48, 24]}
    uneven = UNEVEN if name == "a.mp4" else ""
    ffmpeg(
        "-itsoffset 0.71", PICTURE.format(14) + BLINKING, BEEP, "-ar 8000 -c:a aac", uneven, OPEN_GOP, source
    )
    joined, [cut] = convert_in_slices(engines, source, [Output(**options)], tmp_path)
    whole = convert(source, options)

    assert [*map(bool, frames_of(tmp_path, cut))] == [False, True, True]
    assert_as_good(joined, whole)
    for ours, theirs in zip(joined.files[0], whole.files[0], strict=True):
        assert ours.name == theirs.name
        if "-audio" in ours.name:
            assert ours.read_bytes() == theirs.read_bytes()
        elif ours.suffix == ".m3u8":  # the master's rates are measured
            assert re.sub(r"BANDWIDTH=\d+", "", ours.read_text()) == re.sub(
                r"BANDWIDTH=\d+", "", theirs.read_text()
            )


@pytest.mark.exhaustive
@pytest.mark.parametrize("format", ["mp4", "webm"])
def test_a_video_with_no_frame_rate_gets_the_same_beat_in_every_slice(engines, convert, tmp_path, format):
    source, options = tmp_path / "a.mp4", {"format": format, "quality": 90}
    times = (
        "-vf settb=1/90000,setpts=24300+N*3000+random(0)*2900 -fps_mode passthrough -enc_time_base 1/90000"
    )
    ffmpeg(PICTURE.format(18) + BLINKING, BEEP, times, "-preset superfast -g 40 -bf 0", source)
    assert probe(source)["video"]["r_frame_rate"] == "90000/1"
    joined, [cut] = convert_in_slices(engines, source, [Output(**options)], tmp_path)

    assert frames_of(tmp_path, cut)
    assert_as_good(joined, convert(source, options))


def test_what_is_copied_or_has_a_bit_rate_or_changes_its_shape_is_converted_whole(engines, tmp_path):
    source, stream = tmp_path / "call.mov", tmp_path / "call.h264"
    encode = "-c:v libx264 -preset ultrafast -g 30 -f h264 -"
    stream.write_bytes(ffmpeg(PICTURE.format(9), encode) + ffmpeg(PICTURE.format(2), "-s 96x72", encode))
    ffmpeg("-r 30 -i", stream, "-c copy", source)

    outputs = [Output(format="mp4"), Output(format="webm", bitrate=50)]
    whole = engines.convert(source, outputs, tmp_path, name="a.mov", slicing=Slicing(0, 2))
    assert [each.files[0].seconds for each in whole.outputs] == pytest.approx([11, 11], abs=0.1)
    joined, [cut] = convert_in_slices(engines, source, [Output(format="mp4", quality=70)], tmp_path)
    assert [path.read_bytes() == INEXACT for _, path in slice_files(tmp_path, cut)] == [False, True]
    made = probe(joined.files[0][0])["video"]
    assert (made["width"], made["nb_frames"]) == (96, "330")


def test_cuts_follow_the_scenes():
    def cuts(keys, large=()):
        sizes = [900 if n in keys else 400 if n in large else 50 for n in range(1800)]
        frames = [timeline.Packet(n, n, size, n in keys, True) for n, size in enumerate(sizes)]
        changes = {change.earliest: change for change in scenes.guess(frames)}
        return seams.choose(range(1800), 250, 3, changes, lambda chosen: [each.latest for each in chosen])

    beat = range(0, 1800, 60)
    assert cuts(beat) == [0, 500, 1250, 1800]
    assert cuts(beat, large=[170]) == [0, 666, 1166, 1800]  # just before the encoder's own
    assert cuts(beat, large=[710, 718, 1030]) == [0, 710, 1030, 1800]
    assert cuts([*beat, 430]) == [0, 430, 1180, 1800]
    assert cuts([0, 100, 170, *range(270, 1800, 100)]) == [0, 670, 1170, 1800]


def test_a_slide_show_is_cut_at_the_very_frame_at_which_it_changes_and_does_not_grow(
    engines, convert, tmp_path
):
    source, options = tmp_path / "a.mp4", {"format": "mp4", "quality": 80}
    slides = "-f lavfi -i color=gray:s=64x48:r=30/37:d=39,noise=c0s=90:c0f=t,fps=30"
    ffmpeg(slides, "-preset superfast -x264-params keyint=60:scenecut=0:b-adapt=0", source)
    joined, [cut] = convert_in_slices(engines, source, [Output(**options)], tmp_path, tasks=8)

    assert [count % 37 for count in frames_of(tmp_path, cut)] == [0] * 4  # all that it can bear
    assert joined.outputs[0].files[0].bytes <= 1.02 * convert(source, options).outputs[0].files[0].bytes
