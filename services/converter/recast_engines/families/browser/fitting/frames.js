// A frame shows all of its document, which is fitted like the page's own.

function growFrames(found, settings, report) {
  return found.frames.filter(isShown).filter(frame => {
    const inner = frame.contentDocument;
    if (!inner?.documentElement) {
      if (frame.hasAttribute("sandbox") && frame.clientHeight > 1) report.losses.push("sandbox");
      return false;
    }
    fitDocument(inner, settings, report);
    const root = inner.documentElement, size = () => inner.scrollingElement ?? root;
    if (size().scrollWidth > frame.clientWidth + 1) {
      force(root, {zoom: Math.max(frame.clientWidth / size().scrollWidth, SMALLEST_SCALE)});
    }
    const isShort = size().scrollHeight > frame.clientHeight + 1;
    if (isShort) force(frame, {height: `${size().scrollHeight}px`, "max-height": "none", "box-sizing": "content-box"});
    const isCut = size().scrollHeight > frame.clientHeight + 20 || size().scrollWidth > frame.clientWidth + 20;
    if (isCut) report.losses.push("cut");
    return isShort;
  });
}

// Chromium slices a long frame as it would a picture, so each line that a page's end would cross moves down.
function moveLinesOffBreaks(frame, pageHeight) {
  const inner = frame.contentDocument, {top, height} = rectOf(frame);
  if (!inner?.scrollingElement || height <= pageHeight || frame.currentCSSZoom !== 1) return;
  const isFirst = top < 20;  // nothing but the body's margin is above it
  force(frame, {display: "block", ...!isFirst && {"break-before": "page", "margin-top": "0"}});
  const start = (isFirst ? top : 0) + frame.clientTop + parseFloat(getComputedStyle(frame).paddingTop);
  const range = inner.createRange();
  for (let end = pageHeight - start; end < frame.clientHeight; end += pageHeight) {
    for (let x = 10; x < frame.clientWidth; x += 40) {
      const {offsetNode: node, offset} = inner.caretPositionFromPoint(x, end) ?? {};
      if (node?.nodeType !== Node.TEXT_NODE) continue;
      // At a space, so that no word is split.
      range.setStart(node, Math.max(node.data.lastIndexOf(" ", offset), 0));
      range.collapse(true);
      const line = range.getBoundingClientRect();
      if (line.top >= end || line.bottom <= end) continue;
      const strut = inner.createElement("span");
      range.insertNode(strut);
      force(strut, {display: "inline-block", height: pixels(strut, end - line.top + line.height * 1.5)});
    }
    force(frame, {height: `${inner.scrollingElement.scrollHeight}px`, "box-sizing": "content-box"});
  }
}
