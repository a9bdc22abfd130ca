// A chart of stacked bars. Screen readers and keyboards get the same figures from the page's table.
import { h } from "../lib/dom.js";

// roundUp returns a top for the axis whose half is round too.
function roundUp(n) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(n, 2)));
  return unit * [1, 2, 3, 4, 6, 8, 10].find((step) => step * unit >= n && (step * unit) % 2 === 0);
}

// Each of series is [name, value of a bucket, colour].
export function barChart({ title, buckets, series, format, label }) {
  const total = (bucket) => series.reduce((sum, [, of]) => sum + of(bucket), 0);
  const top = roundUp(Math.max(...buckets.map(total)));
  const colour = (name) => ({ "--colour": `var(--${name})` });
  const column = (bucket, i) => h("div", { class: i < buckets.length / 2 ? "bucket" : "bucket late" },
    series.map(([, of, name]) => of(bucket) > 0 && h("span", { style: { ...colour(name), height: `${(100 * of(bucket)) / top}%` } })),
    h("div", { class: "tip card" }, h("strong", null, label(bucket, true)), series.map(([name, of]) => h("p", null, name, h("b", null, format(of(bucket)))))));
  return h("figure", { class: "chart card" },
    h("figcaption", null, h("h2", null, title), series.length > 1 && series.map(([name, , tone]) => h("span", { class: "legend", style: colour(tone) }, name))),
    h("div", { class: "plot", "aria-hidden": true },
      h("div", { class: "values" }, [top, top / 2, 0].map((value) => h("span", null, format(value)))),
      h("div", { class: "buckets" }, buckets.map(column)),
      h("div", { class: "times" }, [buckets[0], buckets[buckets.length >> 1], buckets.at(-1)].map((bucket) => h("span", null, label(bucket))))));
}
