"""Slow, plain versions of the published formulas. They share no code with the store."""

from collections import Counter
from fractions import Fraction


def count_ngrams(corpus, order):
    counts = Counter()
    for sentence in corpus:
        marked = ["<s>", *sentence, "</s>"]
        for n in range(1, order + 1):
            counts.update(tuple(marked[at : at + n]) for at in range(len(marked) - n + 1))
    return dict(counts)


class Reference:
    def __init__(self, corpus, order):
        self.order = order
        self.counts = count_ngrams(corpus, order)
        del self.counts["<s>",]
        self.vocabulary = sorted({"<unk>", *(ngram[-1] for ngram in self.counts)})

    def prob(self, word, context):
        known = [w if w in self.vocabulary or w == "<s>" else "<unk>" for w in [*context, word]]
        *history, word = known[-self.order :]
        return self.estimate(word, tuple(history))

    def followers(self, history):
        return {ngram[-1]: n for ngram, n in self.counts.items() if ngram[:-1] == history}

    def counts_of_counts(self, n):
        return Counter(count for ngram, count in self.counts.items() if len(ngram) == n)

    def shorter(self, word, history):
        return self.estimate(word, history[1:]) if history else 1 / len(self.vocabulary)


class MaximumLikelihood(Reference):
    def estimate(self, word, history):
        followers = self.followers(history)
        if not followers:
            return self.shorter(word, history)
        return followers.get(word, 0) / sum(followers.values())


class KneserNey(Reference):
    def __init__(self, corpus, order):
        super().__init__(corpus, order)
        preceded = Counter(ngram[1:] for ngram in self.counts)
        for ngram in self.counts:
            if len(ngram) < order and ngram[0] != "<s>":
                self.counts[ngram] = preceded[ngram]

    def discounts(self, n):
        t = self.counts_of_counts(n)
        if t[1] and t[2] and t[3]:
            y = Fraction(t[1], t[1] + 2 * t[2])
            found = [1 - 2 * y * t[2] / t[1], 2 - 3 * y * t[3] / t[2], 3 - 4 * y * t[4] / t[3]]
            if all(0 < discount <= k for k, discount in enumerate(found, 1)):
                return [0, *map(float, found)]
        return [0, 0.5, 1, 1.5]

    def estimate(self, word, history):
        followers = self.followers(history)
        if not followers:
            return self.shorter(word, history)
        discounts = self.discounts(len(history) + 1)
        count = followers.get(word, 0)
        freed = sum(discounts[min(other, 3)] for other in followers.values())
        kept = count - discounts[min(count, 3)]
        return (kept + freed * self.shorter(word, history)) / sum(followers.values())


class Absolute(KneserNey):
    """One discount an order, on raw counts."""

    def __init__(self, corpus, order):
        Reference.__init__(self, corpus, order)

    def discounts(self, n):
        t = self.counts_of_counts(n)
        return [0] + [t[1] / (t[1] + 2 * t[2]) if t[1] and t[2] else 0.5] * 3


class SingleKneserNey(KneserNey):
    discounts = Absolute.discounts


class AddDelta(Reference):
    delta = 0.3

    def estimate(self, word, history):
        followers = self.followers(history)
        total = sum(followers.values()) + self.delta * len(self.vocabulary)
        return (followers.get(word, 0) + self.delta) / total


class WittenBell(Reference):
    def estimate(self, word, history):
        followers = self.followers(history)
        if not followers:
            return self.shorter(word, history)
        total = sum(followers.values())
        trust = total / (total + len(followers))
        return trust * followers.get(word, 0) / total + (1 - trust) * self.shorter(word, history)


class Stupid(Reference):
    def estimate(self, word, history):
        followers = self.followers(history)
        if word in followers:
            return followers[word] / sum(followers.values())
        return 0.4 * self.estimate(word, history[1:]) if history else 0.4 / sum(followers.values())


