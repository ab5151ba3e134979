// Sorting, filtering and paging tables. Without this script a table shows the rows that its page holds.
// What the reader chose is in the address, and goes along with every link, so that Back and signing in keep it.
// The filter follows the rules of reports/filtering.py, which the workbook uses.
// A long table has the rest of its rows in a script of their own: see reports/lists.py.
"use strict";

// The braces keep these names from the other scripts. A module would too, but does not load from a disk.
{
  const PAGE_ROWS = 50;
  const MOST_AT_ONCE = 1000; // a longer table is never shown or printed whole
  const TYPING_MS = 200;
  const CHOICES = ["", "action_"].flatMap((prefix) => ["sort", "filter", "page", "all"].map((name) => prefix + name));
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

  // Each row has its `words`: labels with a tab between.
  function matching(rows, text) {
    const wanted = wordsIn(text);
    if (!wanted.length) return rows;
    for (const row of rows) row.labels ??= row.words.split("\t").map(wordsIn);
    const exact = rows.filter((row) => row.labels.some((label) => label.join(" ") === wanted.join(" ")));
    if (exact.length) return exact;
    const known = new Set(rows.flatMap((row) => row.labels.flat()));
    const has = (own, word) => (known.has(word) ? own.includes(word) : own.some((each) => each.startsWith(word)));
    return rows.filter((row) => wanted.every((word) => has(row.labels.flat(), word)));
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

  function rowOf(tr) {
    return { tr, keys: JSON.parse(tr.dataset.keys), words: tr.dataset.words, isOwn: "own" in tr.dataset };
  }

  function elementOf(row) {
    row.tr ??= element("tr", { innerHTML: row.cells });
    row.tr.toggleAttribute("data-own", row.isOwn);
    return row.tr;
  }

  // The rows in a list's script, and how many were `found`.
  function load(address) {
    return new Promise((resolve, reject) => {
      const script = element("script", { src: address, onerror: reject });
      script.onload = () => {
        script.remove();
        if (!script.list) return reject();
        const rows = script.list.rows.map(([words, keys, cells, isOwn]) => ({ words, keys, cells, isOwn }));
        resolve({ rows, found: script.list.found });
      };
      document.head.append(script);
    });
  }

  document.querySelectorAll("table[data-sortable]").forEach((table) => {
    const body = table.tBodies[0];
    const headers = [...table.tHead.rows[0].cells];
    const names = headers.map((header) => header.dataset.column);
    const filter = document.querySelector(`[data-filters="${table.id}"]`);
    const { prefix, ...own } = { ...texts, ...table.dataset }; // a table may have its own texts
    let rows = [...body.rows].map(rowOf);
    const total = Number(own.total);
    let allRows = null; // the promise of them, once they have been asked for
    let turns = 0;

    const filtered = element("p", { className: "filtered", role: "status" }); // it is printed, as the field is not
    const count = element("span");
    const [previous, next, showAll] = [texts.previous, texts.next, texts.showAll].map((textContent) =>
      element("button", { textContent, className: "quiet" }),
    );
    const footer = element("p", { className: "more" });
    footer.append(count, previous, next, showAll);
    table.parentElement.before(filtered);
    table.parentElement.after(footer);

    const text = () => (filter ? chosen(`${prefix}filter`).trim() : "");
    const sort = () => chosen(`${prefix}sort`);
    const pageAmong = (found) => Math.max(1, Math.min(parseInt(chosen(`${prefix}page`)) || 1, Math.ceil(found / PAGE_ROWS)));

    const draw = (shown, found) => {
      const page = pageAmong(found);
      const ends = [(page - 1) * PAGE_ROWS + 1, Math.min(page * PAGE_ROWS, found)];
      body.replaceChildren(...shown.map(elementOf));
      table.ariaBusy = null;
      filtered.textContent = text() ? fill(own.filtered, { text: text(), shown: found, all: total }) : "";
      count.textContent = fill(own.count, { shown: fill("{0}–{1}", ends), all: found });
      footer.hidden = shown.length === found;
      previous.disabled = page === 1;
      next.disabled = ends[1] === found;
      showAll.hidden = found > MOST_AT_ONCE || "pagedByServer" in own;
      passOnChoices();
    };

    // Among other utilities' plants, the reader's own show on the first page.
    const drawFromAll = (isWhole = chosen(`${prefix}all`)) => {
      const [name, sign] = [sort().replace(/^-/, ""), sort().startsWith("-") ? -1 : 1];
      const found = [...matching(rows, text())];
      if (names.includes(name)) found.sort((a, b) => compare(a.keys[name] ?? "", b.keys[name] ?? "", sign));
      const page = pageAmong(found.length);
      const isShown = (row, place) => Math.floor(place / PAGE_ROWS) + 1 === page || (row.isOwn && page === 1);
      draw(isWhole && found.length <= MOST_AT_ONCE ? found : found.filter(isShown), found.length);
    };

    const show = async () => {
      const turn = ++turns;
      const column = names.indexOf(sort().replace(/^-/, ""));
      if (column >= 0) {
        for (const header of headers) header.removeAttribute("aria-sort");
        headers[column].setAttribute("aria-sort", sort().startsWith("-") ? "descending" : "ascending");
      }
      if (rows.length === total) return drawFromAll();
      if (!text() && column < 0 && pageAmong(total) === 1) {
        draw(rows, total);
        if (total > MOST_AT_ONCE) return; // a shorter list is loaded at once, so that it can be printed
      } else table.ariaBusy = "true";
      try {
        if ("pagedByServer" in own) {
          const choices = Object.entries({ filter: text(), sort: sort(), page: pageAmong(total) });
          const answer = await load(choices.reduce((address, choice) => withChoice(address, ...choice), own.script));
          if (turn === turns) draw(answer.rows, answer.found);
        } else {
          ({ rows } = await (allRows ??= load(own.script)));
          if (turn === turns) drawFromAll();
        }
      } catch {
        filtered.textContent = texts.failed;
      }
    };
    const change = (name, value) => {
      choose(`${prefix}page`, "");
      choose(prefix + name, value);
      return show();
    };

    headers.forEach((header, column) => {
      const button = element("button");
      button.append(...header.childNodes);
      header.append(button);
      button.addEventListener("click", () => {
        const order = header.getAttribute("aria-sort");
        const descending = order ? order === "ascending" : "descending" in header.dataset;
        change("sort", (descending ? "-" : "") + names[column]);
      });
    });
    if (filter) {
      let typing;
      Object.assign(filter, { autocomplete: "off", value: chosen(`${prefix}filter`) });
      filter.addEventListener("input", () => {
        clearTimeout(typing);
        if (total > MOST_AT_ONCE) typing = setTimeout(() => change("filter", filter.value), TYPING_MS);
        else change("filter", filter.value);
      });
    }
    const turnPage = async (by) => {
      await change("page", pageAmong(total) + by);
      filtered.scrollIntoView({ block: "nearest" });
    };
    previous.addEventListener("click", () => turnPage(-1));
    next.addEventListener("click", () => turnPage(1));
    showAll.addEventListener("click", async () => {
      await change("all", "1");
      body.rows[PAGE_ROWS]?.querySelector("a")?.focus(); // the button is gone, and the keyboard goes on from here
    });
    addEventListener("beforeprint", () => rows.length === total && drawFromAll(true));
    addEventListener("afterprint", show);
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
