"""Stores that were made with no rules, alone and beside new ones."""

import json
import struct
import zlib
from pathlib import Path

import pytest
from released import unpack
from support import all_counts, write

from ngramstore import FrozenModel, KneserNey, Mixture, OptionError, Store, compare, mix

TEXT = "I don’t row l'eau. We 坐船 ﬁrst #a C++ _b_ \u202bבחו\"ל capa-\nbilities. It ends."
# What version 0.3.0 makes of it.
OLD = "I don’t row l'eau . We 坐船 ﬁrst # a C + + _ b _ \u202b בחו \" ל capa - bilities . It ends ."
OLD_TOKENS = OLD.split()
LINES = ["I don’t see l'école", "\u202b", "I don't see ﬁrst 坐船", "\u2068 l’eau"]


def filled(path, lines=LINES, source="s", **options):
    store = Store.create(path, **options)
    store.ingest(lines, source=source)
    return store


@pytest.mark.parametrize("readonly", [True, False])
def test_a_released_store_reads_text_as_it_did(readonly):
    with Store.open(unpack("0003", "s.db"), readonly=readonly) as store:
        info = store.info()
        assert (info.rules, info.sentence_rule, info.keep_text is True) == ((), "lines", True)
        assert store.tokenize(TEXT) == OLD_TOKENS
        assert KneserNey(store).evaluate([TEXT]).sentences == 2
        if not readonly:
            for report in (store.ingest([TEXT]), store.ingest_files(write("t.txt", TEXT))):
                assert (report.sentences, report.tokens) == (2, len(OLD_TOKENS))
            assert (store.count("don’t"), store.count("don't")) == (2, 0)


def test_a_frozen_file_that_names_no_rules_has_none():
    KneserNey(filled(":memory:")).freeze().save("m")
    data = Path("m").read_bytes()
    (length,) = struct.unpack_from("<I", data, 24)
    fields = json.loads(data[32 : 32 + length])
    del fields["tokenizer"]["rules"], fields["tokenizer"]["sentences"]
    header = json.dumps(fields).encode().ljust(length)
    Path("old").write_bytes(
        data[:28] + struct.pack("<I", zlib.crc32(header)) + header + data[32 + length :]
    )
    model = FrozenModel.load("old")
    assert model.tokenizer.tokens(TEXT) == OLD_TOKENS
    assert model.evaluate([TEXT]).sentences == 2


@pytest.mark.slow
def test_derive_and_merge_give_what_a_new_ingest_would():
    old, fresh = filled("old.db", rules="none", sentences="lines"), filled(":memory:")
    with old.derive("derived.db", rules="all") as derived, Store.create(":memory:") as merged:
        report = merged.merge(old)
        assert (report.tokens, report.sentences) == (fresh.info().tokens, fresh.info().sentences)
        for store in (derived, merged):
            store.check()
            assert all_counts(store) == all_counts(fresh)
            assert store.count("don’t see") == 2
            store.remove("s")
            assert not all_counts(store)


def test_counts_are_spelled_anew_but_cannot_be_split():
    old = filled(":memory:", source=None, rules="none")
    with pytest.raises(OptionError, match=r"not kept.*--rules none"):
        old.derive("new.db", rules="all")
    assert not Path("new.db").exists()
    with old.derive("new.db", rules="apostrophes,ligatures") as derived:
        derived.check()
        assert all_counts(derived) == all_counts(filled(":memory:", rules="apostrophes,ligatures"))


def test_an_old_store_takes_in_a_new_one_unless_words_were_split():
    with Store.create(":memory:", rules="none") as old:
        old.merge(filled(":memory:", ["we like #sailing"]))
        assert old.count("like #sailing") == 1
        before = all_counts(old)
        with pytest.raises(OptionError, match="derive --rules all"):
            old.merge(filled(":memory:", ["l'école"], "other"))
        assert all_counts(old) == before


@pytest.mark.parametrize("old_first", [True, False])
def test_a_mixture_reads_text_as_its_first_part_does(old_first):
    old, new = KneserNey(filled(":memory:", rules="none")), KneserNey(filled(":memory:"))
    parts = [old, new] if old_first else [new, old]
    mixture, text = Mixture(parts), "I don’t see l'école"
    tokens = ["<s>", *parts[0].tokenizer.tokens(text), "</s>"]
    steps = [mixture.logprob([tokens[at]], tokens[:at]) for at in range(1, len(tokens))]
    assert mixture.score(text) == pytest.approx(sum(steps))
    spellings = set(map(mixture.tokenizer.spell, mixture.vocabulary))
    assert 0.8 < sum(mixture.prob([word], "I don’t") for word in spellings) < 1 + 1e-9
    assert mix(parts).score(text) == pytest.approx(mixture.score(text), abs=0.3)
    assert old.tokenizer != new.tokenizer
    with pytest.raises(OptionError, match="derive --rules"):
        compare(parts, [text])
