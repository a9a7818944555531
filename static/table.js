// "Analyse a table". The file stays in its input and goes along with every check, so the portal
// keeps nothing until the last step.
"use strict";

{
  const form = document.querySelector("[data-table]");
  const mapping = form.querySelector("[data-mapping]");
  let latest = 0;

  const say = (text) => form.querySelector("[data-part=check]").replaceChildren(
    Object.assign(document.createElement("div"), { className: "alert alert-warning", textContent: text }));

  // Only what follows from other answers is replaced, so that nobody loses what they are typing.
  function update(fresh) {
    if (!mapping.querySelector(".mapping")) return mapping.replaceChildren(...fresh.childNodes);
    const focused = document.activeElement.id;
    for (const part of fresh.querySelectorAll("[data-part]")) {
      const old = mapping.querySelector(`[data-part=${part.dataset.part}]`);
      if (!("key" in part.dataset) || part.dataset.key !== old.dataset.key) old.replaceChildren(...part.childNodes);
      Object.assign(old.dataset, part.dataset);
    }
    document.getElementById(focused)?.focus({ preventScroll: true });
  }

  async function send(button) {
    const mine = ++latest;
    const body = new FormData(form, button);
    form.ariaBusy = "true";
    form.inert = Boolean(button);
    button?.classList.add("btn-loading");
    try {
      const response = await fetch(location.href, { method: "POST", body, headers: { Accept: "application/json" } });
      if (response.headers.get("Content-Type") === "application/json") return location.assign((await response.json()).go);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      if (mine !== latest) return;
      const fresh = page.querySelector("[data-mapping]");
      if (fresh) update(fresh);
      else say("The portal did not take this. Load the page again, and sign in if it asks.");
    } catch {
      if (mine !== latest) return;
      say("This could not be sent. If you have changed the file since, choose it again.");
    }
    form.ariaBusy = null;
    form.inert = false;
    button?.classList.remove("btn-loading");
    if (button) form.querySelector("[data-part=check]").scrollIntoView({ block: "nearest" });
  }

  form.addEventListener("change", ({ target }) => {
    if (target.type === "file") {
      if (!target.files.length) return;
      const reading = Object.assign(document.createElement("div"), { textContent: "Reading the file…" });
      reading.dataset.part = "check";
      mapping.replaceChildren(reading);
    } else if (target.selectedOptions?.[0].closest("[data-once]")) {
      for (const other of form.querySelectorAll("[name=use]")) {
        if (other !== target && other.value === target.value) other.value = "keep";
      }
    }
    if (target.type !== "text") send();
  });

  // So that choosing the same file again, once it is corrected, counts as a change.
  form.elements.file.addEventListener("click", ({ target }) => {
    target.value = "";
    form.querySelector("[data-chosen]").textContent = "Drop a file here, or click to choose";
  });

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    event.stopPropagation();
    send(event.submitter);
  });
}
