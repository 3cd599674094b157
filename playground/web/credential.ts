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

export function forgetCredential() {
  sessionStorage.removeItem(ITEM);
  localStorage.removeItem(ITEM);
}
