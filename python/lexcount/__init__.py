"""Exact, fast measurement of the statistical laws of language, by word or LLM token."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

# Names load on first use, so that counting a small file never pays for SciPy or Matplotlib.
_HOMES = {
    "Comparison": "comparison.comparing",
    "compare": "comparison.comparing",
    "Contrast": "comparison.contrasts",
    "Divergence": "comparison.divergence",
    "Keywords": "comparison.keywords",
    "Phrases": "comparison.phrases",
    "Vocabulary": "comparison.usage",
    "vocabulary": "comparison.usage",
    "Overlap": "comparison.vocabulary",
    "count": "counting",
    "count_and_read": "counting",
    "count_ids": "counting",
    "count_texts": "counting",
    "load": "counting",
    "merge": "counting",
    "read": "counting",
    "read_corpus": "counting",
    "read_texts": "counting",
    "Throughput": "counting.throughput",
    "bench": "counting.throughput",
    "Corpus": "data.corpus",
    "Collocation": "data.collocations",
    "Counts": "data.counts",
    "Groups": "data.groups",
    "Text": "data.text",
    "InputError": "errors",
    "LexcountError": "errors",
    "UnsupportedError": "errors",
    "UsageError": "errors",
    "SweepReport": "generation.analysis.report",
    "report_sweeps": "generation.analysis.report",
    "Sweep": "generation.sweep.api",
    "sweep": "generation.sweep.api",
    "ModelThroughput": "generation.throughput",
    "model_throughput": "generation.throughput",
    "human_baseline": "laws.baselines",
    "Baseline": "laws.baselines.lookup",
    "Correlation": "laws.correlation",
    "correlation": "laws.correlation",
    "Descriptors": "laws.descriptors",
    "describe": "laws.descriptors",
    "Diversity": "laws.diversity",
    "diversity": "laws.diversity",
    "Entropy": "laws.entropy",
    "entropy": "laws.entropy",
    "Classes": "laws.classes",
    "LawsByGroup": "laws.groups",
    "heaps": "laws.heaps",
    "Heaps": "laws.heaps.result",
    "Information": "laws.information",
    "information": "laws.information",
    "measure_laws": "laws.measuring",
    "Menzerath": "laws.menzerath",
    "menzerath": "laws.menzerath",
    "Network": "laws.network",
    "network": "laws.network",
    "Recurrence": "laws.recurrence",
    "recurrence": "laws.recurrence",
    "Laws": "laws.suite",
    "Taylor": "laws.taylor",
    "taylor": "laws.taylor",
    "zipf": "laws.zipf",
    "zipf_tail": "laws.zipf",
    "PowerFit": "laws.zipf.fits",
    "Zipf": "laws.zipf.result",
    "write_html": "render.page",
    "write_plots": "render.plots",
    "Estimate": "result",
    "Interval": "result",
    "Result": "result",
    "Skipped": "result",
    "Tokenizer": "tokenizers",
    "load_tokenizer": "tokenizers",
}
__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    from lexcount.comparison.comparing import Comparison as Comparison
    from lexcount.comparison.comparing import compare as compare
    from lexcount.comparison.contrasts import Contrast as Contrast
    from lexcount.comparison.divergence import Divergence as Divergence
    from lexcount.comparison.keywords import Keywords as Keywords
    from lexcount.comparison.phrases import Phrases as Phrases
    from lexcount.comparison.usage import Vocabulary as Vocabulary
    from lexcount.comparison.usage import vocabulary as vocabulary
    from lexcount.comparison.vocabulary import Overlap as Overlap
    from lexcount.counting import count as count
    from lexcount.counting import count_and_read as count_and_read
    from lexcount.counting import count_ids as count_ids
    from lexcount.counting import count_texts as count_texts
    from lexcount.counting import load as load
    from lexcount.counting import merge as merge
    from lexcount.counting import read as read
    from lexcount.counting import read_corpus as read_corpus
    from lexcount.counting import read_texts as read_texts
    from lexcount.counting.throughput import Throughput as Throughput
    from lexcount.counting.throughput import bench as bench
    from lexcount.data.collocations import Collocation as Collocation
    from lexcount.data.corpus import Corpus as Corpus
    from lexcount.data.counts import Counts as Counts
    from lexcount.data.groups import Groups as Groups
    from lexcount.data.text import Text as Text
    from lexcount.errors import InputError as InputError
    from lexcount.errors import LexcountError as LexcountError
    from lexcount.errors import UnsupportedError as UnsupportedError
    from lexcount.errors import UsageError as UsageError
    from lexcount.generation.analysis.report import SweepReport as SweepReport
    from lexcount.generation.analysis.report import report_sweeps as report_sweeps
    from lexcount.generation.sweep.api import Sweep as Sweep
    from lexcount.generation.sweep.api import sweep as sweep
    from lexcount.generation.throughput import ModelThroughput as ModelThroughput
    from lexcount.generation.throughput import model_throughput as model_throughput
    from lexcount.laws.baselines import human_baseline as human_baseline
    from lexcount.laws.baselines.lookup import Baseline as Baseline
    from lexcount.laws.classes import Classes as Classes
    from lexcount.laws.correlation import Correlation as Correlation
    from lexcount.laws.correlation import correlation as correlation
    from lexcount.laws.descriptors import Descriptors as Descriptors
    from lexcount.laws.descriptors import describe as describe
    from lexcount.laws.diversity import Diversity as Diversity
    from lexcount.laws.diversity import diversity as diversity
    from lexcount.laws.entropy import Entropy as Entropy
    from lexcount.laws.entropy import entropy as entropy
    from lexcount.laws.groups import LawsByGroup as LawsByGroup
    from lexcount.laws.heaps import heaps as heaps
    from lexcount.laws.heaps.result import Heaps as Heaps
    from lexcount.laws.information import Information as Information
    from lexcount.laws.information import information as information
    from lexcount.laws.measuring import measure_laws as measure_laws
    from lexcount.laws.menzerath import Menzerath as Menzerath
    from lexcount.laws.menzerath import menzerath as menzerath
    from lexcount.laws.network import Network as Network
    from lexcount.laws.network import network as network
    from lexcount.laws.recurrence import Recurrence as Recurrence
    from lexcount.laws.recurrence import recurrence as recurrence
    from lexcount.laws.suite import Laws as Laws
    from lexcount.laws.taylor import Taylor as Taylor
    from lexcount.laws.taylor import taylor as taylor
    from lexcount.laws.zipf import zipf as zipf
    from lexcount.laws.zipf import zipf_tail as zipf_tail
    from lexcount.laws.zipf.fits import PowerFit as PowerFit
    from lexcount.laws.zipf.result import Zipf as Zipf
    from lexcount.render.page import write_html as write_html
    from lexcount.render.plots import write_plots as write_plots
    from lexcount.result import Estimate as Estimate
    from lexcount.result import Interval as Interval
    from lexcount.result import Result as Result
    from lexcount.result import Skipped as Skipped
    from lexcount.tokenizers import Tokenizer as Tokenizer
    from lexcount.tokenizers import load_tokenizer as load_tokenizer
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'lexcount' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"lexcount.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
