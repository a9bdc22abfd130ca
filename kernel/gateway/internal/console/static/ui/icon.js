import { svg } from "../lib/dom.js";

const ring = "M3 10a7 7 0 1 0 14 0a7 7 0 1 0-14 0";

// Each is one stroked path on a grid of 20.
const paths = {
  chat: "M5 4h10a2 2 0 0 1 2 2v6a2 2 0 0 1-2 2H9l-4 3v-3a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2z",
  approvals: "M10 2.5l6 2.3v4.7c0 3.7-2.4 6.5-6 8-3.6-1.5-6-4.3-6-8V4.8zM7.5 10l1.8 1.8 3.3-3.6",
  sessions: "M10 3l7 3.5-7 3.5-7-3.5zM3 10l7 3.5 7-3.5M3 13.5l7 3.5 7-3.5",
  runs: "M3 5h7M6 10h8M11 15h6",
  usage: "M4.5 16v-5M10 16V4M15.5 16V8",
  modules: "M7.5 3h5v4.5h-5zM3 12.5h5V17H3zM12 12.5h5V17h-5zM10 7.5V10M5.5 12.5V10h9v2.5",
  panels: "M5 4h10a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2zM3 8h14M8 8v8",
  menu: "M3 5.5h14M3 10h14M3 14.5h14",
  plus: "M10 4.5v11M4.5 10h11",
  close: "M5.5 5.5l9 9M14.5 5.5l-9 9",
  check: "M4.5 10.5l3.5 3.5 7.5-8",
  alert: ring + "M10 6.5v4M10 13.4v.1",
  clock: ring + "M10 6v4l2.5 2",
  busy: "M10 3a7 7 0 1 1-7 7",
  send: "M10 16V4.5M5 9l5-5 5 5",
  down: "M10 4v11.5M5 11l5 5 5-5",
  stop: "M6 6h8v8H6z",
  attach: "M15.5 9.5l-5.3 5.3a3.5 3.5 0 0 1-5-5l6-6a2.4 2.4 0 0 1 3.4 3.4l-5.8 5.8a1.2 1.2 0 0 1-1.7-1.7l5-5",
  microphone: "M7.5 5.5a2.5 2.5 0 0 1 5 0v4a2.5 2.5 0 0 1-5 0zM4.5 9.5a5.5 5.5 0 0 0 11 0M10 15v2.5",
  file: "M5 3h6l4 4v10H5zM11 3v4h4",
  copy: "M7.5 7.5h9v9h-9zM12.5 4.5v-1h-9v9h1",
  reset: "M4 4v4h4M4.3 8a6.2 6.2 0 1 1 .2 4.5",
  trash: "M4 6h12M8 6V3.5h4V6M5.5 6l.7 10.5h7.6l.7-10.5",
  theme: "M16.5 11.8A6.8 6.8 0 1 1 8.2 3.5a5.9 5.9 0 0 0 8.3 8.3z",
  leave: "M8 3.5H4v13h4M8.5 10H17M14 6.5l3.2 3.5-3.2 3.5",
};

export const icon = (name) => svg("svg", { class: `icon icon-${name}`, viewBox: "0 0 20 20", "aria-hidden": true }, svg("path", { d: paths[name] }));
