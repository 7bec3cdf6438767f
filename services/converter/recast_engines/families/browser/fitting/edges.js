// Chromium cuts off whatever lies before the start of the paper: above it, or beside it where lines begin.

const ALIGNMENTS = ["justify-content", "justify-items", "align-content", "align-items"];
const OPPOSITE = {left: "right", right: "left", top: "bottom"};

const bodyStyle = document => getComputedStyle(document.body ?? document.documentElement);
const distancePast = (side, edge) => side === "right" ? edge - innerWidth : -edge;
const isRightToLeft = document => bodyStyle(document).direction === "rtl";

// A box that is centred in less room than it needs sticks out on both sides.
// Returns the boxes that are now too short for their content.
function keepCentredOnThePaper(found) {
  const {innerWidth, innerHeight} = found.document.defaultView;
  const startsEarly = box => {
    const {left, right, top} = rectOf(box);
    return top < -SLACK || (isRightToLeft(found.document) ? right > innerWidth + SLACK : left < -SLACK);
  };
  const isRead = box => isShown(box) && contentOf(box).some(rect => rect.isProse);

  const pinned = found.positioned.filter(box => {
    const {left, right, top, bottom} = rectOf(box);
    if (!(top < -SLACK && bottom > innerHeight) && !(left < -SLACK && right > innerWidth)) return false;
    const style = getComputedStyle(box), isWatermark = style.pointerEvents === "none" || style.zIndex < 0;
    return /^(none|matrix\(1, 0, 0, 1,)/.test(style.transform) && !isWatermark && isRead(box);
  });
  for (const box of pinned) {
    force(box, {width: getComputedStyle(box).width, margin: "0 auto"});
    putInFlow(box);
  }

  const aligning = found.aligning.flatMap(box => {
    const style = getComputedStyle(box);
    const rules = ALIGNMENTS.map(name => [name, style.getPropertyValue(name)])
      .filter(([, value]) => /^(center|end|flex-end|right)$/.test(value));
    const isCut = rules.length && !startsEarly(box) && [...box.children].some(child => startsEarly(child) && isRead(child));
    return isCut ? [[box, Object.fromEntries(rules.map(([name, value]) => [name, `safe ${value}`]))]] : [];
  });
  for (const [box, rules] of aligning) force(box, rules);
  return [...pinned.map(parentOf), ...aligning.map(([box]) => box)];
}

// How far the text that is meant to be read reaches past one side of the paper.
function reachPast(side, margin) {
  const past = edge => distancePast(side, edge), end = OPPOSITE[side];
  const isPutAway = (box, text) => {
    if (!box) return false;
    const style = getComputedStyle(box), distance = past(rectOf(box)[end]);
    const isMoved = style.position !== "static" || style.transform !== "none" || style.margin.includes("-");
    if (style.position === "fixed" || (isMoved && distance >= (box.matches("a[href^='#']") ? 0 : margin))) return true;
    return (style.textIndent[0] === "-" && past(text[end]) >= margin) || isPutAway(parentOf(box), text);
  };
  let reach = 0;
  for (const text of contentOf(document.documentElement)) {
    if (text.isProse && past(text[side]) > reach && !isPutAway(parentOf(text.node), text)) reach = past(text[side]);
  }
  return reach > SLACK ? Math.ceil(reach) : 0;
}

// The page moves over. Returns whether that was enough.
function bringInFromTheMargins(found, margins) {
  if (bodyStyle(document).writingMode !== "horizontal-tb") return true;
  const root = document.documentElement, all = document.createRange();
  all.selectNodeContents(root);
  // A quick look comes first. On a long page it takes in only the large boxes, and not every line.
  const outlines = (found.elements < MOST_FOR_A_TRIAL ? [all] : [...root.querySelectorAll("body > *, table")]).map(rectOf);
  return [isRightToLeft(document) ? "right" : "left", "top"].map(side => {
    if (!outlines.some(rect => distancePast(side, rect[side]) > SLACK)) return true;
    const reach = reachPast(side, margins[side]), {width} = getComputedStyle(root);
    if (!reach || reach > 2 * innerWidth) return !reach;
    force(root, {position: "relative", [`margin-${side}`]: `${reach}px`});
    // Text that holds on to the other side would move again with each change of the page's width.
    if (side !== "top" && (reachPast(side, margins[side]) || widthNeeded() > 1)) force(root, {width});
    return !reachPast(side, margins[side]);
  }).every(Boolean);
}

// The page does not shrink for a fixed box, so that box does.
function shrinkWideFixedBoxes(found, pageWidth) {
  for (const box of found.positioned) {
    const {position, zoom} = getComputedStyle(box), {left, right} = rectOf(box);
    if (position !== "fixed" || right - left <= pageWidth || left < -SLACK || !isShown(box)) continue;
    if (contentOf(box).some(rect => rect.isProse && rect.right > pageWidth)) force(box, {zoom: zoom * pageWidth / right});
  }
}
