// A sortable table that shows one page at a time, so it takes any number of rows.

import { button, element } from "../base/dom.js";
import { clamp, showNumber } from "../base/numbers.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => number | string} value
 * @property {(value: number) => string} [format]
 * @property {(row: Row) => string} [text] in place of the value, which then only sorts
 */

const PAGE_ROWS = 8;
const { compare } = new Intl.Collator("en", { numeric: true });

/** @template Row */
export class Table {
  /** @type {Column<Row>[]} */
  #columns = [];
  /** @type {Row[]} */
  #rows = [];
  /** @type {Row[]} */
  #sorted = [];
  /** @type {{title: string, direction: number} | undefined} */
  #sort;
  #page = 0;
  #choose;
  #head = element("tr");
  #body = element("tbody");
  #place = element("span");
  #previous = button("‹", () => this.#turn(this.#page - 1), { ariaLabel: "Previous page" });
  #next = button("›", () => this.#turn(this.#page + 1), { ariaLabel: "Next page" });
  #pager = element("div", { className: "pager" }, this.#place, this.#previous, this.#next);

  /**
   * @param {HTMLElement} container
   * @param {(row: Row) => void} choose called on a click, or on Enter
   */
  constructor(container, choose) {
    this.#choose = choose;
    const table = element("table", {}, element("thead", {}, this.#head), this.#body);
    container.append(element("div", { className: "scroller" }, table), this.#pager);
  }

  /**
   * @param {Column<Row>[]} columns
   * @param {Row[]} rows
   */
  show(columns, rows) {
    this.#columns = columns;
    this.#rows = rows;
    this.#head.replaceChildren(
      ...columns.map(({ title }) =>
        element(
          "th",
          {},
          button(title, () => this.#sortBy(title)),
        ),
      ),
    );
    this.#arrange();
  }

  /** @param {string} title */
  #sortBy(title) {
    this.#sort = { title, direction: this.#sort?.title === title ? -this.#sort.direction : 1 };
    this.#arrange();
  }

  #arrange() {
    const column = this.#columns.find(({ title }) => title === this.#sort?.title);
    const direction = this.#sort?.direction ?? 1;
    this.#sorted = [...this.#rows];
    if (column) {
      this.#sorted.sort((first, second) => {
        const [a, b] = [column.value(first), column.value(second)];
        const numbers = typeof a === "number" && typeof b === "number";
        return direction * (numbers ? a - b : compare(String(a), String(b)));
      });
    }
    const order = direction > 0 ? "ascending" : "descending";
    this.#columns.forEach((each, i) => {
      this.#head.cells[i].ariaSort = each === column ? order : null;
    });
    this.#turn(0);
  }

  /** @param {number} page */
  #turn(page) {
    const count = this.#sorted.length;
    this.#page = clamp(page, 0, Math.max(0, Math.ceil(count / PAGE_ROWS) - 1));
    const first = this.#page * PAGE_ROWS;
    const last = Math.min(first + PAGE_ROWS, count);
    this.#body.replaceChildren(...this.#sorted.slice(first, last).map((row) => this.#line(row)));
    this.#place.textContent = `${showNumber(first + 1)} to ${showNumber(last)} of ${showNumber(count)}`;
    this.#previous.disabled = first === 0;
    this.#next.disabled = last === count;
    this.#pager.hidden = count <= PAGE_ROWS;
  }

  /** @param {Row} row */
  #line(row) {
    const cells = this.#columns.map(({ value, text, format = showNumber }) => {
      const cell = (text ?? value)(row);
      return element("td", {}, typeof cell === "number" ? format(cell) : cell);
    });
    const line = element("tr", { tabIndex: 0, onclick: () => this.#choose(row) }, ...cells);
    line.onkeydown = ({ key }) => {
      if (key === "Enter") this.#choose(row);
    };
    return line;
  }
}
