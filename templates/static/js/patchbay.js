import { filter } from "./filtering.js";
import "./requests.js";
import "./submitting.js";
import { toast } from "./toast.js";
import "./unsaved.js";

const within = (root, selector) => [...(root.matches(selector) ? [root] : []), ...root.querySelectorAll(selector)];

/** On a phone a row becomes a list, and each cell after the first shows its column's heading. */
function labelCells(row) {
  const headings = row.closest("table").tHead.rows[0].cells;
  for (const cell of [...row.cells].slice(1)) {
    const heading = headings[cell.cellIndex];
    if (heading && !heading.querySelector(".visually-hidden")) cell.dataset.label = heading.textContent;
  }
}

function prepare(root) {
  within(root, ".pb-table > tbody > tr").forEach(labelCells);
  within(root, "[data-filter-list]").forEach(filter);
  within(root, "[data-focus]")[0]?.focus();
}

/** A link to a field, or to the part of a page that holds one, lands in that field. */
function focusAnchor() {
  const target = document.querySelector(":target");
  if (!target || target.id === "main") return;
  within(target, "input:not([type=hidden]), select, textarea")[0]?.focus();
}

async function copy(button) {
  const label = button.querySelector("[aria-live]");
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
  } catch {
    toast("Your browser would not copy this. Select the text and copy it yourself.", "danger");
    return;
  }
  label.textContent = "Copied";
  setTimeout(() => (label.textContent = "Copy"), 2000);
}

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".pb-menu[open]")) menu.open = menu.contains(target);
  if (target.closest("[data-copy]")) copy(target.closest("[data-copy]"));
  if (target.closest("[data-go-back]")) history.back();
});

document.addEventListener("keydown", (event) => {
  const menu = event.key === "Escape" && document.querySelector(".pb-menu[open]");
  if (!menu) return;
  event.preventDefault();
  menu.open = false;
  menu.querySelector("summary").focus();
});

document.addEventListener("htmx:load", ({ target }) => target !== document.body && prepare(target));
addEventListener("hashchange", focusAnchor);
// The browser may keep this page for its Back button.
addEventListener("pagehide", () => document.querySelectorAll("[data-secret]").forEach((secret) => secret.remove()));

const tab = document.querySelector(".pb-tabs [aria-current]");
if (tab) tab.parentElement.scrollLeft = tab.offsetLeft - tab.parentElement.clientWidth / 2;
prepare(document.body);
if (!document.querySelector("[data-focus]")) addEventListener("load", focusAnchor);
