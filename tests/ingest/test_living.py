"""After any history of changes, a store equals one built fresh from the surviving text."""

import tempfile
from pathlib import Path

import pytest
import reference
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from support import all_counts, memory_store

from ngramstore import KneserNey, Store

# Text may stop inside a word or a line, so that what is appended next finishes it.
fragments = st.text("aabbcé  \n", max_size=14)
lines = st.lists(st.text("abcd ", max_size=8), max_size=3)
file_names = st.sampled_from(["one.txt", "two.txt", "deep/three.txt"])
text_names = st.sampled_from(["notes", "mail"])
has_files = precondition(lambda self: self.files)


class LivingStore(RuleBasedStateMachine):
    @initialize(order=st.integers(1, 4))
    def create(self, order):
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name, "texts")
        (self.folder / "deep").mkdir(parents=True)
        self.store = Store.create(Path(self.scratch.name, "s.db"), order, tokenizer="whitespace")
        self.files, self.named, self.unnamed = {}, {}, []
        self.merges = 0

    def teardown(self):
        if hasattr(self, "store"):
            self.store.close()
            self.scratch.cleanup()

    def save(self, name, text):
        (self.folder / name).write_bytes(text.encode())
        self.files[name] = text

    def existing(self, data):
        return data.draw(st.sampled_from(sorted(self.files)))

    @rule(name=file_names, text=fragments)
    def write_or_edit(self, name, text):
        self.save(name, text)
        self.store.ingest_files([self.folder / name])

    @has_files
    @rule(data=st.data(), tail=fragments)
    def append(self, data, tail):
        name = self.existing(data)
        self.save(name, self.files[name] + tail)
        report = self.store.ingest_files([self.folder])
        assert report.appended == ([str(self.folder / name)] if tail else [])

    @has_files
    @rule(data=st.data(), new=file_names, tail=fragments)
    def rename_and_append(self, data, new, tail):
        old = self.existing(data)
        (self.folder / old).replace(self.folder / new)
        self.save(new, self.files.pop(old) + tail)
        self.store.ingest_files([self.folder / new])
        self.equals_a_fresh_store()
        self.store.sync(self.folder)  # An empty file is not known again, so its record is left.

    @has_files
    @rule(data=st.data(), by_sync=st.booleans())
    def remove_file(self, data, by_sync):
        name = self.existing(data)
        (self.folder / name).unlink()
        del self.files[name]
        report = self.store.sync(self.folder) if by_sync else self.store.remove(self.folder / name)
        assert report.removed == [f"texts/{name}"]

    @rule(name=st.none() | text_names, text=lines)
    def ingest_text(self, name, text):
        self.store.ingest(text, source=name)
        if name:
            self.named[name] = text
        else:
            self.unnamed += text

    @precondition(lambda self: self.named)
    @rule(data=st.data())
    def remove_text(self, data):
        name = data.draw(st.sampled_from(sorted(self.named)))
        self.store.remove(name)
        del self.named[name]

    @rule(named=lines, unnamed=lines, extra=st.integers(0, 1), shares_files=st.booleans())
    def merge(self, named, unnamed, extra, shares_files):
        self.merges += 1
        with memory_store(unnamed, self.store.order + extra) as other:
            other.ingest(named, source=f"merged {self.merges}")
            if shares_files:
                other.ingest_files([self.folder])
            self.store.merge(other)
        self.named[f"merged {self.merges}"] = named
        self.unnamed += unnamed

    @invariant()
    def equals_a_fresh_store(self):
        text = [line for content in self.files.values() for line in content.split("\n")]
        text += [line for lines in self.named.values() for line in lines] + self.unnamed
        corpus = list(filter(None, map(str.split, text)))
        assert all_counts(self.store) == reference.count_ngrams(corpus, self.store.order)
        assert self.store.info().words == len({word for line in corpus for word in line})
        if corpus:
            expected = reference.KneserNey(corpus, self.store.order).prob("b", ["a"])
            assert KneserNey(self.store).prob("b", "a") == pytest.approx(expected)

    @invariant()
    def passes_its_check(self):
        self.store.check()
        expected = {*self.named, *(f"texts/{name}" for name in self.files)}
        assert {source.name for source in self.store.sources()} == expected


TestLivingStore = LivingStore.TestCase
TestLivingStore.settings = settings(max_examples=20, stateful_step_count=15)
