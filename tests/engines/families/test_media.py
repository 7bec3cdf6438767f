import os
import re
import shlex
import struct
import subprocess
import wave
from types import SimpleNamespace

import pytest
from PIL import Image

from recast import formats
from recast.errors import RequestError
from recast.messages.limits import Limits
from recast_engines import Engines
from recast_engines.families.media import loader, probing
from tests.engines.clips import H264, OLDER, ffmpeg, first_frame, frames, lasts, probe, tone, turned
from tests.engines.samples import codes, look, near, picture, refused, saved

BLUE, RED, WHITE = (0, 0, 255), (255, 0, 0), (255, 255, 255)
SOUND_CODECS = {"mp3": "mp3", "wav": "pcm_s16le", "flac": "flac", "m4a": "aac", "opus": "opus"}
USUAL = [format for format in formats.AUDIO + formats.VIDEO if format not in OLDER]


@pytest.fixture
def clip(tmp_path):
    def clip(name, *arguments):
        ffmpeg(*arguments, tmp_path / name)
        return tmp_path / name

    return clip


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    """Two seconds in each format, as ffmpeg writes it by default, with the index first where there is one."""
    folder = tmp_path_factory.mktemp("usual")
    paths = {format: folder / f"usual.{format}" for format in USUAL}
    sources = frames(seconds=2, then=",noise=c0s=8:c0f=t"), "-f lavfi -i anoisesrc=d=2:seed=1"
    outputs = [
        (f"{'-vn' * (format in formats.AUDIO)} -movflags +faststart", path) for format, path in paths.items()
    ]
    ffmpeg(*sources, *(part for output in outputs for part in output))
    return paths


def size_of(facts):
    return facts["video"]["width"], facts["video"]["height"]


@pytest.mark.parametrize("source", USUAL)
def test_every_source_is_known_by_content_and_converts(convert, usual, source):
    target = {"wav": "opus", "flac": "m4a", "mp3": "flac", "m4a": "wav"}.get(source, "mp3")
    result = convert(usual[source], target, name="upload")
    facts = probe(result.files[0][0])
    assert (result.source_info.format, codes(result)) == (source, [])
    assert [stream["codec_name"] for stream in facts["streams"]] == [SOUND_CODECS[target]] and lasts(facts, 2)


