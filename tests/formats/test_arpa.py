import gzip
import math
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from support import CORPORA, T, memory_store, write, zipf_corpus

import ngramstore
from ngramstore import FrozenModel, InputError, Katz, KneserNey, Mixture, OptionError, mix
from ngramstore.cli import export_commands
from ngramstore.formats.line_writing import LineWriter
from ngramstore.frozen.workspace import Workspace

A = (
    "\\data\\\nngram 1=4\nngram 2=2\n\n\\1-grams:\n"
    "-1\t<unk>\n-99\t<s>\t-0.5\n-0.6\t</s>\n-0.4\tx\t-0.2\n\n"
    "\\2-grams:\n-0.1\t<s> x\n-0.3\tx </s>\n\n\\end\\\n"
)
SAMPLES = sorted((CORPORA.parent / "arpa").glob("*.arpa"))
TRAIN, HELD_OUT = zipf_corpus(1, 3000), [" ".join(words) for words in zipf_corpus(2, 300, 330)]


def loaded(content, name="a.arpa", **options):
    return FrozenModel.from_arpa(write(name, content), **options)


def with_trigrams(number, lines):
    declared = A.replace("2=2\n", f"2=2\nngram 3={number}\n")
    return declared.replace("\\end", f"\\3-grams:\n{lines}\n\\end")


def entries(path):
    """A plain reader of tab-separated files: each n-gram's log probability and backoff."""
    rows = (line.split("\t") for line in Path(path).read_text("utf-8").split("\n"))
    return {row[1]: [float(row[0]), *map(float, row[2:])] for row in rows if len(row) > 1}


def kenlm_model(path):
    kenlm = pytest.importorskip("kenlm")
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    return kenlm.Model(str(path), config)


def assert_normalised(model):
    for context in ("", "<s>", "w0", "<s> w1", "w0 w0", "w1 w0 w2", "zebra", "w250 w3"):
        assert model.distribution(context)[1].sum() == approx(1, abs=1e-5)


@pytest.fixture(scope="module")
def zipf():
    with memory_store(TRAIN, order=4) as store:
        yield store


DIALECTS = {
    "plain": A,
    "spaces": A.replace("\t", " "),
    "CRLF": A.replace("\n", "\r\n"),
    "CR": A.replace("\n", "\r"),
    "trailing spaces": A.replace("\n", " \n"),
    "indented": A.replace("\n", "\n  "),
    "no blank lines": A.replace("\n\n", "\n"),
    "many blank lines": A.replace("\n", "\n\n\n"),
    "padded counts": A.replace("=", "=\t ").replace("ngram ", "ngram  "),
    "no last line end": A[:-1],
    "BOM": "\ufeff" + A,
    "notes": "notes: see \\data\\ below\nngram 1=many\n\n" + A + "more notes\n",
    "top backoff": A.replace("x </s>", "x </s>\t-0.7"),
    "exponent": A.replace("-0.2", "-2E-01").replace("-0.4", "-.4").replace("-1\t", "-1.\t"),
    "empty order": with_trigrams(0, ""),
    "upper-case marks": A.replace("<unk>", "<UNK>").replace("s>", "S>").replace("data", "DATA"),
    "both unknowns": A.replace("1=4", "1=5").replace("-1\t<unk>", "-1\t<unk>\n-1\t<UNK>"),
    "start of 0": A.replace("-99", "0"),
    "start of -inf": A.replace("-99", "-inf"),
    "repeated line": A.replace("2=2", "2=3").replace("-0.1\t<s> x\n", "-0.1\t<s> x\n" * 2),
    "across sentences": A.replace("2=2", "2=3").replace("<s> x\n", "<s> x\n-0.01 </s> <s>\n"),
}


@pytest.mark.slow
@pytest.mark.parametrize("content", DIALECTS.values(), ids=DIALECTS)
def test_dialects_score_alike(content):
    assert loaded(content).score_many(["x", "x x", "q"]) == approx([-0.4, -1.0, -2.1])


def test_compression_and_encodings():
    assert loaded(gzip.compress(A.encode()), "a.arpa.gz").score("x x") == approx(-1.0)
    for encoding in ("latin-1", "utf-16"):
        content = A.replace("x", "é").encode(encoding)
        assert loaded(content, encoding=encoding).score("é é") == approx(-1.0)
        with pytest.raises(InputError, match="encoding"):
            loaded(content)


