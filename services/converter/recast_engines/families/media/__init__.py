"""Audio and video, with ffmpeg.

ffmpeg         runs ffmpeg on one file and no other; `probing` does the same with ffprobe
programs       starts both before they are needed; `copying` has the command that most often is
loader         makes each start cheaper
demuxers       how each container is read; `protection` notices one that cannot be
source         what the file holds; `endings` notices one that was cut short, `edit_lists` a trimmed one
boxes          the structure of an mp4 or mov file, for those two
adts           the frames of an aac file, which can be copied only if they are all alike
pieces         makes one recording of several that were put end to end; `clock` finds where they meet
recording      writes and checks an audio or video file, with the arguments from `sound` and `video`
hls            a video at several sizes, in segments with playlists
subtitles      the text tracks that go with a video
poster         a frame of the video, or the cover art, as a picture
filters        what `video` and `poster` both do to frames
slicing        cuts up a long video, as `divisible` describes it, for many machines
slice_files    encodes and checks a slice, and `joining` puts them together
timeline       the time and place of each frame; from it `byte_ranges` finds what to fetch
seams          where to cut, which is best where `scenes` finds a change
"""

from recast_engines.families.media import ffmpeg, hls, joining, probing, programs, recording, slicing
from recast_engines.families.media.slice_files import do_slice as do_slice
from recast_engines.families.media.source import Source
from recast_engines.shared import covering, pages
from recast_engines.task import MEGA, Task


def convert(task: Task) -> None:
    task.afterwards.callback(_start_ahead)
    source = Source(task)
    task.describe(seconds=round(source.seconds, 3))
    if source.video:
        width, height = map(round, source.video.shown_size)
        task.describe(width=width, height=height)
    for target in task.targets:
        pages.select(target.options.pages, 1)
        if box := covering.box(target):
            task.check_limit("megapixels", box[0] * box[1] / MEGA)
    try:
        _write(source, task)
    except ffmpeg.Outgrown:
        assert source.video
        source.measure_frames(source.video, task, outgrown=True)
        for target in task.targets:
            target.files.clear()
        _write(source, task)


def _write(source: Source, task: Task) -> None:
    # Everything is planned first, so that a refusal comes before any long work.
    recordings = [recording.plan(source, t, task) for t in task.targets if t.format in recording.MUXERS]
    ladders = [hls.plan(source, target, task) for target in task.targets if target.format == "hls"]
    costs = [(plan.seconds, plan.megabytes) for plans in (recordings, ladders) for plan in plans]
    slicing.offer(source, [*ladders, *recordings], task)
    task.expect(
        seconds=sum(seconds for seconds, _ in costs),
        megabytes=max((megabytes for _, megabytes in costs), default=0),
    )
    for target in task.targets:
        if target.format not in (*recording.MUXERS, "hls"):
            from recast_engines.families.media import poster  # loads libvips

            poster.write(source, target, task)
    task.progress.begin("seconds", [source.seconds] * len(costs))
    for ladder in ladders:
        joining.write_ladder(source, ladder, task)
    for plan in recordings:
        joining.write(source, plan, task)


def warm() -> None:
    from recast_engines.families.media import poster  # noqa: F401

    _start_ahead()


def _start_ahead() -> None:
    """A probe of the source, a copy, and a probe of the output."""
    file = programs.ANY_FILE
    probe = probing.command(ffmpeg.reading(file, "mp4"))
    programs.start_ahead([probe, ffmpeg.command(recording.plain_copy(file, file, file, file)), probe])
