// The parts that sections are made of. Strings only ever become text nodes: nothing here parses markup.

/** `kind` is a tag with classes, such as "p.caption". Children may be nested lists; false and null are left out. */
function el(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  fill(element, children);
  return element;
}

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child !== false && child !== null && child !== undefined) element.append(child);
  }
}

const having = Object.assign;
const code = (text) => el("code", text);
const caption = (...children) => el("p.caption", children);
const notice = (...children) => el("p.notice", children);
/** All that a section holds when it has nothing to show: why, and what would fill it. */
const empty = (...children) => el("p.empty", children);
const figure = (value, label, kind = "div.figure") => el(kind, el("b", value), el("span", label));
const button = (label, onclick) => having(el("button", label), {type: "button", onclick});

function badge(word) {
  const good = ["correct", "passed", "certified"].includes(word);
  const doubts = ["not run", "not certified", "outdated", "unconfirmed", "unusable", "pending", "not tried"];
  return el(`span.badge.${good ? "good" : doubts.includes(word) ? "warn" : "bad"}`, sayVerdict(word));
}

/** Its content is made when it is first opened. */
function folded(summary, makeContent) {
  const details = el("details", el("summary", summary));
  details.addEventListener("toggle", () => details.append(el("div", makeContent())), {once: true});
  return details;
}

/** Pairs of a label and a value; one without a value is left out. */
function facts(pairs) {
  return el(
    "dl",
    pairs.filter(([, value]) => value).map(([label, value]) => [el("dt", label), el("dd", value)]),
  );
}

function chooser(label, names, chosen, onChoice) {
  const select = el(
    "select",
    names.map((name) => el("option", name)),
  );
  select.selectedIndex = chosen;
  select.onchange = () => onChoice(select.selectedIndex);
  return el("label", `${label} `, select);
}

/** A column is [heading, cell(item), class]. Rows beyond the first `most` wait behind a button. */
function table(columns, items, {isMarked = () => false, most = 40} = {}) {
  columns = columns.filter(Boolean);
  const cell = (tag, kind, content) => el(kind ? `${tag}.${kind}` : tag, content);
  const row = (item) =>
    el(
      isMarked(item) ? "tr.marked" : "tr",
      columns.map(([, content, kind]) => cell("td", kind, content(item))),
    );
  const body = el("tbody", items.slice(0, most).map(row));
  const head = el(
    "thead",
    el(
      "tr",
      columns.map(([heading, , kind]) => cell("th", kind, heading)),
    ),
  );
  const more =
    items.length > most &&
    button(`Show all ${sayWhole(items.length)}`, () => {
      fill(body, items.map(row));
      more.remove();
    });
  return [el("div.scroller", el("table", head, body)), more];
}

/** A bar in a table's cell. `share`, `rule` and the ends of `interval` go from 0 to 1. */
function bar(share, {interval, rule, isQuiet} = {}) {
  const span = (kind, from, to) => {
    const element = el(kind);
    const [left, right] = [from, to].map((end) => 100 * Math.min(1, Math.max(0, end)));
    having(element.style, {left: `${left}%`, width: `${right - left}%`});
    return element;
  };
  return el(
    "div.track",
    span(isQuiet ? "div.fill.quiet" : "div.fill", 0, share),
    rule && span("div.rule", rule, rule),
    interval && span("div.interval", ...interval),
  );
}
