"""After any history of changes, a store equals one built fresh from the text that a user means."""

import copy
import gzip
import itertools
import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import reference
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from support import all_counts, memory_store

from ngramstore import KneserNey, Store

words = st.lists(st.sampled_from(["a", "b", "c", "é"]), min_size=2, max_size=4)
# Text may stop inside a word or a line, so that what is appended next finishes it.
endings = st.sampled_from(["\n", "\n", "", " ", "\n\n"])
stems = st.sampled_from(["one.txt", "two.txt", "deep/three.txt", "four.md"])
text_names = st.sampled_from(["notes", "mail"])
has_files = precondition(lambda self: self.meant.files)
LOG = "log/app.log"


@dataclass
class Meant:
    """The texts that should be counted. `earlier` has those of files that are no longer there."""

    files: dict = field(default_factory=dict)
    log: list = field(default_factory=list)
    earlier: list = field(default_factory=list)
    named: dict = field(default_factory=dict)
    unnamed: list = field(default_factory=list)
    diary: list = field(default_factory=list)
    has_merged: bool = False
    forgotten: set = field(default_factory=set)

    def sentences(self):
        texts = [*self.files.values(), *self.log, *self.earlier, *self.named.values()]
        texts += [*self.unnamed, *self.diary, "far away" * self.has_merged]
        lines = filter(None, (line.split() for text in texts for line in text.split("\n")))
        return [["<unk>" if word in self.forgotten else word for word in line] for line in lines]


