"""Spelling correction as a noisy channel. `corrector` has the public class.

A text goes through these modules, in the order in which `proofreader` calls them:

    spans         divides it into sentences and tokens, and marks those that are words of prose
    context       asks the model how well each word fits among its neighbours
    alternatives  finds what a word may have been meant as, by `lexicon` and `typing_errors`
    places        keeps the words and alternatives that are worth weighing
    features      describes each of them in numbers, with `new_words` for unseen spellings
    odds          turns those numbers into confidences, by the networks in `fitted`

Probabilities are in log10 throughout, but for confidences.
"""
