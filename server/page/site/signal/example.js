// The signal of Qian and Jia's experiment (arXiv:1211.5194).

import { gaussian } from "../base/random.js";
import { tableSource } from "../base/source.js";

const LEVELS = [0, -2, -0.1, 2, 0.1, -2, 0];
const LENGTHS = [100, 10, 100, 10, 100, 10, 100];

export const PAPER = {
  name: "Qian and Jia’s signal",
  blocks: LEVELS.map((level, block) => [level, LENGTHS[block]]),
  sigma: 0.25,
};

/** @param {number[][]} blocks each a level and a length */
export function levelsOf(blocks) {
  return blocks.flatMap(([level, length]) => Array(length).fill(level));
}

export function exampleSignal() {
  const noise = gaussian(2012);
  const lines = levelsOf(PAPER.blocks).map((level) => (level + PAPER.sigma * noise()).toFixed(3));
  return tableSource("Example signal", `signal\n${lines.join("\n")}\n`);
}
