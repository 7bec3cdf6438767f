"""What broadcasts, discs, old phones and Windows Media really hold."""

import pytest

from recast.errors import RequestError
from recast_engines.detection import signatures
from recast_engines.families.media import adts
from tests.engines import clips
from tests.engines.clips import H264, ffmpeg, first_frame, lasts, probe, tone
from tests.engines.every_format import id3_with_cover
from tests.engines.samples import codes, look, near

# Blue, and red from 1.5 s on.
SHOT = "-f lavfi -i color=blue:s=64x48:r=25:d=2,drawbox=c=red:t=fill:enable=floor(t/1.5)"
CODECS = {
    "ts": f"{H264} -g 25 -c:a aac -output_ts_offset 50000",
    "vob": "-c:v mpeg2video -vf setdar=16/9,setfield=tff -flags +ilme+ildct -c:a ac3",
    "m2ts": f"{H264} -c:a ac3",
    "flv": f"{H264} -c:a aac -output_ts_offset 500",
    "3gp": "-c:v mpeg4 -c:a aac",
    "wmv": "",
    **dict.fromkeys(["wma", "aac", "aiff", "ogg", "opus"], "-vn"),
}
DRM_OBJECTS = [*map(bytes.fromhex, ("fbb3112223bdd211b4b700a0c955fc6e", "7990049a40988642ab92e65be0885f95"))]
CODEC_LIST = bytes.fromhex("4052d1861d31d011a3a400a0c90348f6")


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    folder = tmp_path_factory.mktemp("older")
    ffmpeg(SHOT, tone(2), *(part for name, how in CODECS.items() for part in (how, folder / f"a.{name}")))
    return {name: (folder / f"a.{name}").read_bytes() for name in CODECS}


def test_each_is_known_by_its_content(old):
    found = {name: signatures.detect(content) for name, content in old.items()}
    assert found == {name: name for name in old} | {"vob": "mpg", "m2ts": "ts"}
    assert signatures.detect(old["ts"][1001:]) == "ts"
    assert signatures.detect(b"\xff\xfe" + old["ts"], "ts") == "ts"
    assert signatures.detect(old["vob"][1001:], "mpg") == "mpg"
    assert signatures.detect(b"G" * 2000) is None
    for remains in b"\xff\xfb\x90\0\xff\xfb", b"\xff\xf1", b"\0\0\1\xb3", b"\xff\x0a":  # of a packet
        assert signatures.detect(remains + old["m2ts"]) == "ts"
        assert signatures.detect(remains + old["vob"], "mpg") == "mpg"
    assert signatures.detect(b"\xff\xfb\x54\0G..\x10".ljust(192, b"\0") * 50) == "mp3"


def test_lines_of_one_length_are_no_packets():
    for line in "00017,GB,00012.50,ABCD\r\n", "00017,G\u578b,00012.50,ABCD\r\n":
        assert signatures.detect(("\ufeff" + line * 50).encode("utf-16-le"), "csv") is None
    assert signatures.detect("00017,GB,00012.50,ABCD\r\n".encode("utf-16-be") * 50, "csv") is None
    assert signatures.detect(b"00017\x01GB\x0100012.50\x01ABCDE\n" * 50, "txt") is None


def test_typescript_is_text(convert):
    result = convert(b"export const answer: number = 42;\n", "txt", name="a.ts")
    assert "answer: number" in result.files[0][0].read_text() and not result.warnings


def test_a_broadcast_may_begin_anywhere_and_at_any_time(convert, old):
    result = convert(old["ts"][2001:-100], "mp4", {"format": "png", "time": 1.7}, name="a.mts")
    facts = probe(result.files[0][0])
    assert int(facts["video"]["nb_frames"]) == 25 and 1.4 < float(facts["duration"]) < 2.2
    assert near(look(result.files[1][0]).getpixel((9, 9)), (255, 0, 0))


def test_a_copy_leaves_out_the_frames_that_are_not_whole(convert, tmp_path):
    ffmpeg("-f lavfi -i testsrc2=s=64x48:r=10:d=1", H264, "-g 5 -qp 5", path := tmp_path / "a.ts")
    whole = path.read_bytes()
    for content, count in (whole[:-188], 9), (whole[whole.index(b"\0\0\1\x41") :], 5):
        result = convert(content, "mp4", name="a.ts")
        assert int(probe(result.files[0][0])["video"]["nb_frames"]) == count
        assert codes(result) == ["content_dropped"]


def test_recordings_that_were_put_end_to_end_become_one(convert, old, tmp_path):
    # The clocks of the first two jump forward, by less than ffmpeg would close; the flv's starts again.
    later = {"ts": "-output_ts_offset 50006", "vob": "-output_ts_offset 7", "flv": ""}
    outputs = [part for name, when in later.items() for part in (CODECS[name], when, tmp_path / f"b.{name}")]
    ffmpeg(SHOT, tone(2), *outputs, "-c:v mpeg2video", other := tmp_path / "c.ts")
    for name in later:
        result = convert(old[name] + (tmp_path / f"b.{name}").read_bytes(), "mp4", name=f"a.{name}")
        facts = probe(result.files[0][0])
        lengths = [result.source_info.seconds, *(float(each["duration"]) for each in facts["streams"])]
        assert lengths == pytest.approx([4, 4, 4], abs=0.15) and int(facts["video"]["nb_frames"]) == 100
        assert not result.warnings
    for content in old["ts"] + other.read_bytes(), old["ogg"] + old["opus"]:
        with pytest.raises(RequestError, match="several recordings"):
            convert(content, "mp4", name="a")


