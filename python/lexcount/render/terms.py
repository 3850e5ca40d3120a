"""The terms that results use, in plain words, so that a page can define those that it holds."""

import re
from collections.abc import Iterator

from lexcount.result import Section

# The term, a pattern that finds its uses, and its meaning. Symbols that belong to one law, such as
# its α or β, are defined by that law's own explanation.
_TERMS = [
    (
        "token",
        r"[Tt]okens?",
        "One occurrence of a word, or of a piece in a model's vocabulary. A tokenizer is the rule "
        "that cuts a text into tokens.",
    ),
    ("type", r"[Tt]ypes?", "A distinct token: “to be or not to be” has six tokens of four types."),
    (
        "n-gram",
        r"[Nn]-grams?|\d+-grams?",
        "A run of n tokens: “to be or not” has three 2-grams. Where they are counted, each takes "
        "the place of a token.",
    ),
    ("document", r"[Dd]ocuments?", "One file of text, or one row of a table."),
    ("rank", r"[Rr]ank(s|ed|ing)?", "A type's place in order of count; the commonest has rank 1."),
    ("hapax", r"[Hh]apax\w*", "A type that occurs once."),
    (
        "[low, high]",
        r"[Ii]ntervals?|95%",
        "A 95% interval: a range that, made in the same way from other such texts, would hold the "
        "true value 19 times in 20.",
    ),
    (
        "null model",
        r"[Ii]ndependent\w*|[Nn]ull models?",
        "What an interval or a test takes chance to be. “Independent tokens” treats every token as "
        "a separate draw, which real text is not. Independent blocks or documents allow for "
        "whatever goes on within them.",
    ),
    (
        "p",
        r"p|[Ss]ignifican\w+|rejected",
        "The chance of a result at least this extreme, if the null model or the law were true. A "
        "small p rejects it, and the result is called significant. A large p does not prove it.",
    ),
    ("adjusted p", r"adjusted p", "p multiplied by the number of measures that were tested."),
    (
        "corrected p, Holm's method",
        r"corrected p|Holm's",
        "p raised to allow for the number of tests, so that the chance of any false finding among "
        "them all is at most 5%.",
    ),
    (
        "Welch's test",
        r"Welch's",
        "A test of whether several classes have the same mean. It lets their spreads differ.",
    ),
    (
        "share explained",
        r"share explained",
        "How much of the variation between texts lies between their classes: 0% if the classes "
        "are alike, and 100% if the texts of each class are.",
    ),
    ("group", r"[Gg]roups?", "One file, or all the text that shares a value of a field."),
    (
        "Tekken",
        r"[Tt]ekken",
        "The tokenizer of Mistral's language models. It cuts rarer words into several pieces.",
    ),
    (
        "cumulative slope",
        r"[Cc]umulative (slope|histogram|α)",
        "The cumulative histogram gives the number of types that occur k times or more. Its slope "
        "on logarithmic axes is about 1/α, for Zipf's α.",
    ),
    ("tenfold", r"tenfold", "A stretch of a text from some length to ten times that length."),
    (
        "shuffled",
        r"[Ss]huffl\w+",
        "With the same tokens in random order within each document. What survives this is due to "
        "frequencies alone.",
    ),
    (
        "thinned",
        r"[Tt]hinn\w+",
        "Keeping only tokens some way apart, so that they are nearly independent.",
    ),
    (
        "dealt",
        r"[Dd]eal[st]?",
        "Taken from both sources and shared out again at random, to see how far two sources "
        "differ by chance alone.",
    ),
    (
        "power law",
        r"[Pp]ower( laws?)?|[Ee]xponents?",
        "A relation y = c·x^a, which is a straight line on logarithmic axes. Its slope there, a, "
        "is the exponent.",
    ),
    (
        "local slope",
        r"[Ll]ocal slopes?",
        "The exponent over a short stretch of a curve. It changes along a curve that bends.",
    ),
    (
        "MLE",
        r"MLE|[Mm]aximum.likelihood",
        "Maximum-likelihood estimate: the value under which the data are most probable.",
    ),
    (
        "least squares",
        r"[Ll]east.squares",
        "The line or curve whose squared distances from the points add up to the least.",
    ),
    ("prefactor", r"prefactor", "The constant c of a power law c·x^a. Without one, c is 1."),
    (
        "rank, finite rank and frequency MLE",
        r"(rank|frequency) MLE",
        "The first fits the counts by rank as if types never ran out, so its α is above 1. The "
        "second allows only the types seen. The third fits how many types have each count.",
    ),
    ("binned", r"[Bb]inned", "With neighbouring points averaged, so that rare types weigh less."),
    ("intercept", r"[Ii]ntercept", "Where a fitted line crosses the vertical axis."),
    ("random graph", r"random graph", "A network with as many nodes and links, placed at random."),
    ("R²", r"R²", "The share of the points' spread that a fitted line accounts for; 1 is all."),
    (
        "MAPE",
        r"MAPE",
        "Mean absolute percentage error: how far the number of types with each count or more lies, "
        "on average, from the fitted line. 0.1 is a tenth.",
    ),
    (
        "R",
        r"R",
        "The types that first appear in the second half of a text, over those in the first half. A "
        "text that loops has R near 0.",
    ),
    ("tail", r"[Tt]ail", "The far end of a distribution: its largest counts, gaps or ranks."),
    ("cut-off", r"cut-off", "A factor that bends one end of a power law downwards."),
    ("rival", r"[Rr]ivals?'?", "Another formula, fitted to the same data as the law."),
    (
        "Weibull, stretched exponential",
        r"Weibull|[Ss]tretched exponential",
        "A curve that falls as exp(−a·x^β): for β below 1, more slowly than an exponential and "
        "faster than a power law.",
    ),
    ("log-normal", r"[Ll]og-normal", "Having a logarithm that follows the normal bell curve."),
    ("Φ", r"Φ", "The share of the normal bell curve that lies below a value."),
    (
        "AIC",
        r"Δ?AIC",
        "Akaike's information criterion: a model's misfit plus a charge for each parameter. Lower "
        "is better, and ΔAIC is the distance from the best; past 10, a model has little support.",
    ),
    (
        "Bayes factor",
        r"Bayes factors?",
        "How many times as probable the data are under one model as under another.",
    ),
    (
        "ln ratio",
        r"ln ratio|likelihood ratios?",
        "The logarithm of how many times as well one model accounts for the data as another; 0 is "
        "a tie.",
    ),
    ("ln, exp", r"ln|exp", "The natural logarithm, and its inverse: exp(x) is e^x."),
    (
        "χ²",
        r"χ²",
        "The sum of a curve's squared misses, each in units of its standard error. For a true "
        "curve it is about the number of points.",
    ),
    (
        "variance, standard deviation",
        r"[Vv]ariances?|standard deviations?|sd",
        "The mean squared distance of values from their mean, and its square root (sd).",
    ),
    (
        "standard error",
        r"[Ss]tandard errors?",
        "How far an estimate typically moves from one sample to the next.",
    ),
    ("median", r"[Mm]edian", "The middle value: half lie below it."),
    ("burst", r"[Bb]urst\w*", "A stretch in which a word is far commoner than elsewhere."),
    ("gap", r"[Gg]aps", "The number of tokens from one use of a word to its next, written τ."),
    ("survival", r"[Ss]urvival", "The share of gaps that are longer than a given length."),
    (
        "correlation",
        r"[Cc]orrelat\w+",
        "How far one part of a text predicts another. C(τ) is its strength at a distance of τ.",
    ),
    ("bit", r"[Bb]its?", "The information in one toss of a fair coin."),
    (
        "entropy",
        r"[Ee]ntropy",
        "How hard the next symbol is to guess, in bits. The entropy rate is what remains once "
        "everything before it is known.",
    ),
    (
        "Markov chain",
        r"Markov",
        "A source in which each symbol depends only on the few before it.",
    ),
    (
        "surprisal",
        r"[Ss]urprisal",
        "The information of one word in bits: minus the base-2 logarithm of its probability.",
    ),
    (
        "ρ",
        r"ρ",
        "Spearman's rank correlation: 1 if two quantities always rise together, 0 if they are "
        "unrelated, and −1 if one falls as the other rises.",
    ),
    ("phoneme", r"[Pp]honemes?", "One sound of speech: “ship” has three."),
    ("node, edge", r"[Nn]odes?|[Ee]dges", "A type in the word network, and a link between two."),
    ("degree", r"[Dd]egrees?|hubs?", "How many links a node has. A hub has very many."),
    (
        "clustering",
        r"[Cc]lustering",
        "The share of pairs of a node's neighbours that are linked too, averaged over the nodes.",
    ),
    (
        "transitivity",
        r"[Tt]ransitivity",
        "The share of all paths of two links that a third link closes into a triangle.",
    ),
    (
        "path length",
        r"[Pp]ath lengths?",
        "The mean of the fewest links that lead between two nodes.",
    ),
    (
        "assortativity",
        r"[Aa]ssortativity",
        "Above 0 if hubs link to hubs, and below 0 if they link to nodes with few links.",
    ),
    (
        "small world",
        r"[Ss]mall.world",
        "A network with paths about as short as a random one's, but far more clustering.",
    ),
    ("type-token ratio", r"[Tt]ype-token ratio", "Types over tokens. It falls as a text grows."),
    (
        "Yule's K",
        r"Yule's K",
        "Ten thousand times the chance that two tokens drawn at random are of one type.",
    ),
    ("HD-D", r"HD-D", "The type-token ratio to expect of 42 tokens drawn at random."),
    ("MATTR", r"MATTR", "The mean type-token ratio of a window that moves through the text."),
    (
        "MTLD",
        r"MTLD",
        "The mean number of tokens that it takes for the type-token ratio to fall to 0.72.",
    ),
    (
        "floor",
        r"[Ff]loor|sampling noise",
        "The divergence that two samples of one source would show by chance.",
    ),
    (
        "G²",
        r"G²",
        "The log-likelihood keyness: how far a type's two counts are from equal rates. It orders "
        "the keywords, and is no test.",
    ),
    (
        "q, false discoveries",
        r"q|false discover\w+",
        "If every type with this q or less is called a keyword, about that share of them are so "
        "only by chance.",
    ),
    ("Jaccard", r"Jaccard", "The types in both texts, over the types in either."),
    (
        "temperature",
        r"[Tt]emperatures?",
        "How freely a model chooses its next token: at 0 it always takes the likeliest, and higher "
        "values give the unlikely ones more chance.",
    ),
    (
        "memory",
        r"human memory|memory in band",
        "How much nearer together the uses of a text's rare words lie than with its sentences "
        "shuffled: the fall in the mean logarithm of the gaps. A Markov chain has little or none.",
    ),
    (
        "self-BLEU",
        r"self-BLEU",
        "How much of a text's wording, in runs of one to four tokens, the other texts of its "
        "temperature have too: 0 for none, and 1 for a copy.",
    ),
    (
        "shared, distinct n",
        r"shared|distinct \d",
        "Shared is the share of a text's runs of eight tokens that another text has too. "
        "Distinct n is the kinds of runs of n tokens in all the texts, over their number.",
    ),
    (
        "human range",
        r"[Hh]uman",
        "Where 95% of equally long stretches of books, or of your own reference texts, lie.",
    ),
]


def terms_used(section: Section) -> dict[str, str]:
    """The meaning of each term that the section or its parts use, in alphabetical order."""
    wording = re.sub("“[^”]*”", "", "\n".join(s for part in section.walk() for s in _wording(part)))
    used = [entry for entry in _TERMS if re.search(rf"(?<!\w)({entry[1]})(?!\w)", wording)]
    return {term: meaning for term, _, meaning in sorted(used, key=lambda own: own[0].casefold())}


def _wording(section: Section) -> Iterator[str]:
    yield from (section.title, section.explanation, section.verdict, section.skipped)
    yield from section.notes
    for number in section.numbers:
        yield from (number.label, number.null, "interval" * bool(number.interval))
    for table in section.tables:
        yield from (table.title, *table.columns)
        if not table.searchable:  # those list the user's own words
            yield from (cell for row in table.rows for cell in row if isinstance(cell, str))
    for figure in section.figures:
        yield figure.caption
        for panel in figure.panels:
            yield from (panel.title, panel.x_label, panel.y_label)
            yield from (getattr(mark, "label", "") for mark in panel.marks)
