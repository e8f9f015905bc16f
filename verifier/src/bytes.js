/** Conversions between bytes and text, each of which accepts one spelling only. */

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** @param {string} text */
export const utf8 = (text) => encoder.encode(text);

/**
 * @param {Uint8Array} bytes
 * @returns {string | null} null unless the bytes are strict UTF-8
 */
export function fromUtf8(bytes) {
  try {
    return decoder.decode(bytes);
  } catch {
    return null;
  }
}

/**
 * One character for each byte, so that offsets carry over. For short inputs only.
 * @param {Uint8Array} bytes
 */
export const latin1 = (bytes) => String.fromCharCode.apply(null, bytes);

/** @param {Uint8Array} bytes */
export const toBase64 = (bytes) => btoa(latin1(bytes));

/**
 * @param {unknown} text
 * @returns {Uint8Array | null} null unless the text is padded base64 with its unused bits zero
 */
export function fromBase64(text) {
  let binary;
  try {
    binary = atob(text);
  } catch {
    return null;
  }
  if (btoa(binary) !== text) return null;
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

/** @type {(a: Uint8Array, b: Uint8Array) => boolean} */
export const equal = (a, b) => a.length === b.length && a.every((byte, i) => byte === b[i]);
