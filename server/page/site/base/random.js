/**
 * Standard normal numbers from a seed, so that the examples look the same at every visit. They come
 * from the Park-Miller generator through the Box-Muller transform.
 * @param {number} seed a positive integer
 */
export function gaussian(seed) {
  const modulus = 2 ** 31 - 1;
  const uniform = () => (seed = (seed * 48271) % modulus) / modulus;
  uniform();
  return () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
}
