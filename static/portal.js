// The little that pages do in the browser. Each behaviour is asked for by a data attribute.
"use strict";

const plotlyAddress = document.currentScript.dataset.plotly;
const all = (selector) => [...document.querySelectorAll(selector)];

function drawFigures() {
  const figures = all("[data-figure]");
  if (!figures.length) return;
  const script = Object.assign(document.createElement("script"), { src: plotlyAddress });
  script.onload = () => {
    for (const element of figures) {
      const { data, layout } = JSON.parse(element.dataset.figure);
      Plotly.newPlot(element, data, layout, {
        responsive: true,
        displaylogo: false,
        modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
        toImageButtonOptions: { format: "svg" },
      });
    }
  };
  document.head.append(script);
}

// Quickly at first, since most jobs take a moment; then less often.
function reloadWhileWaiting() {
  const waits = document.querySelector("[data-reload]") ? +(sessionStorage.waits ?? 0) + 1 : 0;
  sessionStorage.waits = waits;
  if (waits) setTimeout(() => location.replace(location.href.split("#")[0]), Math.min(400 * waits, 3000));
}

// A preview is fetched in place, so that a chosen file is still there to commit.
async function preview(form, submitter) {
  const outcome = form.querySelector("[data-outcome]");
  const say = (text) => outcome.replaceChildren(
    Object.assign(document.createElement("div"), { className: "card-body border-top", textContent: text }));
  const body = new FormData(form, submitter);
  say("Checking…");
  try {
    const response = await fetch(location.href, { method: "POST", body });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const answer = page.querySelector("[data-outcome]") ?? page.querySelector("main");
    outcome.replaceChildren(...answer.childNodes);
    outcome.scrollIntoView({ block: "nearest" });
  } catch {
    say("This could not be sent. If you have changed the file since, choose it again.");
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

document.addEventListener("change", ({ target }) => {
  // What was previewed is no longer what would be committed.
  target.form?.querySelector("[data-outcome]")?.replaceChildren();
  if (target.matches("[data-submit-on-change] select")) target.form.requestSubmit();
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

drawFigures();
reloadWhileWaiting();