@pytest.mark.parametrize(
    ("content", "text", "score"),
    [
        (A.replace("\t-0.2", ""), "x x", -0.8),
        (A.replace("-0.2", "0.2"), "x x", -0.6),
        (A.replace("-0.1", "1e-7"), "x", -0.3),
        (with_trigrams(1, "-0.05\tx x </s>\n"), "x x", -0.75),
        (
            "\\data\\\nngram 1=4\n\\1-grams:\n-1 <unk>\n-99 <s>\n-0.6 </s>\n-0.4 x\n\\end\\",
            "x",
            -1.0,
        ),
        (A.replace("x", "\\x\u00a0y"), ["\\x\u00a0y"], -0.4),
    ],
)
def test_what_a_file_leaves_out_or_rounds(content, text, score):
    assert loaded(content).score(text) == approx(score)


def test_prefixes_missing_two_orders_deep_change_no_score():
    content = with_trigrams(0, "\n\\4-grams:\n-0.05 x x x </s>").replace("3=0", "3=0\nngram 4=1")
    assert loaded(content).score_many(["x x x", "x x"]) == approx([-1.35, -1.0])


@pytest.mark.parametrize("end_first", [False, True])
def test_of_two_lines_for_the_sentence_end_the_first_counts_as_in_kenlm(end_first):
    start, copy, end = "0\t<s>\t-0.5\n", "0\t</s>\t-0.5\n", "-0.6\t</s>\n"
    marks = end + start + copy if end_first else start + copy + end
    model = loaded(A.replace("1=4", "1=5").replace("-99\t<s>\t-0.5\n" + end, marks))
    texts = ["", "x", "x q", "q x x"]
    assert model.score("") == approx(-1.1 if end_first else -0.5)
    assert model.score_many(texts) == approx(list(map(kenlm_model("a.arpa").score, texts)))


def test_a_missing_unknown_word_is_warned_of():
    with pytest.warns(UserWarning, match="<unk>"):
        model = loaded(A.replace("-1\t<unk>\n", "").replace("1=4", "1=3"))
    assert model.score("q") == approx(-101.1)


NO_END = A.replace("-0.6\t</s>\n", "").replace("-0.3\tx </s>\n", "")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (A.replace("-0.2", "-0,2"), r"a\.arpa, line 9: '-0,2'"),
        (A.replace("-0.2", "nan").replace("\n", "\r\n"), "line 9: 'nan'"),
        (A.replace("-0.2", "1e999"), "line 9: '1e999'"),
        (A.replace("2=2", "2=3"), "order 2 declares 3 n-grams and has 2"),
        ("".join(A.splitlines(keepends=True)[:12]), "truncated"),
        (A[:-3], "truncated"),
        (A[: A.index(" </s>")], "truncated"),
        (A.replace("-0.1", "0.1"), "line 12: '0.1' is a positive log probability"),
        (NO_END.replace("1=4", "1=3").replace("2=2", "2=1"), "no </s>"),
        (A.replace("x </s>", "y </s>"), "line 13: the word 'y' is not among"),
        (A.replace("x </s>", "x x x </s>"), "line 13"),
        (A.replace("2=2", "2=3").replace("<s> x\n", "<s> x\n-0.2 <s> x\n"), "'<s> x' twice"),
        (A.replace("1=4", "1=5").replace("-0.6", "-0.9 x\n-0.6"), "'x' twice"),
        (A.replace("ngram 2", "ngram 3"), "line 3"),
        (b"\x80\x01\x00\xfe", "not an ARPA text file"),
        (b"", "not an ARPA text file"),
        (b"mmap lm http://kheafield.com/code format version 5\n\0", "KenLM's binary"),
    ],
)
def test_a_bad_file_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        loaded(content)


@pytest.mark.parametrize("cut", [3, 30])
def test_a_cut_archive_is_refused(cut):
    with pytest.raises(InputError, match="truncated"):
        loaded(gzip.compress(A.encode())[:-cut], "a.arpa.gz")


@pytest.mark.slow
def test_a_fault_deep_in_a_large_file_has_its_line():
    lines = [f"-5\tword{n}" for n in range(300_000)]
    lines[280_000] = "-5,5\tword"
    with pytest.raises(InputError, match="line 280004: '-5,5'"):
        loaded("\r\n".join(["\\data\\", "ngram 1=300000", "\\1-grams:", *lines, "\\end\\"]))


