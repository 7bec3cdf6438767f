// Pages are written for a screen that scrolls. On paper, each box must show all that could be scrolled to.

const SMALLEST_SCALE = 0.3;
const PARKED = 5000;  // nothing that is meant to be read is placed this far out
const SLACK = 4;  // pixels; a line's rectangle is a little larger than its letters
const NARROWEST_COLUMN = 100;  // pixels; a narrower box is not meant to hold a wide picture
const MOST_FOR_A_TRIAL = 20000;  // elements; a longer page takes too long to lay out twice more
const ONE_LINE_FIELDS = ["text", "search", "email", "url", "tel"];

const isRoot = box => box === box.ownerDocument.documentElement || box === box.ownerDocument.body;

const clips = (box, style) => !isRoot(box) && style.overflowY !== "visible" && style.display !== "inline";
const isShortClip = box => !isRoot(box) && !scrolls(getComputedStyle(box).overflowY)
  && box.clientHeight < Math.min(TALLEST_DELIBERATE_CLIP, innerHeight * 0.8);

function isShown(element) {
  for (let box = element; box; box = parentOf(box)) {
    if (!clips(box, getComputedStyle(box))) continue;
    if (box.clientHeight < 2 || box.clientWidth < 2) return false;
    if (isShortClip(box) && rectOf(element).top >= rectOf(box).bottom) return false;
  }
  return element.checkVisibility({visibilityProperty: true, opacityProperty: true});
}

// Menus and messages that wait beside the window would be printed, or would make the page shrink.
function removeParked(found) {
  const {documentElement: root, body, defaultView: view} = found.document;
  const isClipped = [root, body].some(box => box && ["hidden", "clip"].includes(getComputedStyle(box).overflowX));
  const parked = found.positioned.filter(box => {
    const {left, right, top, bottom, width, height} = rectOf(box), isFixed = getComputedStyle(box).position === "fixed";
    const reach = isFixed || isClipped ? 0 : PARKED;
    const isBeside = right <= -reach || left >= view.innerWidth + reach;
    return width && height && (isBeside || (isFixed && (bottom <= 0 || top >= view.innerHeight)));
  });
  for (const box of parked) force(box, {display: "none"});
}

// A field cannot break across pages, so a box that looks the same takes its place.
function unfoldFields(found) {
  const isCut = field => field.localName === "textarea"
    ? field.scrollHeight > field.clientHeight + 1 || field.scrollWidth > field.clientWidth + 1
    : ONE_LINE_FIELDS.includes(field.type) && field.scrollWidth > field.clientWidth + 1;
  const unfolded = found.fields
    .filter(field => isCut(field) && isShown(field) && getComputedStyle(field).webkitTextSecurity === "none")
    .map(field => {
      const box = found.document.createElement("div"), style = getComputedStyle(field);
      for (const name of style) box.style.setProperty(name, style.getPropertyValue(name));
      force(box, {
        display: "block", height: "auto", "max-height": "none", overflow: "visible",
        "white-space": "pre-wrap", "overflow-wrap": "anywhere",
      });
      box.textContent = field.value;
      return [field, box];
    });
  for (const [field, box] of unfolded) {
    field.after(box);
    force(field, {display: "none"});
  }
  return unfolded.map(([, box]) => box);
}

function unfoldLists(found) {
  const cut = found.lists.filter(list => (list.multiple || list.size > 1) && list.scrollHeight > list.clientHeight + 1);
  for (const list of cut) {
    list.size = list.querySelectorAll("option, optgroup").length;
    force(list, {height: "auto", "max-height": "none"});
  }
  return cut;
}

