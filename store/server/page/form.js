// A view's form. Each control has a name in the address, where a default value is left out.

import { go } from "./address.js";
import { html } from "./dom.js";

const PLAIN = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

const labelled = (label, kind, control) => html("label", { class: kind }, html("span", {}, label), control);

export const search = (name, label, placeholder) =>
  labelled(label, "search", html("input", { name, placeholder, dir: "auto", ...PLAIN }));

export const text = (name, label, placeholder) =>
  labelled(label, "wide", html("input", { name, placeholder, dir: "auto", ...PLAIN }));

export const code = (name, label, initial) =>
  labelled(label, "search", html("textarea", { name, rows: 4, class: "code", ...PLAIN }, initial));

export const condition = (name, label, placeholder) =>
  labelled(label, "wide", html("input", { name, placeholder, list: "conditions", class: "code", ...PLAIN }));

export const number = (name, label, value, min) =>
  labelled(label, "narrow", html("input", { name, type: "number", value, min, required: true }));

export const toggle = (name, label) =>
  html("label", { class: "toggle" }, html("input", { name, type: "checkbox" }), label);

/** An option is a value, or a value and its label. */
export const choice = (name, label, options, initial) =>
  labelled(label, "choice", html("select", { name }, options.map((option, at) => {
    const [value, shown = value] = [option].flat();
    return html("option", { value, selected: initial === undefined ? !at : value === initial }, String(shown));
  })));

export const hidden = (name) => html("input", { name, hidden: true });

export const whereControl = () => condition("where", "In documents where", "all, or an SQL condition");
export const caseControl = () => toggle("ignore_case", "Ignore case");

const named = (form) => [...form.querySelectorAll("[name]")];

function initial(control) {
  if (control.type === "checkbox") return false;
  return control.options ? control.querySelector("[selected]").value : control.defaultValue;
}

const current = (control) => (control.type === "checkbox" ? control.checked : control.value);

/** The `main` controls stand beside the button, and the `options` below it. */
export function makeForm(view, action, main, options) {
  function submit(event) {
    event.preventDefault();
    const changed = named(form).filter((control) => current(control) !== initial(control));
    go({ view, ...Object.fromEntries(changed.map((control) => [control.name, current(control)])) });
  }
  const form = html("form", {
    onsubmit: submit,
    onchange: ({ target }) => target.matches("select, [type=checkbox]") && form.requestSubmit(),
    onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit(),
  },
  html("div", { class: "row" }, main, html("button", { class: "primary" }, action)),
  options.length > 0 && html("div", { class: "row" }, options));
  return form;
}

/** Set a form from an address, and give its values as a method takes them. */
export function fillForm(form, query) {
  const values = {};
  for (const control of named(form)) {
    const value = query[control.name] ?? initial(control);
    if (control.type === "checkbox") control.checked = value === "1";
    else control.value = value;
    // An address may ask for what the list lacks. The server then answers, or says why not.
    if (control.options && control.value !== value) control.append(new Option(value, value, false, true));
    if (control.type === "checkbox") values[control.name] = control.checked;
    else if (control.value.trim()) values[control.name] = control.type === "number" ? +control.value : control.value;
  }
  return values;
}
