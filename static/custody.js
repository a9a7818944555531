// Printing, and the receipt of a shipment by scanning or ticking.
"use strict";

document.querySelector("[data-print]")?.addEventListener("click", () => print());

function takeReceipt(form) {
  const [scan, tally, scanned, strangers] = ["scan", "tally", "scanned", "strangers"].map(
    (name) => form.querySelector(`[data-${name}]`));
  const rows = new Map([...form.querySelectorAll("[data-label]")].map((row) => [row.dataset.label, row]));
  const lists = [...form.querySelectorAll("textarea")];
  const labelsIn = (list) => list.value.toUpperCase().split("\n").map((line) => line.trim()).filter(Boolean);
  const arrived = (state) => state !== "shipped" && state !== "missing";
  const unknown = new Set();
  let unsaved = false;

  // The lists are what is sent, and hold only changes, so a colleague's receipt is not undone.
  function show() {
    const stated = new Map(lists.flatMap((list) => labelsIn(list).map((label) => [label, list.name])));
    let here = 0;
    for (const [label, row] of rows) {
      const state = stated.get(label) ?? row.dataset.saved;
      here += arrived(state);
      if (row.dataset.state === state) continue;
      row.dataset.state = row.querySelector("select").value = state;
      Object.assign(row.querySelector("input"), { checked: arrived(state), disabled: arrived(row.dataset.saved) });
    }
    unsaved = stated.size > 0;
    tally.textContent = `${here} of ${rows.size} here${unsaved ? ", not yet saved" : ""}.`;
  }

  function mark(row, state) {
    const { label, saved } = row.dataset;
    for (const list of lists) {
      const others = labelsIn(list).filter((other) => other !== label);
      list.value = [...others, ...(list.name === state && state !== saved ? [label] : [])].join("\n");
    }
    show();
  }

  const bare = (label) => label.replaceAll("-", "");
  const spelling = new Map([...rows.keys()].map((label) => [bare(label), label]));
  const typed = () => {
    const text = scan.value.trim().toUpperCase();
    return spelling.get(bare(text)) ?? text;
  };

  function read(label) {
    const row = rows.get(label);
    if (!row) {
      unknown.add(label);
      scanned.textContent = "";
      strangers.hidden = false;
      strangers.textContent = `Not in this shipment: ${[...unknown].join(", ")}. Set aside and tell the repository.`;
      return;
    }
    const again = arrived(row.dataset.state);
    if (!again) mark(row, "received");
    const retired = "retired" in row.dataset ? " It is retired: do not run it." : "";
    scanned.textContent = `${label} ${again ? "was already" : "is"} ticked.${retired}`;
    row.scrollIntoView({ block: "nearest", behavior: "instant" });
  }

  form.addEventListener("keydown", (event) => {
    const { target, key } = event;
    // Scanners end with Enter or with Tab.
    if (target === scan && (key === "Enter" || (key === "Tab" && scan.value))) {
      event.preventDefault();
      if (scan.value.trim()) read(typed());
      scan.value = "";
    }
  });

  // Wherever the focus has gone, a scan lands in the box: in a menu, its letters would pick a state.
  document.addEventListener("keydown", ({ target, key, ctrlKey, metaKey, altKey }) => {
    if (/^\w$/.test(key) && !(ctrlKey || metaKey || altKey) && !lists.includes(target)) {
      scan.focus({ preventScroll: true });
    }
  });

  form.addEventListener("change", ({ target }) => {
    const row = target.closest("[data-label]");
    if (!row) show();
    else if (target.type !== "checkbox") mark(row, target.value);
    else mark(row, target.checked ? "received" : row.dataset.saved);
  });

  // A label typed without Enter counts too; a stranger's stops the form, so that it is noticed.
  form.addEventListener("submit", (event) => {
    const label = typed();
    scan.value = "";
    if (!label) return;
    read(label);
    if (rows.has(label)) return;
    event.preventDefault();
    event.stopPropagation();
  });

  let leaving = false;
  addEventListener("submit", (event) => (leaving = !event.defaultPrevented));
  addEventListener("beforeunload", (event) => {
    if (unsaved && !leaving) event.preventDefault();
  });
  show();
}

document.querySelectorAll("[data-receipt]").forEach(takeReceipt);