// A page break would slice through the lines of an inline block. As floats, such columns still stand side by side.
function letTallInlinesBreak(found) {
  const tall = found.inlines.filter(box => !Object.hasOwn(KINDS, box.localName) && rectOf(box).height > innerHeight);
  const moves = [...new Set(tall.map(parentOf))].map(parent => {
    const style = getComputedStyle(parent);
    const row = [...parent.childNodes].filter(box => box instanceof Element && getComputedStyle(box).display.startsWith("inline-"));
    return [parent, style.display, row, style.direction === "rtl" ? "right" : "left", style.textAlign.endsWith("center")];
  });
  for (const [parent, display, row, side, isCentred] of moves) {
    if (display === "block") force(parent, {display: "flow-root"});
    for (const next of row.map(box => box.nextElementSibling)) if (next && !row.includes(next)) force(next, {clear: "both"});
    for (const box of row) {
      const asBlock = {display: getComputedStyle(box).display.replace("inline-", ""), width: getComputedStyle(box).width};
      force(box, row.length > 1 ? {float: side} : {...asBlock, ...isCentred && {"margin-inline": "auto"}});
    }
  }
}

// A carousel hides whole slides on purpose, and a label the end of its one line.
// A wrapper that cuts through a table or a line does not.
function cutsThroughContent(box) {
  if (box.querySelector("table")?.offsetWidth > box.clientWidth + 1) return true;
  const {left, right, height} = rectOf(box);
  const crosses = (rect, edge) => rect.isProse && rect.left < edge - SLACK && rect.right > edge + SLACK;
  const isMeant = ({node}) => height < TALLEST_DELIBERATE_CLIP
    && (box.scrollWidth > 2 * box.clientWidth || getComputedStyle(parentOf(node)).textWrapMode === "nowrap");
  return contentOf(box).some(rect => (crosses(rect, left) || crosses(rect, right)) && !isMeant(rect));
}

// Code wraps. Anything else shrinks inside its pane, so that the rest of the page keeps its size.
function fitWidePanes(found) {
  const wide = found.clipping.filter(box => {
    if (isRoot(box) || box.scrollWidth <= box.clientWidth + 1 || !isShown(box)) return false;
    return scrolls(getComputedStyle(box).overflowX) || cutsThroughContent(box);
  }).map(box => [box, box.clientWidth / box.scrollWidth, [...box.children].map(child => [child, getComputedStyle(child).zoom])]);
  for (const [box, scale, children] of wide) {
    const hasOwnText = [...box.childNodes].some(node => node.nodeType === Node.TEXT_NODE && node.data.trim());
    if (hasOwnText || box.matches("pre, code, :has(> pre)")) {
      for (const part of [box, ...box.querySelectorAll("pre, code")]) {
        force(part, {"white-space": "pre-wrap", "overflow-wrap": "anywhere"});
      }
    } else if (scale >= SMALLEST_SCALE) {
      for (const [child, zoom] of children) force(child, {zoom: zoom * scale * 0.99});
    }
    force(box, {overflow: "visible"});
  }
  return wide.map(([box]) => box);
}

function cutsOffItsEnd(box) {
  if (box.scrollHeight <= box.clientHeight + 1 || !isShown(box)) return false;
  const style = getComputedStyle(box), end = rectOf(box).bottom;
  if (isRoot(box) || scrolls(style.overflowY)) return true;
  if (!clips(box, style) || style.webkitLineClamp !== "none") return false;  // an ellipsis says that there is more
  const texts = [...contentOf(box).filter(rect => rect.isProse)];
  if (!isShortClip(box)) return texts.some(rect => rect.bottom > end + 2);
  // One that shows none of its text has a picture in its place.
  return texts.some(rect => rect.top < end - SLACK) && texts.some(rect => rect.bottom > end + 2 * SLACK);
}

// A short box that ends between two lines may be meant to, like a closed menu. One that slices a line is not.
function slicesALine(box) {
  const range = box.ownerDocument.createRange(), end = rectOf(box).bottom;
  return contentOf(box).some(({isProse, node}) => {
    if (!isProse) return false;
    range.selectNodeContents(node);
    return [...range.getClientRects()].some(line => line.top < end - SLACK && line.bottom > end + SLACK);
  });
}

// A fixed box does not go on to the next page.
function runsOffThePage(box) {
  const {innerHeight} = box.ownerDocument.defaultView, style = getComputedStyle(box);
  if (style.position !== "fixed" || rectOf(box).top > innerHeight / 2 || !isShown(box)) return false;
  const isOnShow = rect => style.overflowY === "visible" || rect.top < rectOf(box).bottom;
  return contentOf(box).some(rect => rect.isProse && rect.bottom > innerHeight + SLACK && isOnShow(rect));
}

