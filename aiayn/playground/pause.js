// The model shares one thread with the page, so it works in short turns.

const TURN_MS = 10;

/**
 * Return a function to await between pieces of work. When the turn is over, it lets the
 * page draw and hear its reader. It throws once `signal` is aborted.
 * @param {AbortSignal} signal
 */
export function pauses(signal) {
  let began = performance.now();
  return async () => {
    if (performance.now() - began > TURN_MS) {
      // A message comes back at once, where a timer would wait at least 4 ms.
      const { port1, port2 } = new MessageChannel();
      await new Promise((resume) => {
        port1.onmessage = resume;
        port2.postMessage(null);
      });
      port1.close();
      began = performance.now();
    }
    signal.throwIfAborted();
  };
}
