// The server's events, over one connection for all tabs. A browser opens only six to a server, so with one for each tab
// a seventh could not even load.

const EVENT_NAMES = ["clips", "pose", "performer", "worst", "status", "end"];

/** @typedef {(name: string, data: string) => void} Receiver `lost` and `found` are about the connection itself. */

/** Listens until this tab closes, and passes everything on. @param {BroadcastChannel} tabs @param {Receiver} receive */
function relay(tabs, receive) {
  /** The latest of each name, oldest first, for a tab that opens later. @type {Map<string, string>} */
  const latest = new Map();
  /** @type {Receiver} */
  const pass = (name, data) => {
    latest.delete(name);
    latest.set(name, data);
    tabs.postMessage([name, data]);
    receive(name, data);
  };
  const source = new EventSource("events");
  for (const name of EVENT_NAMES) source.addEventListener(name, ({ data }) => pass(name, data));
  source.onerror = () => pass("lost", "");
  source.onopen = () => {
    latest.clear();
    pass("found", "");
  };
  tabs.onmessage = () => latest.forEach((data, name) => tabs.postMessage([name, data]));
}

/** The tab that holds the lock has the connection, and another takes over when it closes. @param {Receiver} receive */
export function listen(receive) {
  const tabs = new BroadcastChannel("events");
  tabs.onmessage = ({ data: [name, data] }) => receive(name, data);
  tabs.postMessage(["opened", ""]);
  navigator.locks.request("events", () => new Promise(() => relay(tabs, receive)));
}
