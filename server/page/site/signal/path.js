// The end of a solution path, worked out from its knots. Above some penalty only the most lasting
// jumps are left, and the blocks between them are all that the levels depend on.

import { countBelow } from "../base/numbers.js";

/**
 * @typedef {object} Block
 * @property {number} start
 * @property {number} weight of its observed samples
 * @property {number} sum of weight times y
 * @property {number} fuse the penalty that closes the jump after it; 0 at the end of a group
 * @property {number} sign of that jump
 */

/** @typedef {(group: Block[], lambda: number) => number[]} LevelRule */

/**
 * @typedef {object} Path
 * @property {Float64Array} knots ascending and positive
 * @property {number} floor the least penalty that `levelsAt` is right for
 * @property {Block[]} blocks
 * @property {(lambda: number) => number[]} levelsAt the level of each block
 */

export const MOST_JUMPS = 1000;

/**
 * A segment's level is (sum + lambda (right sign - left sign)) / weight.
 * @type {LevelRule}
 */
export function flsaLevels(blocks, lambda) {
  /** @type {number[]} */
  const levels = [];
  let [sum, weight, leftSign] = [0, 0, 0];
  blocks.forEach((block, i) => {
    sum += block.sum;
    weight += block.weight;
    if (block.fuse <= lambda && i + 1 < blocks.length) return;
    while (levels.length <= i) levels.push((sum + lambda * (block.sign - leftSign)) / weight);
    [sum, weight, leftSign] = [0, 0, block.sign];
  });
  return levels;
}

/**
 * Each jump is shrunk by lambda, and the mean is that of the samples.
 * @type {LevelRule}
 */
export function preconditionedLevels(blocks, lambda) {
  let [level, excess, weight] = [0, 0, 0];
  const levels = blocks.map((block) => {
    const own = level;
    excess += block.sum - block.weight * own;
    weight += block.weight;
    level += block.sign * Math.max(block.fuse - lambda, 0);
    return own;
  });
  return levels.map((own) => own + excess / weight);
}

/**
 * @param {Pick<import("./track.js").Track, "y" | "weights" | "groups">} track
 * @param {{fuse_lambda: number[], jump_signs: number[]}} reply
 * @param {LevelRule} rule
 * @returns {Path}
 */
export function readPath({ y, weights, groups }, { fuse_lambda, jump_signs }, rule) {
  const sorted = new Float64Array(fuse_lambda).sort();
  const knots = sorted.subarray(countBelow(sorted, Number.MIN_VALUE));
  const floor = knots.at(-MOST_JUMPS - 1) ?? 0;
  const grouped = groups.map(({ start, end }) => {
    const blocks = [{ start, weight: 0, sum: 0, fuse: 0, sign: 0 }];
    for (let i = start; i < end; i++) {
      const block = blocks[blocks.length - 1];
      if (!Number.isNaN(y[i])) {
        block.weight += weights?.[i] ?? 1;
        block.sum += (weights?.[i] ?? 1) * y[i];
      }
      if (fuse_lambda[i] > floor) {
        Object.assign(block, { fuse: fuse_lambda[i], sign: jump_signs[i] });
        blocks.push({ start: i + 1, weight: 0, sum: 0, fuse: 0, sign: 0 });
      }
    }
    return blocks;
  });
  const levelsAt = (/** @type {number} */ lambda) => grouped.flatMap((each) => rule(each, lambda));
  return { knots, floor, blocks: grouped.flat(), levelsAt };
}
