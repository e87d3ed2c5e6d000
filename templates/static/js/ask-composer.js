// The box for a question: Enter sends it, and @ offers the agent's systems.
import { toast } from "./toast.js";

export function prepareComposer(form) {
  const box = form.question;
  const list = document.getElementById("mentions");
  const offered = () => [...list.children].filter((option) => !option.hidden);
  const typedMention = () => /(?<![\p{L}\p{N}_@])@([^@\n]{0,80})$/u.exec(box.value.slice(0, box.selectionStart));

  function select(chosen) {
    for (const option of list.children) option.setAttribute("aria-selected", option === chosen);
    list.hidden = !chosen;
    if (chosen) box.setAttribute("aria-activedescendant", chosen.id);
    else box.removeAttribute("aria-activedescendant");
    chosen?.scrollIntoView({ block: "nearest" });
  }

  function offer() {
    const typed = typedMention()?.[1].toLowerCase();
    for (const option of list.children) {
      option.hidden = typed === undefined || !` ${option.dataset.name.toLowerCase()}`.includes(` ${typed}`);
    }
    select(offered()[0]);
  }

  function mention(name) {
    const start = list.hidden ? box.selectionStart : typedMention().index;
    const space = /\S$/.test(box.value.slice(0, start)) ? " " : "";
    box.setRangeText(`${space}@${name} `, start, box.selectionEnd, "end");
    select(null);
    box.focus();
  }

  function steer(event) {
    const options = offered();
    const at = options.findIndex((option) => option.ariaSelected === "true");
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move) select(options.at((at + move) % options.length));
    else if (event.key === "Enter" || event.key === "Tab") mention(options[at].dataset.name);
    else if (event.key === "Escape") select(null);
    else return;
    event.preventDefault();
  }

  box.addEventListener("input", offer);
  box.addEventListener("blur", () => select(null));
  box.addEventListener("click", () => select(null));
  box.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (!list.hidden && typedMention()) return steer(event);
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    if (!box.value.trim()) return;
    if (document.querySelector("[data-under-way]")) toast("The last question is not finished. Wait for it, or press Stop.");
    else form.requestSubmit();
  });
  list.addEventListener("mousedown", (event) => {
    event.preventDefault();
    const option = event.target.closest("[role=option]");
    if (option) mention(option.dataset.name);
  });
  for (const chip of document.querySelectorAll("[data-mention]")) {
    chip.addEventListener("click", () => mention(chip.dataset.mention));
  }

  // The question leaves the box only once the server has it.
  form.addEventListener("htmx:afterRequest", ({ detail }) => {
    if (detail.elt !== form || detail.xhr.status !== 200 || detail.xhr.getResponseHeader("HX-Redirect")) return;
    box.value = box.value.replace(detail.requestConfig.parameters.question, "");
    box.focus();
  });
}
