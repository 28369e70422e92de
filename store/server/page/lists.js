// The ranked lists: n-grams, collocations and keywords. A row leads to its concordance.

import { address } from "./address.js";
import { call } from "./api.js";
import { hitsOf } from "./concordance.js";
import { bar, html, notice } from "./dom.js";
import { caseControl, choice, condition, makeForm, number, text, toggle, whereControl } from "./form.js";
import { summary, table } from "./table.js";
import { figure, ngramText, plural, words } from "./writing.js";

const MEASURES = ["log-likelihood", "log-dice", "pmi", "t-score", "dice"];
const DIGITS = { score: 2, log_ratio: 2, expected: 2 };

const heading = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

const lengths = (least, most, initial) =>
  choice("order", "Words", Array.from({ length: Math.max(1, most - least + 1) }, (_, at) => least + at), initial);

const filters = (least) => [
  number("min_count", "Min. count", least, 1),
  choice("limit", "Rows", [50, 100, 500, 2000], 100),
  text("stop_words", "Leave out", "stop words: the of and"),
  caseControl(),
  toggle("punctuation", "Punctuation"),
];

/** A row's first value is a word or a list of them, and the rest are figures. */
async function listed(method, noun, values, corpus, signal) {
  const given = {
    ...values,
    limit: +values.limit,
    order: values.pattern ? undefined : +values.order, // A pattern has a length of its own.
    min_documents: values.min_documents > 1 ? values.min_documents : undefined,
    stop_words: values.stop_words?.split(/[\s,]+/).filter(Boolean),
  };
  const rows = await call(method, given, signal);
  if (!rows.length) return notice(`No ${noun}s`, "Nothing passes these filters. Try a lower minimum, or other documents.");
  const [first, ...rest] = Object.keys(rows[0]);
  const names = rest.filter((name) => name !== "ngram");
  const tokens = (row) => row.ngram ?? [row[first]].flat();
  const spelled = (row) => ngramText(tokens(row));
  const measure = names.includes("score") ? "score" : "count";
  const most = Math.max(0, ...rows.map((row) => row[measure])); // A negative score has no bar.
  const ranks = new Map(rows.map((row, at) => [row, at + 1]));
  const phrase = (row) => words(spelled(row));
  const columns = [
    { label: "Rank", value: (row) => ranks.get(row) },
    {
      label: heading(noun),
      value: spelled,
      show: (row) => (corpus.hasText ? html("a", { href: address(hitsOf(tokens(row), given)) }, phrase(row)) : phrase(row)),
    },
    ...names.filter((name) => rows.some((row) => row[name] !== null)).map((name) => ({
      label: heading(name),
      isFigure: true,
      value: (row) => row[name],
      show: (row) => [name === measure && bar(row[name] / most), html("span", {}, figure(row[name], DIGITS[name]))],
    })),
  ];
  const size = `${rows.length === given.limit ? "The top " : ""}${plural(rows.length, noun)}`;
  return html("div", { class: "list" },
    summary(size, method, [first, ...names], rows.map((row) => [first, ...names].map((name) => row[name]))),
    table(size, columns, rows));
}

export const ngrams = {
  title: "N-grams",
  purpose: "The most frequent words and phrases.",
  needs: "counts",
  controls: ({ info, hasText }) =>
    makeForm("ngrams", "List",
      [lengths(1, Math.max(info.order, hasText ? 8 : 1), Math.min(2, info.order)), text("pattern", "Pattern", "any, or such as: of * the"), whereControl()],
      [hasText && number("min_documents", "Min. documents", 1, 1), ...filters(1)]),
  result: (...given) => listed("top", "n-gram", ...given),
};

export const collocations = {
  title: "Collocations",
  purpose: "Words that go together more than chance explains.",
  needs: "counts",
  controls: () =>
    makeForm("collocations", "List",
      [lengths(2, 3), text("pattern", "Pattern", "any, or such as: strong *"), whereControl()],
      [choice("measure", "Measure", MEASURES), ...filters(5)]),
  result: (...given) => listed("collocations", "collocation", ...given),
};

export const keywords = {
  title: "Keywords",
  purpose: "What marks some documents out from others.",
  needs: "text",
  controls: ({ info }) =>
    makeForm("keywords", "Compare",
      [lengths(1, Math.max(info.order, 4)), condition("where", "In documents where", "an SQL condition"), condition("against", "Against", "all the rest")],
      filters(1)),
  result(values, corpus, signal) {
    if (values.where) return listed("keywords", "keyword", values, corpus, signal);
    const names = [...corpus.fields.map((field) => field.name), "source", "corpus"];
    return notice("Choose the documents to study",
      ["Give a condition, such as ", html("code", {}, "year < 1900"), " or ", html("code", {}, "source LIKE '%letters%'"), "."],
      `These documents have: ${names.join(", ")}.`);
  },
};
