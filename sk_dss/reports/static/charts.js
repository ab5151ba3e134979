// Draws each chart from the Plotly figure that its element holds as JSON.

// Plotly would fill a band across its gaps, so each unbroken stretch becomes a polygon of its own.
function polygons({ x0, dx, low, high, name, fillcolor }) {
  const x = [], y = [];
  let stretch = [];
  for (let i = 0; i <= low.length; i++) {
    if (low[i] != null) {
      stretch.push(i);
    } else if (stretch.length) {
      const back = [...stretch].reverse();
      x.push(...[...stretch, ...back].map((day) => new Date(Date.parse(x0) + day * dx).toISOString().slice(0, 10)), null);
      y.push(...stretch.map((day) => low[day]), ...back.map((day) => high[day]), null);
      stretch = [];
    }
  }
  return { x, y, name, fillcolor, fill: "toself", mode: "none", hoverinfo: "skip" };
}

// Lets the print style sheet scale the drawing.
function makeScalable(element) {
  for (const svg of element.querySelectorAll(".main-svg")) {
    const [width, height] = [svg.getAttribute("width"), svg.getAttribute("height")];
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    element.style.setProperty("--shape", `${width} / ${height}`);
  }
}

// The page's language, as Plotly needs it: the marks in numbers, the names of months, and a day as the page writes it.
function localeOf(language) {
  const mark = (type) => new Intl.NumberFormat(language).formatToParts(12345.6).find((part) => part.type === type).value;
  const months = new Intl.DateTimeFormat(language, { month: "short" });
  const shortMonths = Array.from({ length: 12 }, (_, month) => months.format(new Date(2001, month)));
  const [dayMonth, dayMonthYear] = language === "de" ? ["%d.%m.", "%d.%m.%Y"] : ["%-d %b", "%-d %b %Y"];
  return { format: { decimal: mark("decimal"), thousands: mark("group"), shortMonths, dayMonth, dayMonthYear } };
}

const locale = "page"; // under the name "en" it would replace the defaults from which Plotly takes the rest
Plotly.register({ moduleType: "locale", name: locale, ...localeOf(document.documentElement.lang) });

// The span of days is in the address. A server sends just that many; a written page holds all that it offers.
const spans = [...document.querySelectorAll("[data-days]")];
const asked = new URLSearchParams(location.search).get("days");
const { last, usual } = document.querySelector(".spans")?.dataset ?? {};
const span = spans.find((link) => link.dataset.days === asked) ?? spans.find((link) => link.dataset.days === usual);
span?.setAttribute("aria-current", "true");

function withSpan(layout) {
  if (!span || layout.meta) return layout;
  const day = (back) => new Date(Date.parse(last) - back * 86400000).toISOString().slice(0, 10);
  return { ...layout, xaxis: { ...layout.xaxis, range: [day(span.dataset.days), day(-2)] } };
}

for (const element of document.querySelectorAll(".chart")) {
  const { data, layout } = JSON.parse(element.textContent);
  const axis = { automargin: true, gridcolor: "#e9edf0", zerolinecolor: "#c5ced6" };
  const defaults = {
    height: 340,
    margin: { l: 55, r: 15, t: 15, b: 30 },
    font: { family: getComputedStyle(element).fontFamily, size: 12, color: "#3b4a57" },
    colorway: ["#0b6a8f", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"],
    template: { layout: { xaxis: axis, yaxis: axis }, data: { scatter: [{ error_y: { thickness: 1.2 } }] } },
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a finger scrolls the page
  };
  const traces = data.map((trace) => (trace.type === "band" ? polygons(trace) : trace));
  Plotly.newPlot(element, traces, { ...defaults, ...withSpan(layout) }, { responsive: true, displayModeBar: false, locale }).then(() => {
    makeScalable(element);
    element.on("plotly_afterplot", () => makeScalable(element));
    if (layout?.meta === "links") element.on("plotly_click", ({ points }) => location.assign(points[0].customdata));
  });
}
