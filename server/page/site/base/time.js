// Positions that are times: which are, and how they read.

import { showCount } from "./numbers.js";

/**
 * How a track's positions tell the time.
 * @typedef {object} Clock
 * @property {number} perSecond positions to a second
 * @property {number} offset from UTC, in seconds, at which they are shown
 * @property {string} zone its name, or "" if the table gives none
 * @property {boolean} hasDate
 */

/** Unix time in 2001 and in 2100. */
const EPOCHS = [1e9, 4.1e9];
const TIME_NAME = /time|date|epoch|unix|^ts?$/i;

/**
 * Timestamps are shown at the offset of the first.
 * @param {string} written
 * @returns {Clock}
 */
export function clockOfTimestamps(written) {
  const [found, sign, hours, minutes = "00"] =
    /(?<=[:T]\d.*)(?:([+-])(\d\d?):?(\d\d)?|Z|UTC|GMT)$/i.exec(written) ?? [];
  return {
    perSecond: 1,
    offset: sign ? Number(`${sign}1`) * (3600 * Number(hours) + 60 * Number(minutes)) : 0,
    zone: sign ? `UTC${sign}${hours}:${minutes}` : found ? "UTC" : "",
    hasDate: !/^\d+:/.test(written),
  };
}

/**
 * Seconds since 1970 are as large as places in a genome, so they need a name that says so.
 * @param {import("./numbers.js").Range} range of the positions
 * @param {string} name of their column
 * @returns {Clock | undefined}
 */
export function clockOfEpochs([low, high], name) {
  const units = TIME_NAME.test(name) ? [1, 1e3, 1e6, 1e9] : [1e3, 1e6, 1e9];
  const perSecond = units.find((unit) => low >= EPOCHS[0] * unit && high < EPOCHS[1] * unit);
  return perSecond ? { perSecond, offset: 0, zone: "UTC", hasDate: true } : undefined;
}

/**
 * The date and the time of day of a count of seconds. With no date, the hours run on.
 * @param {number} seconds
 * @param {number} decimals
 * @param {boolean} hasDate
 */
export function splitTime(seconds, decimals, hasDate) {
  const ticks = Math.round(seconds * 10 ** decimals);
  const whole = Math.floor(ticks / 10 ** decimals);
  const fraction = String(ticks - whole * 10 ** decimals).padStart(decimals, "0");
  const [date, time] = new Date(1000 * whole).toISOString().split(/[T.]/);
  const hours = hasDate || whole < 86400 ? time.slice(0, 2) : Math.floor(whole / 3600);
  return [date, `${hours}${time.slice(2)}${decimals ? `.${fraction}` : ""}`];
}

/**
 * As in 2025-03-14 15:09:26.5.
 * @param {number} position
 * @param {Clock} clock
 */
export function showEpoch(position, { perSecond }) {
  const text = splitTime(position / perSecond, perSecond > 1e3 ? 6 : 3, true).join(" ");
  return text.replace(/\.?0*$/, "");
}

/**
 * In the largest unit of which there are at least two.
 * @param {number} seconds
 */
export function showDuration(seconds) {
  const units = Object.entries({ day: 86400, hour: 3600, minute: 60 });
  const [name, size] = units.find(([, size]) => seconds >= 2 * size) ?? ["second", 1];
  return showCount(Number((seconds / size).toPrecision(4)), name);
}