// These boxes, and those around them, become as tall as their content. None becomes shorter.
function grow(boxes) {
  const before = new Map();
  for (let box of boxes) {
    for (; box && !before.has(box); box = parentOf(box)) {
      const style = getComputedStyle(box), around = parentOf(box) && getComputedStyle(parentOf(box));
      before.set(box, {
        height: style.height, rect: rectOf(box), top: style.top, bottom: style.bottom,
        isPositioned: isPositioned(style),
        isInColumn: around?.display.endsWith("flex") && around.flexDirection.startsWith("column"),
        rows: style.display.endsWith("grid") && style.gridTemplateRows.includes("px") && style.gridTemplateRows,
        clipsSides: !isRoot(box) && ["hidden", "clip"].includes(style.overflowX),
      });
    }
  }
  for (const [box, was] of before) {
    force(box, {height: "auto", "max-height": "none", "overflow-y": "visible", contain: "none"});
    if (was.rect.height <= innerHeight + 1) force(box, {"min-height": was.height});
    force(box, {"overflow-x": was.clipsSides ? "clip" : "visible"});
    if (was.isInColumn) force(box, {"flex-basis": "auto", "flex-shrink": "0"});
    if (was.rows) force(box, {"grid-template-rows": was.rows.replace(/[\d.]+px/g, "minmax($&, auto)")});
    if (was.isPositioned) force(box, {position: "absolute", top: was.top, bottom: "auto"});
  }
  // The tallest positioned pane in each box joins the flow, so that what is pinned below it moves down.
  const panes = [...before].filter(([box, was]) => was.isPositioned && rectOf(box).height > was.rect.height + 1);
  panes.sort(([one], [other]) => rectOf(one).bottom - rectOf(other).bottom);
  for (const [parent, [box, was]] of new Map(panes.map(pane => [parentOf(pane[0]), pane]))) joinFlow(box, parent, was);
}

function joinFlow(box, parent, was) {
  const place = rectOf(box), root = box.ownerDocument.documentElement;
  const isBeside = other => !isPositioned(getComputedStyle(other)) && rectOf(other).bottom > was.rect.top + SLACK;
  if ([...parent.children].some(isBeside)) {  // it is a sidebar, and would push the text beside it down
    return force(parent, {"min-height": pixels(parent, place.bottom - rectOf(parent).top)});
  }
  if (getComputedStyle(parent).display === "block") force(parent, {display: "flow-root"});
  force(root, {position: "relative"});
  force(box, {position: "relative", inset: "auto", margin: "0", "box-sizing": "border-box", width: pixels(box, place.width)});
  const now = rectOf(box), start = getComputedStyle(parent).direction === "rtl" ? "right" : "left";
  force(box, {
    [`margin-${start}`]: pixels(box, start === "left" ? place.left - now.left : now.right - place.right),
    "margin-top": pixels(box, place.top - now.top), "margin-bottom": `max(0px, ${was.bottom})`,
  });
}

function openPanes(found, tooShort) {
  const cut = found.clipping.filter(box => cutsOffItsEnd(box) && (!isShortClip(box) || slicesALine(box)));
  grow([...tooShort, ...cut, ...found.positioned.filter(runsOffThePage)]);
}

// How many times as wide as the paper the page's content is.
function widthNeeded() {
  const root = document.documentElement;
  if (Math.max(root.scrollWidth, document.body?.scrollWidth ?? 0) <= innerWidth + 1) return 1;
  const isMirrored = isRightToLeft(document);
  let end = innerWidth;
  for (const {left, right} of contentOf(root)) end = Math.max(end, isMirrored ? innerWidth - left : right);
  return end / innerWidth;
}

