"""ffmpeg's arguments for sound: copied where it fits, and else with all that the target can hold."""

from recast_engines.families.media import demuxers
from recast_engines.families.media.source import Source
from recast_engines.families.media.streams import Sound
from recast_engines.task import Target, Task

CODECS = {"mp3": "mp3", "m4a": "aac", "mp4": "aac", "opus": "opus", "webm": "opus"}
# The layouts that every decoder knows; ffmpeg picks the nearest, such as 5.1 for 5.1(side).
LAYOUTS = {"aac": "mono|stereo|3.0|4.0|5.0|5.1|7.1", "opus": "mono|stereo|3.0|quad|5.0|5.1|6.1|7.1"}
PLAYABLE_AAC = ("LC", "HE-AAC", "HE-AACv2")
ENCODER_PADDING_SECONDS = 0.15  # what an edit list skips in any AAC track
# In a pause a phone sends frames of comfort noise, or none. ffmpeg decodes neither, which leaves a gap.
PAUSING = ("amr_nb", "amr_wb")
MOST_CHANNELS = 8
FLAC_BITS = 24  # the most that ffmpeg writes
OPUS_KILOBITS_PER_CHANNEL = 256  # the most that the encoder accepts


def arguments(source: Source, sound: Sound, target: Target, task: Task) -> list[str]:
    # A broadcast's sound may begin within a frame, and change its channels with the programme.
    may_change = source.demuxer in demuxers.BROADCAST or source.sound_changes or source.is_joined
    if _fits(sound, target) and not may_change:
        return ["-c:a", "copy"]
    # A recording's sound can have gaps, which must become silence or all that follows comes early.
    chain = ["aresample=async=1"] if source.demuxer in demuxers.WITH_GAPS else []
    if sound.codec == "wmalossless":  # its decoder gives frames the time of a later packet
        chain = ["asetpts=N/SR/TB"]
    if sound.codec in PAUSING:
        seconds = source.promised_seconds([sound]) or source.seconds
        chain = ["aresample=async=1:min_hard_comp=0.01:first_pts=0", f"apad=whole_dur={seconds:f}"]
    if source.widest_link:
        # The first link would set these and the times for all. Without times, samples are counted.
        chain.append("aformat=channel_layouts={}c:sample_rates={},asetpts=NAN".format(*source.widest_link))
    if sound.channels > MOST_CHANNELS and target.format != "wav":
        # A multitrack recorder's channels belong to no speakers, and ffmpeg will not guess a mix.
        sides = ("+".join(f"c{n}" for n in range(first, sound.channels, 2)) for first in (0, 1))
        chain.append("pan=stereo|c0<{}|c1<{}".format(*sides))
    elif layouts := LAYOUTS.get(CODECS.get(target.format, "")):
        chain.append(f"aformat=channel_layouts={layouts}")
    tolerance = ["-max_error_rate", "1"] if sound.codec in PAUSING else []
    return [*tolerance, "-af", ",".join(chain) or "anull", "-c:a", *_encoder(sound, target, task)]


def _fits(sound: Sound, target: Target) -> bool:
    return (
        sound.codec == CODECS.get(target.format)
        and (sound.codec != "aac" or sound.facts.get("profile") in PLAYABLE_AAC)
        and not target.options.bitrate
        and sound.trimmed_seconds <= ENCODER_PADDING_SECONDS
    )


def _encoder(sound: Sound, target: Target, task: Task) -> list[str]:
    kilobits, channels = target.options.bitrate, sound.channels if sound.channels <= MOST_CHANNELS else 2
    is_float = sound.codec.startswith("pcm_f")
    match CODECS.get(target.format, target.format):
        case "wav":
            bits = sound.bits if is_float else min(32, -(-sound.bits // 8) * 8)
            return [f"pcm_{'f' if is_float else 's'}{bits}le"]
        case "flac":
            if sound.bits > FLAC_BITS:
                task.warn("quality_reduced", f"The sound was reduced to {FLAC_BITS} bits in the flac file.")
            return ["flac", "-sample_fmt", "s32" if sound.bits > 16 else "s16"]
        case "mp3":
            return ["libmp3lame", *(["-b:a", f"{kilobits}k"] if kilobits else ["-q:a", "2"])]
        case "aac":
            usual = channels * (96 if target.format == "m4a" else 64)
            # From 64 kbit/s a channel, ffmpeg's manual rates the fast coder above the default one.
            coder = "fast" if (kilobits or usual) >= 64 * channels else "twoloop"
            return ["aac", "-aac_coder", coder, "-b:a", f"{kilobits or usual}k"]
        case _:
            return [
                "libopus",
                *["-ar", "48000"]
                * (target.format == "webm"),  # at any other, 5.1 misstates the encoder's delay
                "-b:a",
                f"{min(kilobits or 64 * channels, OPUS_KILOBITS_PER_CHANNEL * channels)}k",
            ]
