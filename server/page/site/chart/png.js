// A picture of a figure as it is shown. Its labels are elements, so they are painted in by hand.

import { element } from "../base/dom.js";
import { Problem } from "../base/problem.js";

const MARGIN = 16;
const SCALE = 2;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {HTMLElement} figure
 */
function paintText(context, figure) {
  const texts = document.createTreeWalker(figure, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  context.textBaseline = "middle";
  for (let text; (text = texts.nextNode());) {
    range.selectNodeContents(text);
    const { left, top, width, height } = range.getBoundingClientRect();
    if (width === 0 || !text.parentElement) continue;
    const { color, fontWeight, fontSize, fontFamily } = getComputedStyle(text.parentElement);
    context.fillStyle = color;
    context.font = `${fontWeight} ${fontSize} ${fontFamily}`;
    context.fillText(text.textContent ?? "", left, top + height / 2);
  }
}

/**
 * @param {HTMLElement} figure
 * @returns {Promise<Blob>}
 */
export function pngOf(figure) {
  const box = figure.getBoundingClientRect();
  if (box.width === 0) throw new Problem("The plot has to stay in view until it is ready.");
  const [width, height] = [box.width, box.height].map((size) => SCALE * (size + 2 * MARGIN));
  const picture = element("canvas", { width, height });
  const context = picture.getContext("2d");
  if (context) {
    context.fillStyle = getComputedStyle(figure).getPropertyValue("--card");
    context.fillRect(0, 0, width, height);
    context.scale(SCALE, SCALE);
    context.translate(MARGIN - box.left, MARGIN - box.top);
    for (const canvas of figure.querySelectorAll("canvas")) {
      const place = canvas.getBoundingClientRect();
      context.drawImage(canvas, place.left, place.top, place.width, place.height);
    }
    paintText(context, figure);
  }
  return new Promise((resolve, reject) => {
    picture.toBlob((blob) =>
      blob ? resolve(blob) : reject(new Problem("The picture is too large.")),
    );
  });
}
