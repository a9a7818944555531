// Sending instrument files: dropped folders, the limits before anything is sent, and progress.
"use strict";

const sending = () => document.querySelector("[data-sending]");
const filesBox = () => document.querySelector("input[name=files]");

function tell(text, fraction) {
  const box = sending();
  const bar = box.querySelector("progress");
  box.hidden = false;
  box.querySelector("[role=status]").textContent = text;
  bar.hidden = fraction === undefined;
  if (typeof fraction === "number") bar.value = fraction;
  else bar.removeAttribute("value");
}

// The server drops a file's folders unless they are joined with its own mark.
function choose(pathsAndFiles) {
  const chosen = new DataTransfer();
  for (const [path, file] of pathsAndFiles) {
    const name = path.split("/").filter(Boolean).join(sending().dataset.folderMark);
    chosen.items.add(new File([file], name.slice(-250)));
  }
  filesBox().files = chosen.files;
  filesBox().dispatchEvent(new Event("change", { bubbles: true }));
  tell(`${pathsAndFiles.length.toLocaleString("en")} files are ready to upload.`);
}

async function walk(entry) {
  if (entry.isFile) return [[entry.fullPath, await new Promise((ok, no) => entry.file(ok, no))]];
  const reader = entry.createReader();
  const found = [];
  // A folder gives its entries a hundred at a time.
  for (let some; (some = await new Promise((ok, no) => reader.readEntries(ok, no))).length; ) {
    found.push(...(await Promise.all(some.map(walk))).flat());
  }
  return found;
}

document.addEventListener("drop", async (event) => {
  if (event.target !== filesBox()) return;
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.some((entry) => entry.isDirectory)) return;
  event.preventDefault();
  tell("Looking through the folder…", null);
  try {
    choose((await Promise.all(entries.map(walk))).flat());
  } catch {
    tell("The folder could not be read. Make a zip of it, and drop that.");
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.webkitdirectory) choose([...target.files].map((file) => [file.webkitRelativePath, file]));
  else if (target === filesBox()) sending().hidden = true;
});

function pastLimit(files) {
  const { mostFiles, mostBytes, mostSize } = sending().dataset;
  if (files.length > mostFiles) return `An upload may have ${Number(mostFiles).toLocaleString("en")} files (MAX_UPLOAD_FILES). Send them in parts.`;
  if (files.reduce((sum, file) => sum + file.size, 0) > mostBytes) return `An upload may hold ${mostSize} at most (MAX_UPLOAD_BYTES). Send it in parts.`;
}

const megabytes = (bytes) => (bytes / 2 ** 20).toLocaleString("en", { maximumFractionDigits: 0 });

// On the window, so that it comes after the guard against a second click.
window.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (event.defaultPrevented || form !== filesBox()?.form) return;
  event.preventDefault();
  const stop = (why) => {
    tell(why);
    form.ariaBusy = null;
    submitter?.classList.remove("btn-loading");
  };
  const refusal = pastLimit([...filesBox().files]);
  if (refusal) return stop(refusal);
  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) =>
    tell(`Sending: ${megabytes(loaded)} of ${megabytes(total)} MB. Keep this page open.`, loaded / total);
  request.upload.onload = () => tell("Sent. Unpacking and storing the files…", null);
  request.onerror = () => stop("The files did not arrive. Check the connection, and upload them again.");
  request.onload = () => {
    const page = request.response;
    // The files stay chosen, to be sent again. A proxy's error page has no such text.
    if (request.status >= 500) return stop(page?.querySelector("[data-failure]")?.textContent
      ?? `The server did not answer (${request.status}). Upload again in a minute; no file is counted twice.`);
    if (!page?.querySelector("main")) return stop(`The server turned the upload down (${request.status}). Try fewer files at a time.`);
    // Shown as it came: fetching it again would lose its message.
    history.replaceState(null, "", request.responseURL);
    document.title = page.title;
    document.body.replaceWith(page.body);
    refreshWhileWaiting();
  };
  request.open("POST", location.href);
  request.responseType = "document";
  tell("Sending…", 0);
  request.send(new FormData(form));
});
