/** How a check stops. The public functions turn a Fault into a result, and never throw one. */

export class Fault extends Error {
  /**
   * @param {string} code one of the format's codes
   * @param {string} message
   * @param {number | null} [record] the place in the chain of the line at fault
   */
  constructor(code, message, record = null) {
    super(message);
    this.code = code;
    this.record = record;
  }
}

/**
 * The result for a Fault. Any other error is not about the input, and is thrown again.
 * @param {unknown} error
 */
export function invalid(error) {
  if (!(error instanceof Fault)) throw error;
  return { result: "invalid", code: error.code, message: error.message, record: error.record };
}
