"""The choices that a store is made with, and keeps."""

import os
from dataclasses import asdict, dataclass, fields, replace
from numbers import Integral
from typing import Any

from sqlalchemy import Text, func, insert, literal_column, select

from ..counting.windows import MAX_ORDER
from ..errors import DamagedStoreError, OptionError
from ..text.rules import RULES, ruleless
from ..text.subwords import Subwords
from ..text.tokenizers import Tokenizer
from .schema import store_info, subword_model
from .sqlite.connection import Connection

# The options whose columns have other names.
_COLUMNS = {"order": "max_order", "drop": "dropped", "sentences": "sentence_rule"}


def checked_order(order: Any, highest: int, limit: str) -> int:
    if isinstance(order, bool) or not isinstance(order, Integral) or not 1 <= int(order) <= highest:
        raise OptionError(
            f"Cannot use order {order!r}: {limit} up to order {highest}. "
            f"Use a whole number from 1 to {highest}."
        )
    return int(order)


@dataclass(frozen=True)
class Settings:
    order: int = 3
    tokenizer: str = "words"
    lowercase: bool = False
    keep_text: bool = True
    pattern: str | None = None
    language: str | None = None
    map_digits: bool = False
    drop: tuple[str, ...] = ()
    fixed_vocabulary: bool = False
    sentences: str = ""
    rules: tuple[str, ...] = RULES
    subwords: Subwords | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "order", checked_order(self.order, MAX_ORDER, "a store can count"))
        for option in ("keep_text", "fixed_vocabulary"):
            object.__setattr__(self, option, bool(getattr(self, option)))
        tokenizer = self.make_tokenizer()
        for option in vars(tokenizer).keys() - {"name"}:
            object.__setattr__(self, option, getattr(tokenizer, option))

    def make_tokenizer(self) -> Tokenizer:
        return Tokenizer(
            self.tokenizer,
            self.lowercase,
            self.pattern,
            self.language,
            self.map_digits,
            self.drop,
            self.sentences,
            self.rules,
            self.subwords,
        )

    def require(self, options: dict[str, Any], store_name: str) -> None:
        for option, wanted in options.items():
            if option in (
                "language",
                "drop",
                "sentences",
                "rules",
            ):  # These have several spellings.
                wanted = getattr(replace(self, **{option: wanted}), option)
            if wanted != (actual := getattr(self, option)):
                raise OptionError(
                    f"The store {store_name} was made with {option} {actual}, but {option} "
                    f"{wanted} was asked for. Leave the option out, or make a new store."
                )


def read_settings(connection: Connection) -> Settings:
    """Those of a store in any format. One that records no rules was made with none."""
    everything = select(literal_column("*", Text)).select_from(store_info)
    row = connection.execute(everything).mappings().first()
    if row is None:
        raise DamagedStoreError(f"{connection.name} has lost its store_info row. Restore a copy.")
    found: dict[str, Any] = {
        field.name: row.get(_COLUMNS.get(field.name, field.name)) for field in fields(Settings)
    }
    if row["tokenizer"] == "subwords":
        found["subwords"] = connection.execute(select(subword_model)).scalar()
    return Settings(**{**found, **(ruleless(row["tokenizer"]) if found["rules"] is None else {})})


def tokenizer_options(tokenizer: Tokenizer) -> dict[str, Any]:
    """The settings that make this tokenizer."""
    options = dict(vars(tokenizer))
    return {"tokenizer": options.pop("name"), **options}


def settings_row(connection: Connection, settings: Settings) -> dict[str, Any]:
    """The values for `store_info`. A subword model has a table of its own, and is put there."""
    row = {_COLUMNS.get(name, name): value for name, value in asdict(settings).items()}
    row.update(dropped=",".join(settings.drop), rules=",".join(settings.rules))
    if subwords := row.pop("subwords"):
        connection.execute(insert(subword_model).values(model=subwords[:]))
    return row


def write_settings(connection: Connection, settings: Settings) -> None:
    row = settings_row(connection, settings)
    # The vocabulary starts with </s> and <unk>.
    connection.execute(
        insert(store_info).values(
            **row, revision=0, vocabulary_size=2, identity=os.urandom(16).hex(), stamp=func.random()
        )
    )