def falling_weights(order):
    return [n / sum(range(order + 2)) for n in range(order + 1, 0, -1)]


class Interpolated(Reference):
    def estimate(self, word, history):
        *weights, uniform = falling_weights(self.order)
        terms = [(uniform, 1 / len(self.vocabulary))]
        for length, weight in enumerate(reversed(weights)):
            if length <= len(history) and (
                seen := self.followers(history[len(history) - length :])
            ):
                terms.append((weight, seen.get(word, 0) / sum(seen.values())))
        return sum(weight * part for weight, part in terms) / sum(weight for weight, _ in terms)


BUCKET_LAMBDAS = [0.1 + 0.05 * bucket for bucket in range(16)]


class ContextInterpolated(Reference):
    def estimate(self, word, history):
        followers = self.followers(history)
        if not followers:
            return self.shorter(word, history)
        total = sum(followers.values())
        trust = BUCKET_LAMBDAS[min((total - 1).bit_length(), 15)]
        return trust * followers.get(word, 0) / total + (1 - trust) * self.shorter(word, history)


class BackingOff:
    """Whole distributions, normalised by adding them up."""

    srilm_unigrams = False

    def least(self, n):
        return 1

    def estimate(self, word, history):
        return self.distribution(history)[word]

    def distribution(self, history):
        known = self.__dict__.setdefault("distributions", {})
        if history not in known:
            known[history] = self.normalised(history)
        return known[history]

    def normalised(self, history):
        lower = {word: self.shorter(word, history) for word in self.vocabulary}
        followers, n = self.followers(history), len(history) + 1
        total = sum(followers.values())
        kept = {
            word: self.discounted(count, n, total, len(followers))
            for word, count in followers.items()
            if count >= self.least(n)
        }
        unseen, added = [word for word in self.vocabulary if word not in kept], 0
        while unseen and sum(kept.values()) * total / (total + added or 1) > 1 - 3e-6:
            added += 1
        scale = total / (total + added) if added else 1
        kept = {word: part * scale for word, part in kept.items()}
        left = 1 - sum(kept.values())
        if not history:
            each = left / len(unseen) if unseen else 0
            if not self.srilm_unigrams:
                once = scale * self.discounted(1, n, total, len(followers))
                each = min(each, once) if added else 0
            even = (left - each * len(unseen)) / len(self.vocabulary)
            return {word: kept.get(word, each) + even for word in self.vocabulary}
        if not unseen:
            return {word: part / sum(kept.values()) for word, part in kept.items()}
        weight = left / sum(lower[word] for word in unseen)
        return {word: kept.get(word, weight * lower[word]) for word in self.vocabulary}


class SrilmCutoffs(BackingOff):
    def least(self, n):
        return 1 if n < 3 else 2


class Katz(SrilmCutoffs, Reference):
    def discounted(self, count, n, total, followers):
        t, k = self.counts_of_counts(n), 1 if n == 1 else 7
        while k and not t[k + 1]:
            k -= 1
        coefficient = 1
        if t[1] and count <= k and (common := Fraction((k + 1) * t[k + 1], t[1])) != 1:
            turing = Fraction((count + 1) * t[count + 1], count * t[count])
            found = (turing - common) / (1 - common)
            if turing <= 1 and 0 < found <= 1:
                coefficient = float(found)
        return coefficient * count / total


class BackoffWittenBell(SrilmCutoffs, Reference):
    def discounted(self, count, n, total, followers):
        return count / (total + followers)


class SrilmWittenBell(BackoffWittenBell):
    srilm_unigrams = True


class BackoffKneserNey(BackingOff, KneserNey):
    def discounted(self, count, n, total, followers):
        discounts = self.discounts(n)
        if discounts[3] == 3:
            discounts = [0, 0.5, 1, 1.5]
        return (count - discounts[min(count, 3)]) / total


class BackoffAbsolute(BackingOff, Absolute):
    discounted = BackoffKneserNey.discounted
