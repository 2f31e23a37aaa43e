const main = document.querySelector("main");
const slides = [...main.children];
let at = 0, shown = 0;

// A derivation's steps after its first line. A row that starts with a space is the reason for the row above.
function steps(slide) {
  const found = [];
  for (const table of slide.querySelectorAll(".output mtable:not(mtable mtable)")) {
    const groups = [];
    for (const row of table.children) {
      const opening = row.children[1]?.querySelector("mo, mspace, mphantom");
      if (!groups.length || /^[=∝]$/.test(opening?.textContent)) groups.push([]);
      groups.at(-1).push(row);
    }
    found.push(...groups.slice(1));
  }
  return found;
}

function draw() {
  const slide = slides[at];
  slides.forEach((each) => each.classList.toggle("current", each === slide));
  steps(slide).forEach((rows, k) => rows.forEach((row) => row.classList.toggle("waiting", k >= shown)));
  for (let size = 3.9; size > 1.7; size *= 0.95) {
    slide.style.fontSize = `${size}vh`;
    if (slide.scrollHeight <= slide.clientHeight && slide.scrollWidth <= slide.clientWidth) break;
  }
  document.querySelector("footer").textContent = `${at + 1} / ${slides.length}`;
  history.replaceState(null, "", `#${at + 1}`);
}

function go(to, unfolded = false) {
  at = Math.max(0, Math.min(to, slides.length - 1));
  shown = unfolded ? steps(slides[at]).length : 0;
}

const forward = () => (shown < steps(slides[at]).length ? shown++ : at < slides.length - 1 && go(at + 1));
const back = () => (shown > 0 ? shown-- : at > 0 && go(at - 1, true));
const keys = {
  arrowright: forward, pagedown: forward, " ": forward, arrowleft: back, pageup: back,
  home: () => go(0), end: () => go(slides.length), c: () => main.classList.toggle("no-code"),
};

addEventListener("keydown", (event) => {
  const action = keys[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
  draw();
});
addEventListener("resize", draw);
addEventListener("toggle", draw, true);
addEventListener("load", draw);
go((parseInt(location.hash.slice(1)) || 1) - 1);
draw();
