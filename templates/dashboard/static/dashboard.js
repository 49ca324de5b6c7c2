// Every page works without this. It adds keys, filters that apply at once, and live progress.
import { follow } from "./live.js";

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];

function applyFilters(form, focused) {
  const query = new URLSearchParams();
  for (const { name, value, dataset } of form.elements) {
    if (name && value !== (dataset.usual ?? "")) query.set(name, value);
  }
  sessionStorage.setItem("focus", focused?.id ?? "");
  location.assign(location.pathname + (query.size ? `?${query}` : ""));
}

function showChoice(select) {
  select.parentElement.querySelector("b").textContent = select.value && select.selectedOptions[0].text;
}

for (const form of all("[data-filters]")) {
  // Arrows and typing change a closed list at each key. Such a choice is shown, and waits for Enter or for leaving.
  let stepping = false;
  let unapplied = false;
  const reset = () => {
    form.reset();
    form.querySelectorAll("select").forEach(showChoice);
    stepping = unapplied = false;
  };
  const apply = (focused) => {
    unapplied = false;
    applyFilters(form, focused);
  };
  form.addEventListener("keydown", (event) => {
    const { key, target, altKey } = event;
    if (!target.matches("select") || key === " ") return;
    if (key === "Escape") return reset();
    stepping = key !== "Enter" && !altKey;
    if (key === "Enter" && unapplied) {
      event.preventDefault();
      apply(target);
    }
  });
  form.addEventListener("pointerdown", () => (stepping = false));
  form.addEventListener("change", ({ target }) => {
    if (!target.matches("select")) return;
    showChoice(target);
    if (stepping) unapplied = true;
    else apply(target);
  });
  form.addEventListener("focusout", ({ relatedTarget }) => unapplied && apply(relatedTarget));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    apply(document.activeElement);
  });
  addEventListener("pageshow", reset); // Back would bring the form as it was left, and not as its address says
}

// A double click sends a form once.
const sent = new Set();
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (sent.has(event.target)) event.preventDefault();
  sent.add(event.target);
  setTimeout(() => sent.delete(event.target), 2000);
});
document.getElementById(sessionStorage.getItem("focus"))?.focus();
sessionStorage.removeItem("focus");

if (one("[data-list]")) sessionStorage.setItem("list", location.pathname + location.search);
for (const link of all("[data-back]")) link.href = sessionStorage.getItem("list") ?? "/";
one(".tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
const { search } = location;
if (one("[data-notice], [data-page]")) history.replaceState(null, "", one("[data-page]")?.dataset.page ?? location.pathname);

function step(by) {
  const rows = all("[data-row]");
  rows[Math.max(rows.indexOf(document.activeElement) + by, 0)]?.focus();
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  x: () => document.activeElement.closest(".pick")?.querySelector("input").click(),
  "/": () => one("[type=search]")?.select(),
  "[": () => one("[rel=prev]")?.click(),
  "]": () => one("[rel=next]")?.click(),
  u: () => one("[data-back]") && one("[data-back]").click(),
  "?": () => one("#keys")?.showModal(),
};
let lastKey = "";
document.addEventListener("keydown", (event) => {
  if (event.target.matches("input:not([type=checkbox]), select, textarea")) {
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

if (one("[data-pulse]")) follow(one("[data-pulse]").dataset, search);
