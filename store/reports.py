"""What the calls that change a store say they did."""

from dataclasses import dataclass, field


@dataclass
class IngestReport:
    """What an ingest or sync counted, and what became of each named source.

    Attributes:
        sentences: How many sentences were counted.
        tokens: How many tokens were counted.
        added: The sources that are new.
        appended: Those that had grown, of which only the new end was counted.
        replaced: Those whose earlier text was taken back.
        moved: Those that were already in under another name, or compressed.
        unchanged: Those that were already in.
        removed: Those that a sync found gone, and took out.
        ignored: Files that are databases, and not text.
        notes: What the user may not expect, such as records without the field.
        kept: The files whose name had another text, which stays counted.
        prose: The files whose sentences were found in running text. In the others, each line
            was a sentence.
        relabelled: Those that were already in, and now have another corpus label.
        described: Those whose text was already in, and whose metadata has changed.
        records: How many records were "new", "changed", "unchanged" and "removed", in the files
            or the batch that were read as documents.
    """

    sentences: int = 0
    tokens: int = 0
    added: list[str] = field(default_factory=list)
    appended: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    moved: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)
    relabelled: list[str] = field(default_factory=list)
    described: list[str] = field(default_factory=list)
    records: dict[str, int] = field(default_factory=dict)


@dataclass
class ImportReport:
    """What an import counted and skipped, and what became of each file.

    `rows` has the rows counted at each order, and `implied` the n-grams of all imports whose counts
    come from longer ones. Models answer if the counts are complete, or were accepted as they are.
    """

    rows: list[int]
    implied: list[int] = field(default_factory=list)
    is_complete: bool = True
    tagged: int = 0
    longer: int = 0
    crossing: int = 0
    dropped: int = 0
    added: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    moved: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)


@dataclass
class RemovalReport:
    """The sources that were removed whole, and the sizes in all, with those of single records."""

    sentences: int
    tokens: int
    removed: list[str]
    documents: int = 0


@dataclass
class MergeReport:
    """What a merge counted, and what became of each of the other stores' sources.

    `replaced` has those that came in a later version. `renamed` gives the new name of each source
    whose own was taken.
    """

    sentences: int = 0
    tokens: int = 0
    added: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)
    replaced: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