// A page that shrinks is laid out wider, which is no help to a box with `width: 100%` and padding.
function holdWidthIfItWouldGrow(needed) {
  const root = document.documentElement, body = document.body ?? root, before = root.style.cssText;
  const {width, marginLeft, marginRight} = getComputedStyle(body);
  force(root, {width: `${needed * innerWidth}px`});
  const grows = widthNeeded() > needed + SLACK / innerWidth;
  root.style.cssText = before;
  if (grows) force(body, {width, "margin-left": marginLeft, "margin-right": marginRight});
}

// At most. It cuts off the rest, and does not shrink a page that runs from right to left.
const chromiumShrinksBy = () => isRightToLeft(document) ? 1 : 1.5;

// A mail's body shrinks without its headers, which keep their size.
function shrinkAlone(box, report) {
  const overflows = () => box.scrollWidth > box.clientWidth + 1, width = box.clientWidth;
  if (!overflows()) return;
  const scale = 0.995 * width / box.scrollWidth;
  force(box, {zoom: Math.max(scale, SMALLEST_SCALE)});
  if (scale < SMALLEST_SCALE) {
    force(box, {"overflow-x": "clip"});
    report.losses.push("wide");
  } else if (overflows()) {  // what is too wide grows with the box
    force(box, {width: `${width}px`, "margin-inline-end": "auto"});
  }
}

// Returns how much is left for Chromium to shrink.
function shrinkToPaper(found) {
  const root = document.documentElement;
  if (getComputedStyle(document.body ?? root).writingMode !== "horizontal-tb") return 1;  // its pages go sideways
  const needed = widthNeeded();
  if (needed > 1) for (const box of [root, document.body ?? root]) force(box, {overflow: "visible"});
  if (needed > 1 && found.elements < MOST_FOR_A_TRIAL) holdWidthIfItWouldGrow(needed);
  const most = chromiumShrinksBy();
  if (needed <= most) return needed;
  const body = document.body ?? root;  // to zoom the root would shrink the paper's margins too
  force(body, {zoom: getComputedStyle(body).zoom * Math.max(0.995 / needed, SMALLEST_SCALE * most)});
  return widthNeeded();
}

// Only these get a limit to their width. In a table, any picture that has one gives way to the text beside it.
function narrowWidePictures(found) {
  const paper = found.document.documentElement.clientWidth;
  const wide = found.pictures.filter(picture => {
    if (picture.localName !== "img" || picture.width <= NARROWEST_COLUMN) return false;
    let box = parentOf(picture);
    while (["inline", "contents"].includes(getComputedStyle(box).display)) box = parentOf(box);
    const style = getComputedStyle(box), isCropped = clips(box, style) && !scrolls(style.overflowX);
    if (box.clientWidth < NARROWEST_COLUMN || isPositioned(getComputedStyle(picture))) return false;
    return picture.width > paper || (picture.width > box.clientWidth + 1 && !isCropped);
  });
  for (const picture of wide) picture.dataset.recastWide = "";
  for (const picture of wide.filter(each => each.width < NARROWEST_COLUMN)) delete picture.dataset.recastWide;
}

// A picture keeps its shape when the defaults narrow it, or when it would be sliced across pages.
function fitPictures(found, pageHeight) {
  const changes = found.pictures.map(picture => {
    const width = picture.computedStyleMap().get("width"), {height} = rectOf(picture);
    const isTall = height > pageHeight + 1 && !isPositioned(getComputedStyle(picture)) && !picture.ownerSVGElement;
    const isNarrowed = width?.unit === "px" && width.value > picture.offsetWidth + 1;
    return [picture, {
      ...(isTall || isNarrowed) && getComputedStyle(picture).objectFit === "fill" && {"object-fit": "contain"},
      ...isTall && {"max-height": pixels(picture, pageHeight - 24)},  // leaves room for the body's margins
    }];
  });
  for (const [picture, rules] of changes) {
    if (rules["max-height"] && picture.localName === "svg" && !picture.hasAttribute("viewBox")) {
      picture.setAttribute("viewBox", `0 0 ${picture.clientWidth} ${picture.clientHeight}`);
    }
    if (Object.keys(rules).length) force(picture, rules);
  }
}
