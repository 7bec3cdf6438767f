"""How much one conversion may take."""

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from recast.messages.models import Input


class Limits(Input):
    """Past one of these a file fails with `limit_exceeded`, or with `timeout` for the time budget."""

    # Spelt like the other stack settings, also when dumped.
    model_config = ConfigDict(alias_generator=to_camel, serialize_by_alias=True)

    source_megabytes: int = Field(10_000, gt=0, description="Size of the source file.")
    unpacked_megabytes: int = Field(
        4_000,
        gt=0,
        description="Size of a zipped format such as docx, or of a request's containers, unpacked.",
    )
    unpacked_files: int = Field(100_000, gt=0, description="Files in a zip or a zipped format.")
    contained_files: int = Field(1_000, gt=0, description="Files that a request's containers hold together.")
    container_depth: int = Field(8, gt=0, description="Containers inside one another.")
    output_megabytes: int = Field(20_000, gt=0, description="Size of any one file that an engine writes.")
    memory_megabytes: int = Field(8_000, gt=0, description="Memory of an engine and its child processes.")
    megapixels: int = Field(250, gt=0, description="Pixels of an image, a page image or a whole animation.")
    pages: int = Field(10_000, gt=0, description="Pages that one output turns into images or text.")
    cells: int = Field(500_000_000, gt=0, description="Cells of a table, over all its sheets.")
    media_hours: float = Field(48, gt=0, description="Length of audio or video.")
    base_seconds: float = Field(60, gt=0, description="Time budget of a tiny file; it grows with the input.")
