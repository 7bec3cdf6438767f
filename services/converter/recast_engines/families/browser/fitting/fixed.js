// A fixed box is printed on every page, over whatever is there. That suits a watermark, and a footer for which
// the author left room. Only a print shows whether a box covers a line: see covering.py.

const TALLEST_BAR = 0.25;  // of the page
const NEAR_EDGE = 0.06;
let overlays = [];

const isOpaque = colour => !/^rgba\(.*, 0(\.[0-4]\d*)?\)$/.test(colour);

function hasBackground(box) {
  const style = getComputedStyle(box);
  return style.backgroundColor !== "rgba(0, 0, 0, 0)" || style.backgroundImage !== "none";
}

// Returns the rectangles of the boxes that could cover a line, and hides those boxes until `placeOverlays`.
function findOverlays(found) {
  overlays = found.positioned.flatMap(box => {
    const style = getComputedStyle(box), rect = rectOf(box);
    if (style.position !== "fixed" || box.offsetParent || rect.width < 2 || rect.height < 2 || !isShown(box)) return [];
    const isFaint = style.opacity < 0.6 || (!hasBackground(box) && !isOpaque(style.color));
    if (isFaint || style.zIndex < 0) return [];
    const isBar = rect.height <= innerHeight * TALLEST_BAR;
    const edge = !isBar ? null
      : rect.top < innerHeight * NEAR_EDGE ? "top" : rect.bottom > innerHeight * (1 - NEAR_EDGE) ? "bottom" : null;
    const isEmpty = !hasContent(box);
    if (edge ? isEmpty && !hasBackground(box) : ![box, ...box.querySelectorAll("*")].some(hasBackground)) return [];
    return !edge && isEmpty && isBehindText(box, found) ? [] : [{box, rect, edge, isEmpty}];
  });
  for (const overlay of overlays) {
    overlay.opacity = getComputedStyle(overlay.box).opacity;
    force(overlay.box, {opacity: "0"});
  }
  return overlays.map(({rect}) => [rect.left, rect.top, rect.right, rect.bottom]);
}

// Like the backdrop of a page whose content is stacked above it.
function isBehindText(box, found) {
  const text = contentOf(found.document.documentElement).find(rect => rect.isText);
  const stack = text ? document.elementsFromPoint(text.left + 1, (text.top + text.bottom) / 2) : [];
  return stack[0] !== box;
}

// A bar that covers a line gets room of its own on every page. Any other box is printed once, in the flow.
function placeOverlays(covering) {
  const root = document.documentElement, room = {top: 0, bottom: 0};
  const firstLine = contentOf(root).next().value?.top ?? 0;
  overlays.forEach(({box, rect, edge, isEmpty, opacity}, index) => {
    force(box, {opacity});
    if (!covering[index]) return;
    if (edge) room[edge] = Math.max(room[edge], 4 + (edge === "top" ? rect.bottom : innerHeight - rect.top));
    else if (isEmpty) force(box, {display: "none"});
    else putInFlow(box);
  });
  if (!room.top && !room.bottom) return;
  force(root, {
    "box-decoration-break": "clone", "box-sizing": "border-box", height: "auto",
    "padding-top": pixels(root, room.top), "padding-bottom": pixels(root, room.bottom),
  });
  // The author has left room on the first page already, and a body as tall as the window no longer fits it.
  const body = document.body, style = getComputedStyle(body), spare = Math.max(0, Math.min(room.top, firstLine));
  force(body, {height: "auto", "min-height": "0", display: style.display === "block" ? "flow-root" : style.display});
  force(body, {"margin-top": `calc(${style.marginTop} - ${pixels(body, spare)})`});
}

function putDialogInFlow(dialog) {
  if (dialog.matches(":modal")) dialog.close();  // or it would stay above the page, and hide that from screen readers
  dialog.open = true;
  putInFlow(dialog);
}

function putInFlow(box) {
  force(box, {position: "relative", inset: "auto", transform: "none", translate: "none", height: "auto"});
}

// Some engines draw a fixed box in the paper's margin. Chromium would put it on another page, or on none.
function rescueFromMargins(found, margins) {
  const inMargin = found.positioned.filter(box => {
    const style = getComputedStyle(box), {top, bottom} = rectOf(box);
    const isOut = (top < -4 && top >= -margins.top - 1) || (bottom > innerHeight + 4 && bottom <= innerHeight + margins.bottom + 1);
    return style.position === "fixed" && style.transform === "none" && isOut && isShown(box) && hasContent(box);
  }).map(box => [box, rectOf(box).top < 0]);
  // At the edge of the page's area it still repeats, and gets its room like any other bar.
  for (const [box, isHeader] of inMargin) force(box, isHeader ? {top: "0", bottom: "auto"} : {top: "auto", bottom: "0"});
}
