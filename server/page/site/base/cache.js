/**
 * Remembers the last value that `make` finished, for as long as its inputs are the same objects.
 * @template {unknown[]} Inputs
 * @template Value
 * @param {(signal: AbortSignal, ...inputs: Inputs) => Promise<Value>} make
 * @returns {(signal: AbortSignal, ...inputs: Inputs) => Promise<Value>}
 */
export function cached(make) {
  /** @type {{inputs: Inputs, value: Value} | undefined} */
  let last;
  return async (signal, ...inputs) => {
    if (!last || last.inputs.some((input, i) => input !== inputs[i])) {
      last = { inputs, value: await make(signal, ...inputs) };
    }
    return last.value;
  };
}