def test_export_has_the_layout_that_decoders_need(store_t):
    assert KneserNey(store_t).to_arpa("t.arpa") == [6, 5]
    text = Path("t.arpa").read_text()
    assert text.startswith("\\data\\\nngram 1=6\nngram 2=5\n\n\\1-grams:\n0\t<s>\t-0.30103\n")
    assert text.endswith("\n\n\\end\\\n")
    assert all(len(figures) == 3 - len(key.split()) for key, figures in entries("t.arpa").items())
    model = FrozenModel.from_arpa("t.arpa")
    assert model.evaluate(["a b"]).perplexity == approx(1.9422, abs=1e-4)
    found = model.evaluate(["a z"])
    assert (found.perplexity, found.perplexity_known) == approx((4.8075, 2.3570), abs=1e-4)


def test_odd_words_survive_export_and_import():
    words = ["#x", "%", "_", "it's", "007", "7", "nan", "\\end\\", "-1", "a\u00a0b", "é" * 40]
    model = KneserNey(memory_store([words, ["a", "<unk>"], ["a", "<UNK>"]]))
    model.to_arpa("x.arpa.xz")
    imported = FrozenModel.from_arpa("x.arpa.xz")
    assert imported.distribution("a")[0] == model.distribution("a")[0]
    assert imported.score(words) == approx(model.score(words))


@pytest.mark.slow
def test_spaces_in_words_are_spelled_or_refused():
    model = KneserNey(memory_store(["a b", "b a b"], tokenizer="chars"))
    model.to_arpa("c.arpa")
    assert "a <space>" in entries("c.arpa")
    assert FrozenModel.from_arpa("c.arpa", "chars").score("b a") == approx(model.score("b a"))
    with pytest.raises(OptionError, match="'new york'"):
        KneserNey(memory_store([["new york"]])).to_arpa("c.arpa")
    assert "a <space>" in entries("c.arpa")


def test_a_context_that_every_word_follows_exports_finite_figures():
    Katz(memory_store(["a a", "a <unk>"])).to_arpa("k.arpa")
    assert all(math.isfinite(x) for figures in entries("k.arpa").values() for x in figures)
    assert FrozenModel.from_arpa("k.arpa").distribution("a")[1].sum() == approx(1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "order", "pruning"),
    [
        ("kneser-ney", 4, {}),
        ("kneser-ney", 1, {}),
        ("katz", 4, {}),
        ("witten-bell", 3, {"min_counts": [1, 2, 3]}),
        ("kneser-ney", 4, {"entropy": 1e-5}),
        ("interpolated", 4, {"max_ngrams": 2000}),
    ],
)
def test_kenlm_gives_our_scores_on_our_exports(zipf, name, order, pruning):
    model = ngramstore.load_model(zipf, name, order=order)
    model.to_arpa("z.arpa", **pruning)
    expected = (model.freeze(**pruning) if pruning else model).score_many(HELD_OUT)
    assert list(map(kenlm_model("z.arpa").score, HELD_OUT)) == approx(expected, abs=1e-4)
    assert FrozenModel.from_arpa("z.arpa").score_many(HELD_OUT) == approx(expected, abs=1e-5)


@pytest.mark.filterwarnings("ignore:.*has no <unk>")
@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_we_give_kenlms_scores_on_other_toolkits_files(path):
    """KenLM takes only tabs and no notes, so it is given a tidied copy."""
    lines, n = path.read_text().split("\n"), 0
    tidy, texts = [], []
    for line in lines[lines.index("\\data\\") :]:
        fields = line.split()
        n = int(line[1]) if line.endswith("-grams:") else n
        if n and len(fields) > 1:
            line = "\t".join([fields[0], " ".join(fields[1 : n + 1]), *fields[n + 1 :]])
            texts.append(" ".join(word for word in fields[1 : n + 1] if word[-2:] != "s>"))
        tidy.append(line.replace("\\end", "\\2-grams:\n\n\\end") if n == 1 else line)
    if n == 1:
        tidy.insert(2, "ngram 2=0")
    texts += [f"{one} {other} stranger" for one, other in zip(texts, texts[::-1], strict=True)]
    expected = list(map(kenlm_model(write("tidy.arpa", "\n".join(tidy))).score, texts))
    assert FrozenModel.from_arpa(path).score_many(texts) == approx(expected, abs=1e-4)


