// Generated files for the tests.

import { gaussian } from "../../server/page/site/base/random.js";

/**
 * Three chromosomes of 60 probes, each listed backwards. The second has a gain of 1 from position
 * 2,000 to 3,900, the third a wild sample, and the first a missing one.
 */
export function genomeCsv({ labels = ["chr1", "chr2", "chrX"], name = "log2" } = {}) {
  const noise = gaussian(7);
  const lines = [`probe,chromosome,position,${name}`];
  labels.forEach((label, g) => {
    for (let i = 59; i >= 0; i--) {
      const level = g === 1 && i >= 20 && i < 40 ? 1 : g === 2 && i === 30 ? 9 : 0;
      const value = g === 0 && i === 5 ? "NA" : (level + 0.05 * noise()).toFixed(4);
      lines.push(`p${g}-${i},${label},${100 * i},${value}`);
    }
  });
  return `${lines.join("\n")}\n`;
}

/** A bare column that steps by 1, up and down in turn. */
export function stepsText(n, length, sigma = 0.1) {
  const noise = gaussian(11);
  const sample = (_, i) => ((Math.floor(i / length) % 2) + sigma * noise()).toFixed(3);
  return Array.from({ length: n }, sample).join("\n");
}
