// The page's view. It sends what the student does to Python, and shows the HTML that comes back.
// Whatever is typed stays in the browser's storage until Python says that it has been saved.

const PATIENCE = 4000; // milliseconds without a reply, after which the student is told

function render({ model, el }) {
  const view = Math.random().toString(36).slice(2);
  const prefix = `clinedu:${model.get("record")}:`;
  const manager = model.widget_manager;
  const bookmark = `clinedu-place:${manager?.context?.path}:${JSON.stringify(model.get("start"))}`;
  el.innerHTML = `<div class="clinedu-page mathjax_ignore" data-lm-suppress-shortcuts="true">
    <div class="screen"><p class="quiet">Opening…</p></div>
    <div class="alerts"><p class="warning" role="alert"></p>
    <p class="warning stalled" role="alert" hidden>Python is busy, or has been restarted. What you type is kept in this browser.
    After a restart, press ▶ in the toolbar to carry on.</p></div></div>`;
  const root = el.firstChild;
  const [screen, warning, stalled] = [".screen", ".warning", ".stalled"].map((name) => root.querySelector(name));
  let place = {};

  // One request is out at a time, so replies cannot cross, and typing never builds up a backlog.
  const queue = [];
  let out = null;
  let count = 0;
  let timer;

  function ask(request) {
    const last = queue.at(-1);
    if (request.action === "type" && last?.action === "type" && last.key === request.key) queue.pop();
    queue.push(request);
    sendNext();
  }

  function sendNext() {
    if (out || !queue.length) return;
    out = { ...queue.shift(), view, number: ++count };
    root.setAttribute("aria-busy", "true");
    timer = setTimeout(stall, PATIENCE);
    try {
      model.send(out);
    } catch {
      stall(); // the kernel has gone
    }
  }

  function stall() {
    stalled.hidden = false;
    if (place.screen) sessionStorage.setItem(bookmark, JSON.stringify(place));
  }

  function receive(reply) {
    if (reply.view !== view || reply.number !== out?.number) return;
    const request = out;
    out = null;
    clearTimeout(timer);
    stalled.hidden = true;
    sessionStorage.removeItem(bookmark);
    if (warning.textContent !== reply.warning) warning.textContent = reply.warning;
    if (reply.saved) for (const draft of request.drafts ?? [request]) forget(draft, reply.taken);
    if (reply.screen) turn(reply, request);
    else if (request.attempt === place.attempt && request.question === place.question) fill(reply.slots ?? {});
    root.setAttribute("aria-busy", "false");
    sendNext();
  }

  function forget(draft, taken) {
    if (!draft.key || (taken && !taken.includes(draft.key))) return;
    const kept = JSON.parse(localStorage.getItem(draft.key));
    if (JSON.stringify(kept?.value) === JSON.stringify(draft.value)) localStorage.removeItem(draft.key);
  }

  function turn(reply, request) {
    place = reply.place;
    screen.innerHTML = reply.screen;
    const clock = screen.querySelector("[data-left]");
    if (clock) clock.deadline = Date.now() + 1000 * clock.dataset.left;
    tick();
    screen.querySelectorAll("textarea").forEach(fit);
    screen.querySelectorAll("a[data-file]").forEach(connect);
    if (request.first) {
      // Running the cell has scrolled past it. An old sheet has many pages, each on one question, and those stay put.
      if (!model.get("start").question) root.closest(".jp-Cell")?.scrollIntoView({ block: "start" });
      return;
    }
    const wanted = request.focus && screen.querySelector(`[data-part="${request.focus}"] :is(input, textarea)`);
    (wanted || screen.querySelector("h2")).focus({ preventScroll: true });
    (wanted || root).scrollIntoView({ block: wanted ? "center" : "start" });
  }

  // JupyterLab then opens the file in a tab of its own, as it does for a link in a Markdown cell.
  async function connect(link) {
    const { resolver, linkHandler } = manager?.rendermime ?? {};
    if (resolver && linkHandler) linkHandler.handleLink(link, decodeURIComponent(await resolver.resolveUrl(link.dataset.file)));
  }

  function fill(slots) {
    for (const [name, html] of Object.entries(slots)) {
      const slot = screen.querySelector(`[data-slot="${name}"]`);
      const [kind, part] = name.split(":");
      const typedSince = queue.some((request) => request.action === "type" && request.part === part);
      if (!typedSince) slot?.classList.remove("stale");
      if (!slot || (kind === "control" ? typedSince : kind !== "checklist" && slot.shown === html)) continue;
      const focused = slot.contains(document.activeElement);
      slot.innerHTML = slot.shown = html;
      slot.querySelectorAll("textarea").forEach(fit);
      if (focused) slot.closest("[data-part]").querySelector("input, textarea")?.focus();
    }
  }

  function fit(box) {
    box.rows = Math.max(box.dataset.rows, box.value.split("\n").length + 1);
  }

  function tick() {
    const clock = screen.querySelector("[data-left]");
    if (!clock) return;
    const left = Math.round((clock.deadline - Date.now()) / 1000);
    const two = (number) => String(Math.floor(number)).padStart(2, "0");
    const size = Math.abs(left);
    const time = `${Math.floor(size / 3600)}:${two((size / 60) % 60)}:${two(size % 60)}`;
    clock.textContent = left < 0 ? `Time is up: ${time} over` : `${time} left`;
    clock.classList.toggle("late", left < 300);
  }

  function valueOf(card) {
    const control = card.querySelector(".control");
    const inputs = (within, which) => [...within.querySelectorAll(which)].map((input) => input.value);
    if (control.matches(".choice")) return inputs(control, ":checked");
    if (control.matches(".grid")) return [...control.children].map((row) => inputs(row, "input"));
    return control.value;
  }

  function about(card, action) {
    const request = { ...place, action, part: card.dataset.part };
    if (action === "tick") request.value = [...card.querySelectorAll(".checklist :checked")].map((box) => +box.value);
    if (action === "try") request.call = card.querySelector(".call").value;
    if (["type", "check", "try"].includes(action)) request.value = valueOf(card);
    return request;
  }

  root.addEventListener("input", ({ target }) => {
    const card = target.closest("[data-part]");
    if (target.closest(".checklist")) ask(about(card, "tick"));
    if (!target.closest(".control")) return;
    if (target.matches("textarea")) fit(target);
    card.querySelector("[data-slot^=feedback]").classList.add("stale");
    const key = `${prefix}${place.question}:${place.attempt}:${card.dataset.part}`;
    const draft = { ...about(card, "type"), key, view, time: Date.now() / 1000 };
    try {
      localStorage.setItem(key, JSON.stringify(draft));
    } finally {
      ask(draft);
    }
  });

  root.addEventListener("click", (event) => {
    const button = event.target.closest("button[data-action]");
    if (!button) return;
    const card = button.closest("[data-part]");
    const { action, screen: named } = button.dataset;
    ask({ ...(card ? about(card, action) : named ? {} : place), ...button.dataset });
  });

  root.addEventListener("keydown", (event) => {
    // The notebook would take the focus away, or act on the key. And there is nothing for Ctrl+S to save.
    event.stopPropagation();
    if (event.key === "s" && (event.ctrlKey || event.metaKey)) event.preventDefault();
    const { target } = event;
    const card = target.closest("[data-part]");
    if (event.key !== "Enter" || event.isComposing || !card || !target.closest(".control, .call")) return;
    if (target.matches("textarea") && !(event.shiftKey || event.ctrlKey || event.metaKey)) {
      if (!target.matches(".function")) return;
      const line = target.value.slice(0, target.selectionStart).split("\n").at(-1);
      document.execCommand("insertText", false, `\n${line.match(/^ */)[0]}${line.trimEnd().endsWith(":") ? "    " : ""}`);
    } else {
      ask(about(card, target.matches(".call") ? "try" : target.matches(".written") ? "type" : "check"));
    }
    event.preventDefault();
  });

  function refresh() {
    if (place.screen !== "question" || out || !root.offsetParent) return;
    const cards = [...screen.querySelectorAll("[data-part]:has(.control)")];
    ask({ ...place, action: "refresh", values: Object.fromEntries(cards.map((card) => [card.dataset.part, valueOf(card)])) });
  }

  root.addEventListener("focusin", (event) => root.contains(event.relatedTarget) || refresh());
  window.addEventListener("focus", refresh);
  model.on("msg:custom", receive);
  const ticking = setInterval(tick, 500);

  const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix));
  const start = JSON.parse(sessionStorage.getItem(bookmark)) ?? model.get("start");
  if (keys.length) ask({ action: "recover", drafts: keys.map((key) => JSON.parse(localStorage.getItem(key))) });
  ask({ action: "show", first: true, ...start });

  return () => {
    clearInterval(ticking);
    clearTimeout(timer);
    window.removeEventListener("focus", refresh);
    model.off("msg:custom", receive);
  };
}

export default { render };