@pytest.mark.slow
def test_kneser_ney_equals_lmplz_entry_by_entry(corpus_store):
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    built = cache / "ngramstore-bench" / "kenlm-0.3.0" / "build" / "bin"
    lmplz = shutil.which("lmplz") or shutil.which("lmplz", path=built)
    if not lmplz:
        pytest.skip("lmplz is absent; scripts/bench/run builds it")
    KneserNey(corpus_store("brown"), order=3).to_arpa("ours.arpa")
    text = gzip.decompress((CORPORA / "brown.train.txt.gz").read_bytes())
    command = [lmplz, "-o", "3", "-S", "200M", "-T", ".", "--arpa", "theirs.arpa"]
    subprocess.run(command, input=text, check=True, capture_output=True)
    ours, theirs = entries("ours.arpa"), entries("theirs.arpa")
    assert ours.keys() == theirs.keys()
    pairs = (pair for key in ours for pair in zip(ours[key], theirs[key], strict=True))
    assert max(abs(one - other) for one, other in pairs) < 1e-4


@pytest.mark.slow
def test_count_thresholds_drop_rare_ngrams_and_renormalise(zipf):
    model = KneserNey(zipf)
    model.to_arpa("whole.arpa")
    model.to_arpa("pruned.arpa", min_counts=[1, 2, 2, 3])
    whole, pruned = entries("whole.arpa"), entries("pruned.arpa")
    often = {
        " ".join(ngram)
        for n, least in enumerate([1, 2, 2, 3], 1)
        for ngram, count in zipf.ngrams(n)
        if count >= least
    }
    assert pruned.keys() == often | {"<unk>"}
    assert all(figures[0] == whole[key][0] for key, figures in pruned.items())
    assert_normalised(FrozenModel.from_arpa("pruned.arpa"))
    with pytest.raises(OptionError, match="no counts"):
        model.freeze().freeze(min_counts=2)


@pytest.mark.slow
def test_entropy_pruning_drops_what_the_definition_says():
    model = KneserNey(memory_store(zipf_corpus(3, 300, words=20)))
    words, unigrams = model.distribution()
    expected = set()
    for (first, second), _ in model.store.ngrams(2):
        before = dict(zip(words, model.distribution([first])[1], strict=True))
        listed = {w for w in words if w != second and model.store.count([first, w])}
        weight = (1 - sum(before[w] for w in listed)) / (1 - sum(map(model.prob, listed)))
        after = {
            w: before[w] if w in listed else weight * p
            for w, p in zip(words, unigrams, strict=True)
        }
        entropy = sum(before[w] * math.log(before[w] / after[w]) for w in words)
        if math.expm1(model.prob(first.replace("<s>", "</s>")) * entropy) >= 1e-4:
            expected.add(f"{first} {second}")
    sizes = model.to_arpa("p.arpa", entropy=1e-4)
    assert {key for key in entries("p.arpa") if " " in key} == expected
    assert 20 < sizes[1] < model.freeze().ngrams[1] - 20


@pytest.mark.slow
def test_pruning_to_a_size_comes_close_to_it(zipf):
    model = KneserNey(zipf)
    assert 4900 < sum(model.to_arpa("n.arpa", max_ngrams=5000)) <= 5000
    model.to_arpa("b.arpa", max_bytes=100_000)
    assert 70_000 < Path("b.arpa").stat().st_size <= 100_000
    for path in ("n.arpa", "b.arpa"):
        listed = {tuple(key.split()) for key in entries(path)}
        assert all({key[1:], key[:-1]} <= listed for key in listed if len(key) > 1)
        assert_normalised(FrozenModel.from_arpa(path))
    assert model.freeze(max_ngrams=10**9).ngrams == model.freeze().ngrams
    assert model.freeze(max_ngrams=303).ngrams == [303, 0, 0, 0]
    for bad in ({"max_ngrams": 10}, {"max_bytes": 10}, {"entropy": -1}, {"min_counts": [1, 2]}):
        with pytest.raises(OptionError):
            model.freeze(**bad)


