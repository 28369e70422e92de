"""Refusing files that are in another encoding, and many files with one error."""

from typing import NamedTuple

from ..errors import InputError


class Undecodable(NamedTuple):
    """Where a file first fails to be text in its `encoding`."""

    name: str
    line: int
    encoding: str

    def __str__(self) -> str:
        return f"{self.name}, line {self.line}: is not {self.encoding} text"

    @property
    def likely_encoding(self) -> str:
        """One to suggest. Only the user can tell whether it is right."""
        return "cp1252" if self.encoding == "utf-8" else "latin-1"


class NulError(InputError):
    """No encoding is pressed on the user: UTF-16 would read a log with a stray NUL as Chinese."""


class UndecodableError(InputError):
    """`files` share a remedy. `others` says what is wrong with any other files of the call."""

    def __init__(self, files: list[Undecodable], others: str = "") -> None:
        super().__init__(files, others)
        self.files, self.others = files, others

    def __str__(self) -> str:
        if len(self.files) == 1 and not self.others:
            return (
                f"{self.causes} If this is a text file, name its encoding with --encoding "
                "(encoding= in Python), such as latin-1, cp1252, utf-16 or utf-16-le."
            )
        return (
            f"{self.causes} Ingest those that are text by themselves, with --encoding "
            "(encoding= in Python), which is remembered. Leave the rest out with --exclude."
        )

    @property
    def causes(self) -> str:
        """The message without the remedy."""
        return f"{self.others}{'; '.join(map(str, self.files))}."


def nul_error(name: str, line: int) -> NulError:
    return NulError(
        f"{name}, line {line}: holds a NUL character. If the file is UTF-16, name that with "
        "--encoding utf-16-le (encoding= in Python). If not, delete its NULs, as "
        "`tr -d '\\000'` does."
    )


def all_at_once(errors: list[InputError]) -> InputError:
    """One error that names every file, so that the user need not try again for each."""
    # Each member of a damaged archive fails in the same words.
    errors = list({str(error): error for error in errors}.values())
    if len(errors) == 1:
        return errors[0]
    files = [file for one in errors if isinstance(one, UndecodableError) for file in one.files]
    others = "".join(f"{one} " for one in errors if not isinstance(one, UndecodableError))
    start = f"{len(errors):,} files cannot be ingested. {others}"
    whole = UndecodableError(files, start) if files else InputError(start.rstrip())
    whole.file_errors = tuple(errors)
    return whole
