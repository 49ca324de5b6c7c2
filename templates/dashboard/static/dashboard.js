// Every page works without this. It adds keys, filters that apply at once, and live progress.
import { follow } from "./live.js";

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];

function applyFilters(form) {
  const query = new URLSearchParams();
  for (const { name, value, dataset } of form.elements) {
    if (name && value !== (dataset.usual ?? "")) query.set(name, value);
  }
  sessionStorage.setItem("focus", document.activeElement.id);
  location.assign(location.pathname + (query.size ? `?${query}` : ""));
}

for (const form of all("[data-filters]")) {
  // Arrow keys change a closed list on some systems, and must not leave the page at each step.
  let stepping = false;
  form.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && stepping) applyFilters(form);
    stepping = target.matches("select") && key.startsWith("Arrow");
  });
  form.addEventListener("pointerdown", () => (stepping = false));
  form.addEventListener("change", ({ target }) => target.matches("select") && !stepping && applyFilters(form));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    applyFilters(form);
  });
}
document.getElementById(sessionStorage.getItem("focus"))?.focus();
sessionStorage.removeItem("focus");

if (one("[data-list]")) sessionStorage.setItem("list", location.pathname + location.search);
one(".tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
if (one("[data-notice]")) history.replaceState(null, "", location.pathname);

function step(by) {
  const rows = all("[data-row]");
  rows[Math.max(rows.indexOf(document.activeElement) + by, 0)]?.focus();
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  "/": () => one("[type=search]")?.select(),
  "[": () => one("[rel=prev]")?.click(),
  "]": () => one("[rel=next]")?.click(),
  u: () => one("[data-back]") && location.assign(sessionStorage.getItem("list") ?? "/"),
  "?": () => one("#keys")?.showModal(),
};
let lastKey = "";
document.addEventListener("keydown", (event) => {
  if (event.target.matches("input, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (event.metaKey || (event.ctrlKey !== event.altKey)) return; // both at once is AltGr
  const page = lastKey === "g" && all("[data-go]").find((link) => link.dataset.go === event.key);
  const action = page ? () => page.click() : KEYS[event.key];
  lastKey = event.key;
  if (action) {
    event.preventDefault();
    action();
  }
});

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (dataset.theme || system) === "dark" ? "light" : "dark";
  dataset.theme = wanted === system ? "" : wanted;
  localStorage.setItem("theme", dataset.theme);
}

async function copy(button) {
  const code = button.nextElementSibling;
  if (!navigator.clipboard) return getSelection().selectAllChildren(code); // there is none over plain HTTP
  await navigator.clipboard.writeText(code.textContent);
  const picture = button.querySelector("use");
  picture.setAttribute("href", "#i-check");
  setTimeout(() => picture.setAttribute("href", "#i-copy"), 1200);
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-theme-switch]")) switchTheme();
  else if (target.closest("[data-keys]")) KEYS["?"]();
  else if (target.closest("[data-copy]")) copy(target.closest("[data-copy]"));
});

if (one("[data-pulse]")) follow(one("[data-pulse]").dataset);
