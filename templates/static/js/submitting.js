// Asks before a form with [data-confirm] is sent, lets no form be posted twice at once, and says what Enter presses.
// With [data-confirm-if-filled], it asks only when the field of that name holds something.
const dialog = document.getElementById("confirm");
let confirmed = null;

function ask(form, submitter, question) {
  const yes = dialog.querySelector("[value=yes]");
  yes.textContent = submitter?.dataset.label ?? submitter?.textContent.trim() ?? "Confirm";
  yes.className = submitter?.matches(".pb-btn-danger, .btn-danger") ? "btn btn-danger" : "btn btn-primary";
  dialog.querySelector("#confirm-text").textContent = question;
  dialog.returnValue = "";
  dialog.onclose = () => {
    if (dialog.returnValue !== "yes") return;
    confirmed = form;
    form.requestSubmit(submitter);
    confirmed = null;
  };
  dialog.showModal();
}

export function release(form) {
  form.removeAttribute("aria-busy");
  form.querySelector("[data-working]")?.removeAttribute("data-working");
}

// In the capture phase, so that this runs before htmx sends anything.
document.addEventListener(
  "submit",
  (event) => {
    const { target: form, submitter } = event;
    if (form.getAttribute("method") !== "post" && !form.hasAttribute("hx-post")) return;
    const busy = form.hasAttribute("aria-busy");
    const harmless = form.elements[form.dataset.confirmIfFilled]?.value === "";
    const question = confirmed === form || harmless ? null : (submitter?.dataset.confirm ?? form.dataset.confirm);
    if (busy || question) {
      event.preventDefault();
      event.stopPropagation();
      if (!busy) ask(form, submitter, question);
    } else if (!form.hasAttribute("data-download")) {
      // Makes a page that came back with errors an ordinary one, so that Back opens it instead of asking to resend.
      if (form.querySelector("[role=alert][data-focus]")) history.replaceState(history.state, "", location.href);
      form.setAttribute("aria-busy", "true");
      submitter?.setAttribute("data-working", "");
    }
  },
  true,
);

/** The button nearest to a field. Of several together it is the primary one, never just the first. */
function buttonFor(field) {
  const buttons = [...field.form.elements].filter((it) => it.type === "submit" && it.checkVisibility());
  for (let part = field.parentElement; part; part = part.parentElement) {
    const near = buttons.filter((button) => part.contains(button));
    if (near.length) return near.length === 1 ? near[0] : near.find((button) => button.matches(".btn-primary"));
  }
}

// On the window, so that a field's own handler comes first.
addEventListener("keydown", (event) => {
  const field = event.target;
  if (event.key !== "Enter" || event.isComposing || event.defaultPrevented) return;
  if (!field.matches("form[method=post] input:not([type=submit], [type=button], [type=file])")) return;
  event.preventDefault();
  if (!field.matches("[type=search], [type=checkbox]")) buttonFor(field)?.click();
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.elt.matches("form") && !detail.xhr.getResponseHeader("HX-Redirect")) release(detail.elt);
});
addEventListener("pageshow", () => document.querySelectorAll("form[aria-busy]").forEach(release));