def test_an_arpa_model_takes_the_tokenizer_of_the_store_that_it_is_mixed_with():
    pretrained = loaded(A)
    live = KneserNey(memory_store(["x, y"], tokenizer="words", lowercase=True))
    mixture = Mixture([pretrained, live])
    assert mixture.prob("y", "X,") == mixture.prob(["y"], ["x", ","])
    assert mixture.prob("x", "X") == approx((10**-0.6 + live.prob("x", "x")) / 2)
    assert pretrained.score("X") == approx(-2.1)
    assert mix([pretrained, live]).score("X, Y") == approx(mix([pretrained, live]).score("x , y"))
    with pytest.raises(OptionError, match="different tokenizers"):
        Mixture([loaded(A, tokenizer="whitespace"), live])


@pytest.mark.slow
def test_a_merged_model_lists_the_mixtures_probabilities(zipf):
    other = KneserNey(
        memory_store([[f"{w}x" if len(w) > 3 else w for w in s] for s in TRAIN[:500]])
    )
    parts = [Katz(zipf, order=3), other, KneserNey(memory_store([]))]
    merged, live = mix(parts, [0.3, 0.3, 0.4]), Mixture(parts[:2])
    merged.to_arpa("m.arpa")
    for key, (logprob, *_) in list(entries("m.arpa").items())[1::37]:
        *context, word = key.split()
        assert logprob == approx(live.logprob([word], context), abs=1e-5)
    assert_normalised(merged)


@pytest.mark.slow
def test_a_merged_model_is_within_two_percent_of_the_live_mixture(corpus_store):
    dev, test = (
        list(ngramstore.read_lines(CORPORA / f"mixed.{part}.txt.gz")) for part in ("dev", "test")
    )
    general, domain = (
        KneserNey(corpus_store("brown"), order=3),
        KneserNey(memory_store(dev[::2], 3)),
    )
    live = Mixture([general, domain]).tune(dev[1::10])
    merged = mix([general, domain], dev=dev[1::10])
    assert merged.evaluate(test[::5]).perplexity == approx(
        live.evaluate(test[::5]).perplexity, 0.02
    )


@pytest.mark.slow
def test_the_mix_command(store_t, cli):
    write("a.arpa", A)
    assert "0.2500  0.7500" in cli("mix", "m.arpa", "a.arpa", "s.db", "--weights", "0.25,0.75")
    assert entries("m.arpa")["a b"][0] == approx(math.log10(0.25 * 0.1 / 4 + 0.75 * 0.35))
    cli("mix", "m.frozen", "a.arpa", "s.db", "--dev", write("dev.txt", "\n".join(T)))
    tuned = Mixture([FrozenModel.from_arpa("a.arpa"), KneserNey(store_t)]).tune(T)
    assert FrozenModel.load("m.frozen").score("a b") == approx(tuned.score("a b"))
    assert "also an input" in cli("mix", "a.arpa", "a.arpa", "s.db", status=1)
    assert "1.2, -0.2" in cli("mix", "x", "a.arpa", "s.db", "--weights", "1.2,-0.2", status=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "freeze t.arpa out.frozen --entropy 1e-9",
        "export t.arpa out.arpa --max-ngrams 9",
        "mix out.arpa t.arpa s.db --min-counts 1 --max-bytes 1M",
        "mix out.frozen t.arpa s.db --entropy 1e-9",
    ],
)
def test_the_memory_option_reaches_every_table(store_t, monkeypatch, command):
    KneserNey(store_t).to_arpa("t.arpa")
    budgets, zeros = set(), Workspace.zeros

    def recording(space, *arguments, **options):
        budgets.add(space.budget.total)
        return zeros(space, *arguments, **options)

    monkeypatch.setattr(Workspace, "zeros", recording)
    name, *arguments = command.split()
    getattr(export_commands, name)([*arguments, "--memory", "20M"], standalone_mode=False)
    assert budgets == {20 << 20}


def test_figures_are_written_with_eight_digits_at_most():
    written = {
        0.0: "0",
        -4e-8: "0",
        -1e-7: "-0.0000001",
        -0.5: "-0.5",
        -1.23456789: "-1.2345679",
        -9.99999999: "-10",
        -100.0: "-100",
        -12.3456789: "-12.345679",
        2.05: "2.05",
        -9999999.99: "-10000000",
        -np.inf: "-99",
    }
    writer = LineWriter(np.frombuffer(b"seventeen_letters", np.uint8), np.array([0, 17]))
    figures = np.array([[-1.0] * len(written), list(written)])
    lines = writer.lines(np.zeros((1, len(written)), np.int32), figures).tobytes().decode()
    assert lines == "".join(f"-1\tseventeen_letters\t{text}\n" for text in written.values())
