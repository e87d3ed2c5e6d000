// The half of check_page that runs in the page.
const describe = (element) => element.outerHTML.slice(0, 160);
const stop = (element) => (element.type === "radio" ? `radio buttons named ${element.name}` : element);
const reach = (event) => checks.unreached.delete(stop(event.target));
const CONTROLS = `a[href], button, input, select, textarea, summary, [role=button], [role=link], [data-copy],
  :is([hx-get], [hx-post]):not(form, [hx-trigger])`;

async function settle() {
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  for (const animation of document.getAnimations()) if (animation instanceof CSSTransition) animation.finish();
}

window.checks = {
  // The kinds of element on show, whatever their text and however many rows repeat them.
  layout() {
    const kind = (e) => `${e.tagName}.${e.classList}[${e.getAttributeNames()}]`;
    const shown = [...document.body.querySelectorAll("*")].filter((e) => e.checkVisibility());
    return [...new Set(shown.map((e) => `${kind(e.parentElement)}>${kind(e)}`))].sort().join();
  },

  async seriousFindings(onlyColours) {
    await settle();
    const runOnly = onlyColours ? ["color-contrast", "link-in-text-block"] : undefined;
    const { violations } = await axe.run({ preload: false, resultTypes: ["violations"], runOnly });
    return violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 160)} ${node.failureSummary}`));
  },

  async sidewaysScroll() {
    await settle();
    const { scrollWidth, clientWidth } = document.documentElement;
    if (scrollWidth <= clientWidth) return [];
    const wide = [...document.body.querySelectorAll("*")].findLast((e) => e.getBoundingClientRect().right > clientWidth);
    return [`scrolls sideways, to ${scrollWidth} px: ${wide ? describe(wide) : "text overflows"}`];
  },

  startTabbing() {
    const controls = [...(document.querySelector(":modal") ?? document).querySelectorAll(CONTROLS)];
    const usable = controls.filter((e) => e.checkVisibility({ visibilityProperty: true }) && !e.matches(":disabled"));
    this.unreached = new Set(usable.map(stop));
    this.focused = document.activeElement;
    addEventListener("focusin", reach);
    return this.unreached.size;
  },

  stopTabbing() {
    removeEventListener("focusin", reach);
    document.activeElement.blur();
    this.focused.focus();
    return [...this.unreached].map((control) => (control.outerHTML ? describe(control) : control));
  },
};
