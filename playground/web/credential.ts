// The key that the user signed in with. Both pages send it.

const ITEM = "veinway.credential";

export function credentialHeaders(): Record<string, string> {
  const stored = sessionStorage.getItem(ITEM) ?? localStorage.getItem(ITEM);
  return JSON.parse(stored ?? "{}") as Record<string, string>;
}

export const hasCredential = () => "Authorization" in credentialHeaders();

/** Unless it is to be remembered, the key goes when the tab closes. */
export function saveCredential(key: string, tenant: string | null, remember: boolean) {
  forgetCredential();
  const headers = { Authorization: `Bearer ${key}`, ...(tenant && { "X-Tenant-Id": tenant }) };
  (remember ? localStorage : sessionStorage).setItem(ITEM, JSON.stringify(headers));
}

function forgetCredential() {
  sessionStorage.removeItem(ITEM);
  localStorage.removeItem(ITEM);
}

/** Signs out of every tab of this browser, since each may hold a copy of the key. */
export function signOut() {
  // A channel does not hear itself, so this tab's listener is reached through a second one.
  const channel = new BroadcastChannel(ITEM);
  channel.postMessage(null);
  channel.close();
  forgetCredential();
}

export function onSignOut(listener: () => void) {
  new BroadcastChannel(ITEM).onmessage = () => {
    forgetCredential();
    listener();
  };
}
