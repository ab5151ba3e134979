// Sorting, filtering and shortening tables. Without this script every row shows, in the order of rank.
// What the reader chose is in the address, and goes along with every link, so that Back and signing in keep it.
// The filter follows the rules of reports/filtering.py, which the workbook uses.
"use strict";

// The braces keep these names from the other scripts. A module would too, but does not load from a disk.
{
  const FIRST_ROWS = 50;
  const CHOICES = ["sort", "filter", "all", "action_sort", "action_filter", "action_all"];
  const texts = document.querySelector("#table-texts").dataset;
  const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });

  const chosen = (name) => new URLSearchParams(location.search).get(name) ?? "";

  function withChoice(address, name, value) {
    const url = new URL(address, location.href);
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
    return url.href;
  }

  function choose(name, value) {
    history.replaceState(history.state, "", withChoice(location.href, name, value));
  }

  function passOnChoices() {
    for (const link of document.querySelectorAll('a[href]:not([href^="#"])')) {
      if (link.protocol !== location.protocol || link.host !== location.host) continue;
      const next = new URL(link.href).searchParams.get("next");
      const passed = link.dataset.choices?.split(" ") ?? CHOICES; // a download takes only what its own page shows
      if (next) link.href = withChoice(link.href, "next", next.split("?")[0] + location.search);
      else link.href = passed.reduce((address, name) => withChoice(address, name, chosen(name)), link.href);
    }
    for (const next of document.querySelectorAll('input[name="next"]')) {
      next.value = next.value.split("?")[0] + location.search;
    }
  }

  document.querySelector("form.when")?.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of new URLSearchParams(location.search)) {
      if (name !== "done" && !formData.has(name)) formData.set(name, value);
    }
  });

  function wordsIn(text) {
    const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("ß", "ss");
    return plain.match(/[\p{L}\p{N}]+/gu) ?? [];
  }

  // `labels` has each row's labels, as lists of words.
  function matching(rows, labels, text) {
    const wanted = wordsIn(text);
    const exact = rows.filter((row) => labels.get(row).some((label) => label.join(" ") === wanted.join(" ")));
    if (wanted.length && exact.length) return exact;
    const known = new Set([...labels.values()].flat(2));
    const has = (own, word) => (known.has(word) ? own.includes(word) : own.some((each) => each.startsWith(word)));
    return rows.filter((row) => wanted.every((word) => has(labels.get(row).flat(), word)));
  }

  function compare(a, b, sign) {
    if (a === "" || b === "") return (a === "") - (b === ""); // missing values come last either way
    return sign * (isNaN(a) || isNaN(b) ? collator.compare(a, b) : a - b);
  }

  function element(tag, properties) {
    return Object.assign(document.createElement(tag), properties);
  }

  function fill(text, values) {
    return text.replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString(document.documentElement.lang));
  }

  document.querySelectorAll("table[data-sortable]").forEach((table, number) => {
    const body = table.tBodies[0];
    const rows = [...body.rows];
    const labels = new Map(rows.map((row) => [row, (row.dataset.words ?? "").split("\t").map(wordsIn)]));
    const headers = [...table.tHead.rows[0].cells];
    const names = headers.map((header, column) => header.dataset.column ?? `column${column}`);
    const filter = table.id ? document.querySelector(`[data-filters="${table.id}"]`) : null;
    const { prefix = "", ...own } = { ...texts, ...table.dataset }; // a table may have its own choices and texts
    const [filterChoice, allChoice] = [`${prefix}filter`, `${prefix}all`];
    const sortChoice = filter ? `${prefix}sort` : `sort${number}`;

    const filtered = element("p", { className: "filtered", role: "status" }); // it is printed, as the field is not
    const count = element("span");
    const showAll = element("button", { textContent: texts.showAll, className: "quiet" });
    const footer = element("p", { className: "more" });
    footer.append(count, showAll);
    table.parentElement.before(filtered);
    table.parentElement.after(footer);

    const sorted = () => {
      const sort = chosen(sortChoice);
      const [column, sign] = [names.indexOf(sort.replace(/^-/, "")), sort.startsWith("-") ? -1 : 1];
      if (column < 0) return rows;
      for (const header of headers) header.removeAttribute("aria-sort");
      headers[column].setAttribute("aria-sort", sign < 0 ? "descending" : "ascending");
      const key = (row) => row.cells[column].dataset.key ?? row.cells[column].textContent.trim();
      return [...rows].sort((a, b) => compare(key(a), key(b), sign));
    };

    // Among other utilities' plants, the reader's own always show.
    const show = (most = chosen(allChoice) ? Infinity : FIRST_ROWS) => {
      const text = filter ? chosen(filterChoice).trim() : "";
      const found = matching(sorted(), labels, text);
      body.replaceChildren(...found.filter((row, place) => place < most || "own" in row.dataset));
      filtered.textContent = text ? fill(own.filtered, { text, shown: found.length, all: rows.length }) : "";
      count.textContent = fill(own.count, { shown: body.rows.length, all: found.length });
      footer.hidden = body.rows.length === found.length;
      passOnChoices();
    };
    const change = (name, value) => {
      choose(name, value);
      show();
    };

    headers.forEach((header, column) => {
      const button = element("button");
      button.append(...header.childNodes);
      header.append(button);
      button.addEventListener("click", () => {
        const order = header.getAttribute("aria-sort");
        const descending = order ? order === "ascending" : "descending" in header.dataset;
        change(sortChoice, (descending ? "-" : "") + names[column]);
      });
    });
    if (filter) {
      Object.assign(filter, { autocomplete: "off", value: chosen(filterChoice) });
      filter.addEventListener("input", () => change(filterChoice, filter.value));
    }
    showAll.addEventListener("click", () => {
      change(allChoice, "1");
      body.rows[FIRST_ROWS].querySelector("a")?.focus(); // the button is gone, and the keyboard goes on from here
    });
    addEventListener("beforeprint", () => show(Infinity));
    addEventListener("afterprint", () => show());
    show();
  });
  passOnChoices();

  // Paper cannot be unfolded.
  addEventListener("beforeprint", () => {
    const folded = document.querySelectorAll("details:not([open])");
    const unfold = (open) => folded.forEach((details) => (details.open = open));
    unfold(true);
    addEventListener("afterprint", () => unfold(false), { once: true });
  });

  // A written page cannot know when it will be read. Two days allow for time zones.
  for (const banner of document.querySelectorAll("[data-written]")) {
    banner.hidden = Date.now() - Date.parse(banner.dataset.written) < 2.5 * 86400000;
  }
}
