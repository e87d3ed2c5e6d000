// The table of tools (search, kind filter, bulk switches), and the question before new settings destroy keys.

function toolTable(form) {
  const [search, kind, status, none] = ["search", "kind", "status", "none"].map((part) =>
    form.querySelector(`[data-tool-${part}]`),
  );
  const tools = [...form.querySelectorAll("tr[data-kind]")].map((row) => {
    const box = row.querySelector("[name=on]");
    const text = `${box.value} ${row.querySelector(".pb-tool-about").textContent}`.toLowerCase();
    return { row, box, text, saved: Boolean(row.querySelector("[name=was_on]")) };
  });

  function update() {
    const words = search.value.toLowerCase().split(/\s+/);
    const allowed = Boolean(form.elements.allow_destructive?.checked);
    for (const { row, box, text } of tools) {
      const wanted = [row.dataset.kind, ""].includes(kind.value) && words.every((word) => text.includes(word));
      if (row.hidden === wanted) row.hidden = !wanted;
      if ("barred" in box.dataset) {
        box.disabled = !allowed;
        box.checked &&= allowed;
        row.querySelector("[data-barred-note]").hidden = allowed;
      }
    }
    const shown = tools.filter(({ row }) => !row.hidden).length;
    const listed = tools.filter(({ row }) => row.dataset.state !== "gone");
    const paused = listed.filter(({ row }) => row.dataset.state === "paused").length;
    const parts = [`${listed.filter(({ box }) => box.checked).length} of ${listed.length} on`];
    if (paused) parts.push(`${paused} paused`);
    if (listed.length < tools.length) parts.push(`${tools.length - listed.length} gone`);
    if (shown < tools.length) parts.push(`${shown} shown`);
    if (tools.some(({ box, saved }) => box.checked !== saved)) parts.push("not saved yet");
    status.textContent = parts.join(" · ");
    none.hidden = shown > 0;
  }

  form.addEventListener("input", update);
  search.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  form.addEventListener("click", ({ target }) => {
    const { bulk } = target.dataset;
    if (!bulk) return;
    for (const { row, box } of tools) {
      if (!row.hidden && !box.disabled && (bulk !== "reads" || row.dataset.kind === "read")) box.checked = bulk !== "off";
    }
    update();
  });
  addEventListener("pageshow", update);
  update();
}

function askBeforeLosingKeys(form) {
  const moved = (input) => (["radio", "checkbox"].includes(input.type) ? input.checked !== input.defaultChecked : input.value !== input.defaultValue);
  const anyMoved = (selector) => [...form.querySelectorAll(selector)].some(moved);
  form.addEventListener("input", () => {
    if (anyMoved("[data-endpoint] input:not([data-harmless] *)")) {
      form.dataset.confirm = "This clears the company’s key and every person’s. People will be asked for new ones.";
    } else if (anyMoved("[name=key_mode]:not([value=both]):checked")) {
      form.dataset.confirm =
        "signsIn" in form.dataset
          ? "Accounts that this choice has no use for are disconnected now, even if you do not finish signing in."
          : "Saved keys that this choice has no use for will be destroyed.";
    } else {
      delete form.dataset.confirm;
    }
  });
}

document.querySelectorAll("[data-tool-table]").forEach(toolTable);
document.querySelectorAll("[data-settings]").forEach(askBeforeLosingKeys);
