"""A page on its way through the steps of ranking."""

from dataclasses import dataclass, field

from trawline.v1.pipeline_pb2 import Document


@dataclass(slots=True)
class Ranked:
    score: float
    document: Document
    # Of its best section, in the order of `trawline.page.model.sections`; None if not yet known.
    section: int | None = None
    # The URLs of the near-copies that it stands for.
    similar: list[str] = field(default_factory=list)