@pytest.mark.parametrize("source", USUAL)
def test_a_recording_cut_short_is_corrupt(convert, usual, source):
    whole = usual[source].read_bytes()
    with refused("corrupt_input"):
        convert(whole[: len(whole) * 3 // 4], "wav")


@pytest.mark.parametrize("source", ["mp4", "mkv", "flac", "ogg"])
def test_damage_in_the_middle_is_corrupt(convert, usual, source):
    whole = bytearray(usual[source].read_bytes())
    whole[len(whole) // 2 : len(whole) // 2 + 3000] = bytes(3000)
    with refused("corrupt_input"):
        convert(bytes(whole), "webm")


def test_video_plays_in_a_browser(convert, clip):
    source = clip("odd.mkv", "-f lavfi -i testsrc=s=65x49:d=1", tone(), "-c:v ffv1 -c:a flac")
    result = convert(source, "mp4", {"format": "webm", "width": 33})
    (mp4, webm), data = (probe(path) for [path] in result.files), result.files[0][0].read_bytes()
    assert [(f["video"]["codec_name"], f["audio"]["codec_name"], size_of(f)) for f in (mp4, webm)] == [
        ("h264", "aac", (64, 48)),
        ("vp9", "opus", (32, 24)),
    ]
    assert all(facts["video"]["pix_fmt"] == "yuv420p" and lasts(facts, 1) for facts in (mp4, webm))
    assert data.index(b"moov") < data.index(b"mdat") and not result.warnings


def test_streams_that_fit_are_copied(convert, usual):
    copied, squeezed = convert(
        usual["mov"], {"format": "mp4", "width": 999}, {"format": "mp4", "quality": 20}
    ).files
    original, same, other = (
        ffmpeg("-i", p, "-c:v rawvideo -c:a copy -f streamhash -") for p in (usual["mov"], *copied, *squeezed)
    )
    assert same == original != other


def test_a_phone_video_is_upright_and_anonymous(convert, clip):
    private = "-metadata location=+48.8577+002.2950/ -metadata make=Secret -metadata:s handler_name=Secret"
    flat = clip("flat.mov", frames(), tone(), H264)
    source = clip("phone.mov", *turned(flat, 270), private)
    assert b"+48.8577" in source.read_bytes()
    result = convert(source, "mp4", "webm", {"format": "jpg", "pages": "1", "width": 24}, "mp3")
    for [path] in result.files:
        assert not any(mark in path.read_bytes() for mark in (b"Secret", b"48.85", b"loci", b"\xa9xyz"))
    mp4, webm, jpg, _ = (path for [path] in result.files)
    for image, size in (first_frame(mp4), (48, 64)), (first_frame(webm), (48, 64)), (look(jpg), (24, 32)):
        assert image.size == size and near(image.getpixel((size[0] - 3, 2)), RED)
    assert not result.warnings


def test_broadcast_video_gets_square_pixels_and_whole_frames(convert, clip):
    fields = (
        "-f lavfi -i color=black:s=64x48:r=50:d=0.4,format=yuv420p,geq=200*not(1+sgn(N*8+8.5-X))+16:128:128"
    )
    source = clip("tv.avi", fields, "-vf interlace=lowpass=0,setsar=2 -flags +ildct+ilme -top 1 -q:v 2")

    def combing(image):
        grey = image.convert("L").resize((64, 48))
        return max(abs(grey.getpixel((x, 20)) - grey.getpixel((x, 21))) for x in range(64))

    [mp4], [png] = convert(source, "mp4", {"format": "png", "time": 0.05}).files
    assert combing(first_frame(source)) > 150
    for image in first_frame(mp4), look(png):
        assert image.size == (128, 48) and combing(image) < 60


def test_hdr_is_mapped_to_standard_range(convert, clip):
    to_hlg = "zscale=tin=bt709:pin=bt709:t=arib-std-b67:p=bt2020:m=bt2020nc:npl=203,format=yuv420p10le"
    source = clip("hdr.mkv", f"-f lavfi -i color=0x904020:s=64x48:d=0.2,format=gbrp -vf {to_hlg} -c:v ffv1")
    result = convert(source, "mp4", "png")
    [mp4], [png] = result.files
    assert not near(first_frame(source).getpixel((9, 9)), (0x90, 0x40, 0x20))
    assert all(near(image.getpixel((9, 9)), (0x90, 0x40, 0x20)) for image in (first_frame(mp4), look(png)))
    assert probe(mp4)["video"]["color_transfer"] == "bt709" and codes(result) == ["quality_reduced"]


def test_a_gif_keeps_its_timing(convert):
    first, *rest = (Image.new("RGBA", (41, 21), colour) for colour in ("red", "lime", "blue"))
    first.paste((0, 0, 0, 0), (20, 0, 41, 21))
    source = saved(first, "GIF", save_all=True, append_images=rest, duration=[100, 200, 1500])
    result = convert(source, "mp4")
    facts, image = probe(result.files[0][0]), first_frame(result.files[0][0])
    assert lasts(facts, 1.8) and (facts["video"]["codec_name"], facts["video"]["pix_fmt"]) == (
        "h264",
        "yuv420p",
    )
    assert near(image.getpixel((4, 4)), RED) and near(image.getpixel((35, 4)), WHITE)
    assert codes(result) == ["transparency_flattened"]
    with refused("corrupt_input"):
        convert(source[:-20], "mp4")


def test_a_browser_recording_states_no_length(convert):
    source = ffmpeg(frames(), tone(), "-c:v libvpx -live 1 -f webm -")
    [mp4], [jpg] = convert(source, "mp4", "jpg").files
    assert lasts(probe(mp4), 1) and near(look(jpg).getpixel((40, 40)), BLUE)
    with refused("corrupt_input"):
        convert(source[:-100], "mp4")


def test_a_wav_from_a_pipe_states_no_length(convert):
    assert lasts(probe(convert(ffmpeg(tone(), "-f wav -"), "flac").files[0][0]), 1)


def test_only_tracks_that_were_not_asked_away_are_warned(convert, clip, tmp_path):
    (text := tmp_path / "words.srt").write_text("1\n00:00:00,000 --> 00:00:09,000\nHello\n")
    tracks = (
        "-map 0 -map 1 -map 1 -map 2 -disposition:a:0 0 -disposition:a:1 default -metadata:s:a:1 language=deu"
    )
    result = convert(clip("film.mkv", frames(), tone(), "-i", text, tracks, H264), "mp4", "mp3")
    assert [(w.code, w.message.rpartition(": ")[2]) for w in result.warnings] == [
        ("tracks_dropped", "1 audio."),
        ("tracks_dropped", "1 audio."),
    ]
    assert probe(result.files[0][0])["audio"]["tags"]["language"] == "deu"


def test_music_keeps_its_tags_and_its_cover(convert, clip, tmp_path):
    (cover := tmp_path / "cover.jpg").write_bytes(picture("JPEG", comment="SecretPlace"))
    tags = "-metadata 'title=Été = 夏' -metadata artist=Nobody -metadata location=SecretPlace"
    source = clip(
        "song.flac", tone(), "-i", cover, "-map 0 -map 1 -c:v copy -disposition:v attached_pic", tags
    )
    result = convert(source, "mp3", "m4a", "opus", {"format": "png", "width": 20})
    *songs, [preview] = result.files
    for [path] in songs:
        facts = probe(path)
        found = facts["audio" if path.suffix == ".opus" else "format"]["tags"]
        assert (found["title"], found["artist"]) == (
            "Été = 夏",
            "Nobody",
        ) and b"Secret" not in path.read_bytes()
        assert path.suffix == ".opus" or facts["video"]["disposition"]["attached_pic"]
    assert look(preview).size == (20, 10) and near(look(preview).getpixel((5, 5)), BLUE)
    assert codes(result) == ["content_dropped"]


def test_depth_and_channels_are_kept_where_the_target_has_them(convert, clip):
    source = clip(
        "studio.wav", "-f lavfi -i anoisesrc=d=0.3:r=96000:seed=1,aformat=cl=5.1(side) -c:a pcm_s24le"
    )
    result = convert(source, "flac", "opus", "m4a", "mp3")
    assert len({ffmpeg("-i", path, "-f s32le -") for path in (source, *result.files[0])}) == 1
    assert [probe(path)["audio"]["channels"] for [path] in result.files[1:]] == [6, 6, 2]
    assert codes(result) == ["quality_reduced"]


def test_more_channels_than_a_target_holds_are_mixed(convert, tmp_path):
    with wave.open(str(source := tmp_path / "tracks.wav"), "w") as file:
        file.setparams((10, 2, 48_000, 0, "NONE", ""))
        file.writeframes(bytes(96_000))
    result = convert(source, "wav", "flac")
    assert [probe(path)["audio"]["channels"] for [path] in result.files] == [10, 2]
    assert codes(result) == ["quality_reduced"]


def test_a_poster_is_not_needlessly_black(convert, clip):
    source = clip(
        "late.mp4", frames(seconds=4, then=",hue=b=2,drawbox=c=black:t=fill:enable=lt(t\\\\,1)"), H264
    )
    [chosen], [start], [end] = convert(source, "png", *({"format": "png", "time": t} for t in (0.5, 4))).files
    assert [look(path).getpixel((40, 40))[2] > 200 for path in (chosen, start, end)] == [True, False, True]
    with refused("unsupported_conversion", "ends after 4.00 s"):
        convert(source, {"format": "png", "time": 5})
    with refused("unsupported_conversion", "no sound"):
        convert(source, "mp3")


def test_sound_has_no_picture(convert, usual):
    with refused("unsupported_conversion", "no video or cover art"):
        convert(usual["mp3"], "jpg")


def test_names_for_one_container_are_no_mismatch(convert, usual):
    assert codes(convert(usual["mp4"], "m4a", name="memo.m4a")) == []
    assert codes(convert(usual["mp4"], "m4a", name="memo.mp3")) == ["extension_mismatch"]


def test_a_long_recording_is_refused(convert, usual):
    with Engines(Limits(mediaHours=1 / 3600)) as engines, refused("limit_exceeded", "media hours"):
        convert(usual["mp3"], "wav", using=engines)


@pytest.mark.parametrize("disguise", [b"", b"ID3\x03\0\0\0\0\0\0", struct.pack(">I8s", 12, b"ftypisom")])
def test_a_playlist_reaches_nothing(convert, canary, usual, disguise):
    """The probe also runs in the test's own process, where no sandbox could be what stops it."""

    playlists = (
        f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{canary.url}\n#EXTINF:1,\n{usual['mp3']}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile usual.mp3\n",
    )
    for playlist in playlists:
        (path := usual["mp3"].with_name("list.mp4")).write_bytes(disguise + playlist.encode())
        with pytest.raises(RequestError) as caught:
            convert(path, "wav")
        assert caught.value.code in ("corrupt_input", "unsupported_conversion")
        with refused("corrupt_input"):
            probing.probe_source(SimpleNamespace(source=path, format="mp3" if b"ID3" in disguise else "mp4"))
    assert not canary.called


def test_a_mov_does_not_play_the_file_that_it_refers_to(convert, clip):
    """A reference movie holds only an index. The probe runs here too, outside the sandbox."""
    secret = clip("secret.mov", frames(), H264)
    data, name = bytearray(secret.read_bytes()), str(secret).replace("/", ":").encode()
    alias = bytes(10) + b"\1v".ljust(28, b"\0") + bytes(12) + b"\x0asecret.mov".ljust(64, b"\0") + bytes(16)
    name = b"v" + name + bytes(1 - len(name) % 2)
    alias += struct.pack(">2h16x2h", 1, 1, 2, len(name)) + name + b"\xff\xff\0\0"
    entry = struct.pack(">I4sI", 12 + len(alias), b"alis", 0) + alias
    start, samples = data.rindex(b"dref") + 12, data.index(b"mdat") + 4
    for box in b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref":
        at = data.rindex(box) - 4
        data[at : at + 4] = struct.pack(">I", int.from_bytes(data[at : at + 4]) + len(entry) - 12)
    data[start : start + 12] = entry
    data[samples : data.rindex(b"moov") - 4] = bytes(data.rindex(b"moov") - 4 - samples)
    (movie := secret.with_name("reference.mov")).write_bytes(data)

    assert ffmpeg("-enable_drefs 1 -i", movie, "-frames:v 1 -f rawvideo -")  # the reference is a real one
    with refused("unsupported_conversion", "refers to"):
        probing.probe_source(SimpleNamespace(source=movie, format="mov"))
    with refused("unsupported_conversion", "refers to"):
        convert(movie, "mp4")


def test_another_format_under_a_known_name_is_not_called_damaged(convert):
    with refused("unsupported_conversion", "is psd"):
        convert(b"8BPS\0\1" + bytes(99), "png", name="a.mp4")


def test_a_wav_whose_header_was_never_updated_is_read_to_its_end(convert, usual):
    whole = usual["wav"].read_bytes()
    at = whole.index(b"data") + 4
    stale = whole[:at] + struct.pack("<I", 2000) + whole[at + 4 :]
    tagged = whole + b"LIST" + struct.pack("<I", 48_000) + b"junk" * 12_000
    for source in stale, tagged:
        assert lasts(probe(convert(source, "flac").files[0][0]), 2)


def test_waiting_programs_read_the_next_file_and_not_the_last(convert, tmp_path):
    title = "a=b;#\\c\n[STREAM]\né"
    tags = f"-metadata title={shlex.quote(title)} -metadata location=x -metadata:s:a language=ger"
    for seconds, name, more in (1, "a.mkv", [tone(), "-c:a aac", tags]), (2, "b.mov", []):
        ffmpeg(frames(seconds=seconds, size=f"{32 * seconds}x48"), *more, H264, source := tmp_path / name)
        facts = probe(convert(source, "mp4").files[0][0])
        assert size_of(facts) == (32 * seconds, 48) and lasts(facts, seconds)
        kept = facts["tags"].get("title"), "audio" in facts and facts["audio"]["tags"]["language"]
        assert kept == ((title, "ger") if more else (None, False)) and "location" not in facts["tags"]


def test_preloading_changes_only_the_order_of_the_libraries():
    def loaded(environment):
        tracing = environment | {"LD_TRACE_LOADED_OBJECTS": "1"}
        return re.findall(r"/\S+", subprocess.check_output(["ffmpeg"], env=tracing, text=True))

    usual, ours = loaded(os.environ), loaded(loader.environment())
    assert ours != usual and sorted(ours) == sorted(usual)


def test_trimmed_hevc_keeps_the_frames_before_its_first_key_frame(convert, tmp_path):
    hevc = "-c:v libx265 -preset ultrafast -x265-params keyint=6:log-level=error"
    ffmpeg(frames(), hevc, "-output_ts_offset -0.2", source := tmp_path / "a.mp4")
    assert probe(convert(source, "mp4").files[0][0])["video"]["nb_frames"] == "8"
