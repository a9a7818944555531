// The little that pages do in the browser. Each behaviour is asked for by a data attribute.
"use strict";

const all = (selector) => [...document.querySelectorAll(selector)];

document.addEventListener("figure-drawn", ({ target }) => {
  if ("links" in target.dataset) target.on("plotly_click", ({ points: [{ customdata }] }) => {
    if (/^\/studies\//.test(customdata)) location.assign(customdata);
  });
});

async function fetchPage(options) {
  const response = await fetch(location.href, options);
  // A page that waits for a job must outlast an outage.
  if (response.status >= 500 && !options.method) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// Quickly at first, since most jobs take a moment; then less often. Messages and scrolling stay.
async function refreshWhileWaiting() {
  for (let waits = 1; document.querySelector("[data-reload]"); waits++) {
    await new Promise((wake) => setTimeout(wake, Math.min(300 * waits, 3000)));
    const fresh = await fetchPage({ headers: { "X-Unattended": "1" } }).then((page) => page.querySelector("main"), () => null);
    if (!fresh) continue; // The server is out of reach for now.
    fresh.querySelector("[data-messages]").prepend(...all("[data-messages] > *"));
    document.querySelector("main").replaceWith(fresh);
    Figures.watch();
  }
}

// A preview is fetched in place, so that a chosen file is still there to commit.
async function preview(form, submitter) {
  const outcome = form.querySelector("[data-outcome]");
  const say = (text) => outcome.replaceChildren(
    Object.assign(document.createElement("div"), { className: "card-body border-top", textContent: text }));
  const body = new FormData(form, submitter);
  say("Checking…");
  const waiting = outcome.firstChild;
  outcome.ariaBusy = "true";
  try {
    const page = await fetchPage({ method: "POST", body });
    const answer = page.querySelector("[data-outcome]") ?? page.querySelector("main");
    // The form was changed, or sent again, while this answer was on its way.
    if (!waiting.isConnected) return;
    outcome.replaceChildren(...answer.childNodes);
    outcome.scrollIntoView({ block: "nearest" });
  } catch {
    say("This could not be sent. If you have changed the file since, choose it again.");
  } finally {
    outcome.ariaBusy = null;
  }
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (submitter?.dataset.confirm && !confirm(submitter.dataset.confirm)) {
    event.preventDefault();
  } else if ("preview" in form.dataset && submitter?.name !== "commit") {
    event.preventDefault();
    preview(form, submitter);
  } else if (form.method === "post") {
    // A second click must not send it twice.
    if (form.ariaBusy === "true") event.preventDefault();
    form.ariaBusy = "true";
    submitter?.classList.add("btn-loading");
  }
});

let byKeyboard = false;
document.addEventListener("pointerdown", () => (byKeyboard = false));
document.addEventListener("keydown", ({ key }) => {
  byKeyboard = true;
  const menu = key === "Escape" && document.querySelector("details.menu[open]");
  if (!menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

document.addEventListener("change", ({ target }) => {
  // What was previewed is no longer what would be committed.
  target.form?.querySelector("[data-outcome]")?.replaceChildren();
  // Another marker has a direction and a threshold of its own.
  const rules = target.name === "marker" && target.form.querySelector("[data-by-marker]");
  if (rules) {
    const { direction = "higher", threshold } = JSON.parse(rules.dataset.byMarker)[target.value] ?? {};
    for (const [name, value] of Object.entries({ direction, threshold })) {
      if (target.form.elements[name]) target.form.elements[name].value = value ?? "";
    }
  }
  // An arrow key changes a menu at each step, so the keyboard has the form's button instead.
  if (target.matches("[data-submit-on-change] select") && !byKeyboard) target.form.requestSubmit();
  if (target.matches(".drop-zone input") && target.files.length) {
    const names = [...target.files].map((file) => file.name);
    const more = names.length > 5 ? ` and ${names.length - 5} more` : "";
    target.parentElement.querySelector("[data-chosen]").textContent = names.slice(0, 5).join(", ") + more;
  }
});

document.addEventListener("click", ({ target }) => {
  for (const menu of all("details.menu[open]")) menu.open = menu.contains(target);
  if (target.dataset.copy) {
    const input = document.getElementById(target.dataset.copy);
    input.select();
    navigator.clipboard?.writeText(input.value).then(() => (target.textContent = "Copied"));
  }
});

refreshWhileWaiting();