def test_a_chain_gets_the_channels_and_the_rate_of_its_widest_link(convert, old, tmp_path):
    ffmpeg(tone(), "-ac 2", tmp_path / "b.opus", "-ac 2 -ar 96000", tmp_path / "b.ogg")
    for name, rate in ("opus", 48000), ("ogg", 96000):
        result = convert(old[name] + (tmp_path / f"b.{name}").read_bytes(), "m4a", name=f"a.{name}")
        facts = probe(result.files[0][0])
        assert (facts["audio"]["channels"], int(facts["audio"]["sample_rate"])) == (2, rate)
        assert lasts(facts, 3) and result.source_info.seconds == pytest.approx(3, abs=0.1)


def test_a_clock_that_starts_late_adds_nothing_to_the_length(convert, tmp_path):
    ffmpeg(clips.frames(), H264, "-output_ts_offset 5", path := tmp_path / "a.mkv")
    assert convert(path, "mp4").source_info.seconds == pytest.approx(1, abs=0.01)


def test_a_broadcast_may_lack_packets_and_a_whole_track(convert, old):
    packets = [old["ts"][start : start + 188] for start in range(0, len(old["ts"]), 188)]
    mute = [packet for packet in packets if (packet[1] & 0x1F, packet[2]) != (1, 1)]
    del mute[next(place for place in range(9, len(mute)) if mute[place][1:3] == b"\x41\0")]
    result = convert(b"".join(mute), "mp4", name="a.ts")
    assert [stream["codec_type"] for stream in probe(result.files[0][0])["streams"]] == ["video"]
    assert [warning.code for warning in result.warnings] == ["content_dropped"]


def test_the_sound_is_the_main_one_of_the_programme_that_is_shown(convert, tmp_path):
    tracks = "-map 1 -map 0 -map 1 -map 1 -ar:a:2 32000 -disposition:a:1 visual_impaired"
    programmes = "-metadata:s:a language=eng -program title=Radio:st=0 -program title=TV:st=1:st=2:st=3"
    ffmpeg(clips.frames(), tone(), tracks, H264, programmes, path := tmp_path / "a.ts")
    result = convert(path, "wav")
    assert (probe(result.files[0][0])["audio"]["sample_rate"], codes(result)) == ("32000", ["tracks_dropped"])


def test_a_disc_becomes_progressive_in_square_pixels(convert, old):
    facts = probe(path := convert(old["vob"], "mp4", name="a.vob").files[0][0])
    assert (facts["video"]["width"], facts["video"]["field_order"]) == (84, "progressive")
    assert lasts(facts, 2) and near(first_frame(path).getpixel((9, 9)), (0, 0, 255))


def test_sound_keeps_its_length(convert, old):
    tag = id3_with_cover(b"")[:6] + b"\0\x08\0\0" + bytes(1 << 17)  # longer than what is read to detect
    sources = {"aac": tag + old["aac"], "amr": clips.amr("s" * 10 + "-" * 50 + "s" * 10 + "-" * 30)}
    for format, content in (sources | {"flv": old["flv"], "wma": old["wma"]}).items():
        result = convert(content, "wav", name="upload")
        assert result.source_info.format == format
        assert [result.source_info.seconds, result.outputs[0].files[0].seconds] == pytest.approx(
            [2, 2], abs=0.15
        )


def test_a_radio_may_change_its_sample_rate(convert, old, tmp_path):
    ffmpeg(tone(1), "-ar 22050 -ac 2 -c:a aac", other := tmp_path / "b.aac")
    assert not adts.changes_midway(other)
    result = convert(old["aac"] + other.read_bytes(), "m4a", name="a.aac")
    lengths = [result.source_info.seconds, result.outputs[0].files[0].seconds]
    assert lengths == pytest.approx([3, 3], abs=0.2)


def test_protected_and_incomplete_files_are_told_apart(convert, old):
    scrambled = bytearray(old["ts"])
    scrambled[3::188] = bytes(flags | 0x80 for flags in scrambled[3::188])
    for content in bytes(scrambled), *(old["wma"].replace(CODEC_LIST, each) for each in DRM_OBJECTS):
        with pytest.raises(RequestError, match="copy-protected"):
            convert(content, "mp4", name="a")
    for name in "wmv", "flv", "aiff", "3gp":
        with pytest.raises(RequestError) as refusal:
            convert(old[name][: len(old[name]) // 2], "mp3", name=f"a.{name}")
        assert refusal.value.code == "corrupt_input"
