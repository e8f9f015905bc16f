/** Keeps a page responsive during a long check. */

const SLICE_MS = 30;

/**
 * @returns {(before?: () => void) => Promise<void>} to be awaited often; once a time slice is used
 *   up, it calls `before` and lets the event loop turn
 */
export function createPause() {
  let resumed = performance.now();
  return async (before) => {
    if (performance.now() - resumed < SLICE_MS) return;
    before?.();
    // A message, since browsers slow the timers of a hidden tab to one a second.
    const { port1, port2 } = new MessageChannel();
    await new Promise((resolve) => {
      port1.onmessage = resolve;
      port2.postMessage(null);
    });
    port1.close();
    resumed = performance.now();
  };
}
