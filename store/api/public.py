"""The public names."""

from ..analysis.summary import StoreInfo
from ..corpus.splitting import split, split_file
from ..database.tables.source_selection import SourceInfo
from ..errors import (
    BusyError,
    ClusterError,
    DamagedStoreError,
    DiskError,
    EmptyStoreError,
    InputError,
    NgramStoreError,
    OptionError,
    ReadOnlyError,
    StoreFileError,
)
from ..estimators.katz import GoodTuring
from ..files.decoding import read_lines
from ..models.comparison import Comparison
from ..models.evaluation import Evaluation
from ..models.explanation import Explanation
from ..models.scores import Term
from ..reports import ImportReport, IngestReport, MergeReport, RemovalReport
from ..tasks.channel import ChannelTuning, Decoded, Ranked
from ..tasks.completion import Suggestion
from ..tasks.spelling.corrector import Correction, SpellingCorrector
from ..tasks.spelling.typing_errors import TypingErrors
from .catalogue import delete_model, load_model, save_model, saved_models
from .comparing import compare
from .mixing import mix
from .model import FrozenModel, Model
from .models import (
    AbsoluteDiscounting,
    AddDelta,
    Cached,
    ContextInterpolated,
    Interpolated,
    Katz,
    KneserNey,
    MaximumLikelihood,
    Mixture,
    StupidBackoff,
    WittenBell,
)
from .store import Store

__all__ = [
    "AbsoluteDiscounting",
    "AddDelta",
    "BusyError",
    "Cached",
    "ChannelTuning",
    "ClusterError",
    "Comparison",
    "ContextInterpolated",
    "Correction",
    "DamagedStoreError",
    "Decoded",
    "DiskError",
    "EmptyStoreError",
    "Evaluation",
    "Explanation",
    "FrozenModel",
    "GoodTuring",
    "ImportReport",
    "IngestReport",
    "InputError",
    "Interpolated",
    "Katz",
    "KneserNey",
    "MaximumLikelihood",
    "MergeReport",
    "Mixture",
    "Model",
    "NgramStoreError",
    "OptionError",
    "Ranked",
    "ReadOnlyError",
    "RemovalReport",
    "SourceInfo",
    "SpellingCorrector",
    "Store",
    "StoreFileError",
    "StoreInfo",
    "StupidBackoff",
    "Suggestion",
    "Term",
    "TypingErrors",
    "WittenBell",
    "compare",
    "delete_model",
    "load_model",
    "mix",
    "read_lines",
    "save_model",
    "saved_models",
    "split",
    "split_file",
]
