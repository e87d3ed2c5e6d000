// Warns before a page is left while one of its forms holds input that is not saved.
import { release } from "./submitting.js";

const WATCHED = "form[method=post]:not([hx-post]):has([name=_baseline], [data-unsaved]), form[data-watched]";
const untouched = new WeakMap();

const contents = (form) => JSON.stringify([...new FormData(form)].map(([name, value]) => [name, value.name ?? value]));

function isUnsaved(form) {
  if (form.hasAttribute("aria-busy")) return false;
  return Boolean(form.querySelector("[data-unsaved]")) || (untouched.has(form) && untouched.get(form) !== contents(form));
}

// Not at load: scripts fill in some fields, and htmx brings in forms later.
for (const first of ["focusin", "pointerdown", "keydown"]) {
  document.addEventListener(
    first,
    () => document.querySelectorAll(WATCHED).forEach((form) => untouched.has(form) || untouched.set(form, contents(form))),
    true,
  );
}

addEventListener("beforeunload", (event) => {
  if (![...document.querySelectorAll(WATCHED)].some(isUnsaved)) return;
  event.preventDefault();
  // If they stay, the button that they pressed must work again.
  document.querySelectorAll("form[aria-busy]").forEach(release);
});