class LivingStore(RuleBasedStateMachine):
    @initialize(order=st.integers(1, 4), extra=st.integers(0, 1))
    def create(self, order, extra):
        self.scratch = tempfile.TemporaryDirectory()
        self.path, self.folder = (Path(self.scratch.name, name) for name in ("s.db", "texts"))
        for inner in ("deep", "log"):
            (self.folder / inner).mkdir(parents=True)
        self.store = Store.create(self.path, order, tokenizer="whitespace")
        self.other, self.diary = memory_store(["far away"], order + extra), []
        self.meant, self.backups, self.numbers = Meant(), [], itertools.count()

    def teardown(self):
        if hasattr(self, "store"):
            self.store.close()
            self.scratch.cleanup()

    def text(self, data, lines=None):
        """Each line has words of its own, as real lines do, so that no two texts are alike."""
        size = lines or data.draw(st.integers(1, 4))
        made = (
            [*data.draw(words), *(f"w{next(self.numbers)}" for _ in range(5))] for _ in range(size)
        )
        return "\n".join(map(" ".join, made)) + data.draw(endings)

    def save(self, name, text):
        content = text.encode()
        (self.folder / name).write_bytes(
            gzip.compress(content) if name.endswith(".gz") else content
        )

    def ingest(self, **options):
        return self.store.ingest_files(self.folder, **options)

    def existing(self, data):
        return data.draw(st.sampled_from(sorted(self.meant.files)))

    def is_free(self, stem):
        return not {stem, f"{stem}.gz"} & self.meant.files.keys()

    @rule(data=st.data(), name=stems, reused=st.sampled_from(["replace", "keep"]))
    def write(self, data, name, reused):
        old, new = self.meant.files.get(name), self.text(data)
        self.save(name, new)
        if old:
            self.store.ingest_files(self.folder / name, reused=reused)
            self.meant.earlier += [old] * (reused == "keep")
        self.meant.files[name] = new
        self.ingest()

    @has_files
    @rule(
        data=st.data(),
        stem=st.none() | stems,
        compresses=st.booleans(),
        grows=st.booleans(),
        edits=st.booleans(),
    )
    def change(self, data, stem, compresses, grows, edits):
        """Any of a move, compression, an append and an edit, between two ingests."""
        old = self.existing(data)
        text = self.meant.files.pop(old)
        new = (
            stem if stem and self.is_free(stem) else old.removesuffix(".gz")
        ) + ".gz" * compresses
        if new in self.meant.files:
            new = old
        if edits:
            text = f"edited{next(self.numbers)} {text.partition(' ')[2]}"
        elif grows and text.split()[-1] in self.meant.forgotten:
            text += " "  # Or the forgotten word would run on into another.
        if grows:
            text += "\n" * edits + self.text(data)
        (self.folder / old).rename(self.folder / new)
        self.save(new, text)
        self.meant.files[new] = text
        assert not self.ingest().added

    @rule(data=st.data(), copies=st.booleans(), rotates=st.booleans())
    def write_log(self, data, copies, rotates):
        """It grows, and may be rotated: renamed or copied, then compressed, then deleted."""
        log, names = self.meant.log, [LOG, f"{LOG}.1", f"{LOG}.2.gz"]
        log[:1] = ["".join(log[:1]) + self.text(data).rstrip() + "\n"]
        self.save(LOG, log[0])
        if rotates:
            log.insert(0, self.text(data).rstrip() + "\n")
            self.meant.earlier += log[3:]
            del log[3:]
            if not copies:
                (self.folder / LOG).replace(self.folder / names[1])
            for name, text in zip(names, log, strict=False):
                self.save(name, text)
        self.ingest()

    @has_files
    @rule(data=st.data())
    def delete_and_sync(self, data):
        name = self.existing(data)
        (self.folder / name).unlink()
        del self.meant.files[name]
        assert f"texts/{name}" in self.store.sync(self.folder, force=True).removed
        self.meant.earlier.clear()

    @rule(data=st.data(), name=st.none() | text_names)
    def ingest_text(self, data, name):
        text = self.text(data)
        self.store.ingest(text.split("\n"), source=name)
        if name:
            self.meant.named[name] = text
        else:
            self.meant.unnamed.append(text)

    @precondition(lambda self: self.meant.named)
    @rule(data=st.data())
    def remove_text(self, data):
        name = data.draw(st.sampled_from(sorted(self.meant.named)))
        self.store.remove(name)
        del self.meant.named[name]

    @rule(data=st.data(), grows=st.booleans())
    def merge_again(self, data, grows):
        self.diary = self.diary + [self.text(data, 1).strip()] * grows
        self.other.ingest(self.diary, source="diary")
        self.store.merge(self.other)
        self.meant.diary, self.meant.has_merged = self.diary, True

    @rule(data=st.data())
    def forget(self, data):
        lines = self.meant.sentences()
        if own := sorted({word for line in lines for word in line[1:] if word[0] == "w"}):
            word = data.draw(st.sampled_from(own))
            assert self.store.forget(word) == 1
            self.meant.forgotten.add(word)

    @rule()
    def back_up(self):
        path = self.path.with_name(f"backup{len(self.backups)}.db")
        self.store.backup(path)
        self.backups.append((path, copy.deepcopy(self.meant)))

    @precondition(lambda self: self.backups)
    @rule(data=st.data())
    def restore(self, data):
        """The files go back too, as they would from a backup of the whole disk."""
        path, meant = data.draw(st.sampled_from(self.backups))
        Store.restore(self.path, path)
        self.meant = copy.deepcopy(meant)
        for file in [file for file in self.folder.rglob("*") if file.is_file()]:
            file.unlink()
        logs = zip([LOG, f"{LOG}.1", f"{LOG}.2.gz"], meant.log, strict=False)
        for name, text in [*meant.files.items(), *logs]:
            self.save(name, text)
        assert self.ingest().tokens == 0

    @invariant()
    def equals_a_fresh_store(self):
        corpus = self.meant.sentences()
        assert all_counts(self.store) == reference.count_ngrams(corpus, self.store.order)
        assert self.store.info().words == len(
            {word for line in corpus for word in line} - {"<unk>"}
        )
        if corpus:
            expected = reference.KneserNey(corpus, self.store.order).prob("b", ["a"])
            assert KneserNey(self.store).prob("b", "a") == pytest.approx(expected)
        self.store.check()


TestLivingStore = pytest.mark.slow(LivingStore.TestCase)
TestLivingStore.settings = settings(
    max_examples=int(os.environ.get("EXAMPLES", 20)), stateful_step_count=20
)
