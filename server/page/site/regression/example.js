// Generated spectra, with a response that depends on two bands of them.

import { gaussian } from "../base/random.js";
import { tableSource } from "../base/source.js";

const ROWS = 70;
const WAVELENGTHS = Array.from({ length: 100 }, (_, j) => 400 + 3 * j);

/** @param {number} nm */
const trueCoefficient = (nm) => (nm >= 460 && nm < 505 ? 1 : nm >= 590 && nm < 620 ? -1.5 : 0);

export function exampleSpectra() {
  const noise = gaussian(2005);
  const lines = [["response", ...WAVELENGTHS.map((nm) => `nm${nm}`)]];
  for (let row = 0; row < ROWS; row++) {
    let value = noise();
    const spectrum = WAVELENGTHS.map(() => (value = 0.8 * value + 0.6 * noise()));
    const response = spectrum.reduce((sum, x, j) => sum + x * trueCoefficient(WAVELENGTHS[j]), 0);
    lines.push([response + 3 * noise(), ...spectrum].map((cell) => cell.toFixed(2)));
  }
  return tableSource("Example spectra", `${lines.join("\n")}\n`);
}
