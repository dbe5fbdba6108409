// Runs once, in the picker. Gradio provides `element`, `trigger` and `upload`.
let latest = 0;

async function take(files) {
  if (!files.length) return;
  const mine = ++latest;
  const picker = element.querySelector(".picker");
  picker.dataset.state = "Reading…";
  trigger("clear");
  const sent = await Promise.allSettled(files.map((file) => upload(file)));
  if (mine !== latest) return;
  const lost = files.filter((_, at) => !sent[at].value?.path).map((file) => file.name);
  picker.dataset.state = lost.length ? `Could not take ${lost.join(", ")}.` : "";
  trigger("upload", { paths: sent.flatMap((each) => each.value?.path ?? []) });
}

element.addEventListener("change", ({ target }) => {
  take([...target.files]);
  target.value = "";
});

// Before any component sees it, so that a drop anywhere counts and the browser opens nothing.
for (const kind of ["dragover", "drop"]) {
  window.addEventListener(kind, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    if (kind === "drop") take([...event.dataTransfer.files]);
  }, true);
}

// The two panes at 100% move together, and stay at their place when a setting changes.
const panes = () => document.querySelectorAll("#panes .pane");
let place = [0.5, 0.5];

function move(pane) {
  pane.scrollTo(
    place[0] * pane.scrollWidth - pane.clientWidth / 2,
    place[1] * pane.scrollHeight - pane.clientHeight / 2,
  );
}

document.addEventListener("load", ({ target }) => {
  if (!target.matches?.("#panes img")) return;
  target.style.width = `${target.naturalWidth / devicePixelRatio}px`;
  move(target.parentElement);
}, true);

document.addEventListener("scroll", ({ target }) => {
  if (!target.matches?.("#panes .pane:is(:hover, :focus)") || !target.firstChild.style.width) return;
  place = [
    (target.scrollLeft + target.clientWidth / 2) / target.scrollWidth,
    (target.scrollTop + target.clientHeight / 2) / target.scrollHeight,
  ];
  for (const pane of panes()) if (pane !== target) move(pane);
}, true);

document.addEventListener("pointermove", (event) => {
  if (event.buttons === 1 && event.target.matches?.("#panes img")) {
    event.target.parentElement.scrollBy(-event.movementX, -event.movementY);
  }
});
