"""One stream of a file, as ffprobe describes it."""

import re
from typing import Any

HDR_TRANSFERS = ("smpte2084", "arib-std-b67")
AIDS = "visual_impaired", "hearing_impaired", "comment"  # tracks that a player takes only if asked
EDGES = ("left", "right"), ("top", "bottom")
BLOCK_PIXELS = 16  # a coded frame is padded to whole blocks
WITH_ALPHA = re.compile(r"yuva|gbrap|ya\d|argb|abgr|rgba|bgra")


class Stream:
    def __init__(self, facts: dict[str, Any]) -> None:
        self.facts = facts
        self.kind: str = facts.get("codec_type", "")
        self.codec: str = facts.get("codec_name", "")
        self.selector = f"0:{facts['index']}"
        self.tags = lower_keys(facts.get("tags", {}))
        self.language = self.tags.get("language", "")[:35]
        self.is_default = bool(facts["disposition"]["default"])
        self.is_aid = any(facts["disposition"].get(role) for role in AIDS)
        self.is_cover = bool(facts["disposition"]["attached_pic"])
        self.trimmed_seconds = 0.0  # that the file holds and no player shows

    def number(self, name: str) -> float:
        """0 if it is not known. ffprobe writes numbers as 2, "2.5", "30000/1001" and "4:3"."""
        match = re.fullmatch(r"(-?[\d.]+)(?:[/:](\d+))?", str(self.facts.get(name)))
        return float(match[1]) / int(match[2] or 1) if match and match[2] != "0" else 0

    @property
    def is_readable(self) -> bool:
        return bool(self.codec and (self.facts.get("pix_fmt") or self.number("channels")))

    @property
    def seconds(self) -> float:
        if end := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", self.tags.get("duration", "")):  # Matroska
            return int(end[1]) * 3600 + int(end[2]) * 60 + float(end[3]) - self.number("start_time")
        return self.number("duration")


class Sound(Stream):
    @property
    def channels(self) -> int:
        return int(self.number("channels"))

    @property
    def bits(self) -> int:
        """Of a sample. Lossy codecs have no depth, and count as 16."""
        return max(16, int(self.number("bits_per_raw_sample") or self.number("bits_per_sample")))


class Video(Stream):
    def __init__(self, facts: dict[str, Any]) -> None:
        super().__init__(facts)
        self.pixels: str = facts.get("pix_fmt", "")
        side = {name: value for data in facts.get("side_data_list", []) for name, value in data.items()}
        self.rotation = side.get("rotation", 0)
        # From 7.1 on, ffmpeg reports the container's cropping, and applies it as it decodes.
        across, down = (sum(side.get(f"crop_{edge}", 0) for edge in edges) for edges in EDGES)
        self.stored_size = int(self.number("width")) - across, int(self.number("height")) - down
        coded = self.number("coded_width"), self.number("coded_height")
        margin = max(whole - shown for whole, shown in zip(coded, self.stored_size, strict=True))
        self.is_cropped = bool(across or down) or margin >= BLOCK_PIXELS
        self.is_measured = self.grows = self.changes_size = False  # see `Source.measure_frames`
        self.pixel_aspect = self.number("sample_aspect_ratio") or 1
        self.is_interlaced = facts.get("field_order") in ("tt", "bb", "tb", "bt")
        self.is_hdr = facts.get("color_transfer") in HDR_TRANSFERS
        self.has_side_alpha = self.tags.get("alpha_mode") == "1" and self.codec in ("vp8", "vp9")
        self.has_alpha = self.has_side_alpha or bool(WITH_ALPHA.match(self.pixels))
        self.rate = self.number("avg_frame_rate") or self.number("r_frame_rate")
        self.steady_rate: float | None = None  # for a source whose frames need putting on a beat

    @property
    def shown_size(self) -> tuple[float, float]:
        """Upright, in square pixels."""
        width, height = self.stored_size[0] * self.pixel_aspect, self.stored_size[1]
        return (height, width) if round(self.rotation) % 180 == 90 else (width, height)

    @property
    def decoder(self) -> list[str]:
        """ffmpeg's own VP8 and VP9 decoders skip the transparency."""
        library = {"vp8": "libvpx", "vp9": "libvpx-vp9"}.get(self.codec)
        return [f"-c:{self.facts['index']}", library] if library and self.has_side_alpha else []


def lower_keys(tags: dict[str, str]) -> dict[str, str]:
    return {key.lower(): value for key, value in tags.items()}
