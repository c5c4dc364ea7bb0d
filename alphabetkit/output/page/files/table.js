// A table to sort and filter. Rows become elements only as they scroll into view.
const ROWS_AT_ONCE = 100;

// A column has a `title`, a `value` of a row to sort by, and perhaps a `cell` that shows it and a `hint`.
class Table {
  constructor(root, onChoose, onFilter = () => {}) {
    Object.assign(this, { root, onChoose, onFilter, box: root.querySelector(".rows") });
    root.querySelector(".filters").oninput = () => this.refresh();
    this.box.onscroll = () => {
      if (this.box.scrollTop + 2 * this.box.clientHeight > this.box.scrollHeight) this.extend();
    };
  }

  fill(columns, rows) {
    Object.assign(this, { columns, rows, chosen: null });
    for (const column of columns) column.isNumber = rows.some((row) => typeof column.value(row) === "number");
    this.limits = [...this.root.querySelectorAll("input[type=number]")].filter((input) => {
      input.parentNode.hidden = !rows.some((row) => row[input.dataset.most ?? input.dataset.least] != null);
      return !input.parentNode.hidden;
    });
    if (!columns.some((column) => column.title === this.sortedBy)) this.sortedBy = null;
    this.refresh();
  }

  passing() {
    const words = this.root.querySelector("input[type=search]").value.toLowerCase().split(/\s+/).filter(Boolean);
    const limits = this.limits.filter((input) => input.value !== "");
    const textOf = (row) => this.columns.map((c) => (c.isNumber ? "" : c.value(row) ?? "")).join("\n").toLowerCase();
    const within = (row, { dataset: { most, least }, valueAsNumber: limit }) =>
      most ? (row[most] ?? NaN) <= limit : (row[least] ?? NaN) >= limit;
    return this.rows.filter(
      (row) => words.every((word) => textOf(row).includes(word)) && limits.every((input) => within(row, input)),
    );
  }

  refresh() {
    const passing = this.passing(), column = this.columns.find((each) => each.title === this.sortedBy);
    this.shown = [...passing];
    if (column) {
      const compare = column.isNumber ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
      this.shown.sort((first, second) => {
        const a = column.value(first), b = column.value(second);
        return a == null || b == null ? (a == null) - (b == null) : this.direction * compare(a, b);
      });
    }
    this.body = element("tbody");
    const head = element("thead", {}, element("tr", {}, ...this.columns.map((each) => this.heading(each))));
    this.box.replaceChildren(element("table", {}, head, this.body));
    this.box.scrollTop = 0;
    this.extend();
    this.root.querySelector("output").value = `${passing.length} of ${this.rows.length}`;
    this.onFilter(passing);
  }

  heading(column) {
    const isSorted = column.title === this.sortedBy;
    const onclick = () => {
      this.direction = isSorted ? -this.direction : column.isNumber && !column.lowFirst ? -1 : 1;
      this.sortedBy = column.title;
      this.refresh();
      this.box.querySelector("[aria-sort] button").focus();
    };
    const className = column.isNumber && !column.isPicture ? "number" : "";
    const heading = element("th", { className, title: column.hint ?? "" }, element("button", { onclick }, column.title));
    if (isSorted) heading.setAttribute("aria-sort", this.direction > 0 ? "ascending" : "descending");
    return heading;
  }

  extend() {
    const first = this.body.children.length;
    for (const row of this.shown.slice(first, first + ROWS_AT_ONCE)) {
      const cells = this.columns.map((column) => {
        const content = (column.cell ?? column.value)(row) ?? "";
        return element("td", column.isNumber ? { className: "number" } : { title: column.value(row) ?? "" }, content);
      });
      const onkeydown = (event) => {
        const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key], next = this.shown[this.shown.indexOf(row) + step];
        if (!next) return;
        event.preventDefault();
        this.choose(next).focus();
      };
      const className = row === this.chosen ? "chosen" : "";
      this.body.append(element("tr", { className, tabIndex: 0, onclick: () => this.choose(row), onkeydown }, ...cells));
    }
  }

  // Returns the row's element, unless a filter hides it.
  choose(row) {
    const place = this.shown.indexOf(row);
    while (this.body.children.length <= place) this.extend();
    this.body.querySelector(".chosen")?.classList.remove("chosen");
    this.body.children[place]?.classList.add("chosen");
    this.onChoose((this.chosen = row));
    return this.body.children[place];
  }
}
