"""A SentencePiece or Hugging Face tokenizer, in the form in which a store or a file carries it."""

import base64
import hashlib
import json
import os
from collections.abc import Callable
from functools import cached_property, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import OptionError, install_advice
from .marks import BREAK, END, START

MAX_BYTES = 1 << 26

# A tokenizer.json does not say what its special tokens are for, so they are known by name. Padding
# is no token at all.
_SPECIAL = {
    **dict.fromkeys(["[CLS]", "<bos>", "<|begin_of_text|>"], START),
    **dict.fromkeys(["[SEP]", "<eos>", "<|end_of_text|>", "<|endoftext|>"], END),
    **dict.fromkeys(["[PAD]", "<pad>"], BREAK),
}


class Engine(NamedTuple):
    """`pieces` has each id's token, which is empty if the id stands for none."""

    pieces: list[str]
    split: Callable[[str], list[str]]
    join: Callable[[list[str]], str]


class Subwords(str):
    """A tokenizer.json as it stands, or a SentencePiece model in Base64.

    It is a string, so that it goes into SQL and JSON like any other option.
    """

    @cached_property
    def engine(self) -> Engine:
        return _engine(self)

    def __repr__(self) -> str:
        kind = "Hugging Face" if self.startswith("{") else "SentencePiece"
        return f"<{kind} {hashlib.sha256(self.encode()).hexdigest()[:8]}>"

    def __format__(self, _: str) -> str:
        return repr(self)

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Subwords, (self[:],)


def carried(source: Any) -> Subwords:
    """From a file, a folder with a tokenizer in it, or either library's own tokenizer."""
    if isinstance(source, Subwords):
        return source
    source = getattr(source, "backend_tokenizer", source)  # That of `transformers`.
    if hasattr(source, "serialized_model_proto"):
        data = source.serialized_model_proto()
    elif hasattr(source, "to_str"):
        data = source.to_str().encode()
    elif isinstance(source, str | os.PathLike):
        data = _read(Path(source))
    else:
        raise _unusable(type(source).__name__, "it is neither a path nor a tokenizer")
    try:
        if data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
            # A tokenizer that was saved for training may cut each text short, or pad it.
            settings = {**json.loads(data), "truncation": None, "padding": None}
            found = Subwords(json.dumps(settings, separators=(",", ":")))
        else:
            found = Subwords(base64.b64encode(data).decode())
        found.engine.split("a")
    except OptionError:
        raise
    except Exception as error:  # Hugging Face's library raises no narrower kind.
        raise _unusable(source, "it holds no tokenizer") from error
    return found


def _read(path: Path) -> bytes:
    inside = (path / name for name in ("tokenizer.json", "tokenizer.model", "spiece.model"))
    try:
        with next(filter(Path.is_file, inside), path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise _unusable(path, getattr(error, "strerror", None) or error) from error
    if len(data) > MAX_BYTES:
        raise _unusable(path, f"it has more than {MAX_BYTES:,} bytes")
    return data


def _unusable(source: object, reason: object) -> OptionError:
    return OptionError(
        f"Cannot take subwords from {source}: {reason}. Give a SentencePiece .model file or a "
        "Hugging Face tokenizer.json."
    )


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise OptionError(
            f"These subwords need the {name} package. {install_advice('subwords')}"
        ) from None


@lru_cache(4)
def _engine(model: str) -> Engine:
    return _hugging_face(model) if model.startswith("{") else _sentencepiece(model)


def _sentencepiece(model: str) -> Engine:
    own = _library("sentencepiece").SentencePieceProcessor(model_proto=base64.b64decode(model))
    marks = {own.bos_id(): START, own.eos_id(): END, own.pad_id(): BREAK}
    pieces = [marks.get(at, own.id_to_piece(at)) for at in range(own.get_piece_size())]
    return Engine(pieces, own.encode_as_pieces, own.decode_pieces)


def _hugging_face(model: str) -> Engine:
    own = _library("tokenizers").Tokenizer.from_str(model)
    own = own.compile() if hasattr(own, "compile") else own  # From version 1.
    ids = own.get_vocab()
    pieces = [BREAK] * (max(ids.values()) + 1)
    for piece, at in ids.items():
        pieces[at] = _SPECIAL.get(piece, piece)

    def split(text: str) -> list[str]:
        found = own.encode(text, add_special_tokens=False).ids
        return list(filter(None, map(pieces.__getitem__, found)))

    return Engine(pieces, split, lambda tokens: own.decode([ids[t] for t in tokens if t in ids]))
