// A box that is centred in less room than it needs sticks out on both sides, and paper has nothing before its start.

const ALIGNMENTS = ["justify-content", "justify-items", "align-content", "align-items"];

// Returns the boxes that are now too short for their content.
function keepCentredOnThePaper(found) {
  const {innerWidth, innerHeight} = found.document.defaultView;
  const isRightToLeft = getComputedStyle(found.document.body ?? found.document.documentElement).direction === "rtl";
  const startsEarly = box => {
    const {left, right, top} = rectOf(box);
    return top < -SLACK || (isRightToLeft ? right > innerWidth + SLACK : left < -SLACK);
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
