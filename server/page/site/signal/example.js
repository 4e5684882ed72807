// The signal of Qian and Jia's experiment (arXiv:1211.5194).

import { gaussian } from "../base/random.js";
import { tableSource } from "../base/source.js";

const LEVELS = [0, -2, -0.1, 2, 0.1, -2, 0];
const LENGTHS = [100, 10, 100, 10, 100, 10, 100];

export const PAPER = {
  name: "Qian and Jia’s signal",
  levels: LEVELS.flatMap((level, block) => Array(LENGTHS[block]).fill(level)),
  sigma: 0.25,
};

export function exampleSignal() {
  const noise = gaussian(2012);
  const lines = PAPER.levels.map((level) => (level + PAPER.sigma * noise()).toFixed(3));
  return tableSource("Example signal", `signal\n${lines.join("\n")}\n`);
}
