// Follows the conversation's last turn. The server draws all markup; this only puts it in place.
const RETRY_MS = 2000;
const NEAR_THE_END = 120;

let stream = null;
let timer = null;

const thread = () => document.getElementById("thread");
const lastTurn = () => thread().lastElementChild;
const toTheEnd = () => scrollTo(0, document.documentElement.scrollHeight);
const say = (id, words) => (document.getElementById(id).textContent = words);

/** Keeps up with a growing reply, unless the reader has scrolled back. */
function keepingUp(change) {
  const atTheEnd = innerHeight + scrollY >= document.documentElement.scrollHeight - NEAR_THE_END;
  change();
  if (atTheEnd) toTheEnd();
}

/** A key pasted into the box for a question would go to the model, so the cursor leaves it when one is asked for. */
function focusKey() {
  const fields = [...lastTurn().querySelectorAll("input[type=password]")];
  const box = document.getElementById("question");
  if (!fields.length || fields.includes(document.activeElement) || box?.value) return;
  // Among several it must not guess: a key is tested against the system whose field it is in.
  const field = fields.length === 1 ? fields[0] : fields.find((it) => `#${it.closest("section").id}` === location.hash);
  box?.blur();
  field?.focus();
}

function showHeading({ title, pinned }) {
  for (const place of document.querySelectorAll(".pb-ask [data-title]")) place.textContent = title;
  document.getElementById("pinned").hidden = !pinned;
}

function showTurn({ html }) {
  const turn = Object.assign(document.createElement("template"), { innerHTML: html }).content.firstElementChild;
  const old = document.getElementById(turn.id);
  for (const { id } of old?.querySelectorAll("details[open]") ?? []) turn.querySelector(`[id="${id}"]`)?.setAttribute("open", "");
  const focused = old?.contains(document.activeElement) && document.activeElement.closest("details")?.id;
  keepingUp(() => (old ? old.replaceWith(turn) : thread().append(turn)));
  htmx.process(turn);
  if (focused) document.getElementById(focused)?.querySelector("summary").focus({ preventScroll: true });
  focusKey();
  if (turn.dataset.state !== old?.dataset.state && turn.dataset.state !== "working") {
    const told = turn.querySelector("[data-ending]") ?? [...turn.querySelectorAll(".pb-prose:not([data-draft])")].at(-1);
    say("announcer", told?.textContent ?? "");
  }
}

function listen(afterMs = 0) {
  stream?.close();
  clearTimeout(timer);
  if (afterMs !== null) timer = setTimeout(connect, afterMs);
}

function connect() {
  if (document.hidden) return;
  stream = new EventSource(`${thread().dataset.live}?shown=${lastTurn().dataset.mark}`);
  const on = (name, handle) => stream.addEventListener(name, ({ data }) => handle(JSON.parse(data)));
  on("heading", showHeading);
  on("turn", showTurn);
  on("draft", ({ html }) => keepingUp(() => (lastTurn().querySelector("[data-draft]").innerHTML = html)));
  on("rest", ({ again_in }) => listen(again_in));
  on("gone", () => location.reload());
  stream.onopen = () => say("connection", "");
  stream.onerror = ({ target }) => {
    // Closed means that the server answered, but not with a stream: signed out, perhaps, or a proxy's error.
    const refused = target.readyState === EventSource.CLOSED;
    say("connection", refused ? "The reply cannot be followed. Reload the page if this lasts." : "Reconnecting…");
    listen(RETRY_MS);
  };
}

export function follow() {
  document.addEventListener("visibilitychange", () => listen());
  document.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target.id !== "thread") return;
    document.getElementById("chat-messages").replaceChildren();
    // The button that was pressed is gone.
    if (document.activeElement === document.body) document.getElementById("question")?.focus();
    toTheEnd();
    focusKey();
    listen();
  });
  toTheEnd();
  focusKey();
  // Going to an anchor moves the cursor once more.
  addEventListener("load", focusKey);
  listen();
}
