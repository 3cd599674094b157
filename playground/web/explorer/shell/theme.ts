const ITEM = "veinway.theme";

/** `light`, `dark`, or `system` to follow the device. */
export const theme = () => localStorage.getItem(ITEM) ?? "system";

export function restoreTheme() {
  document.documentElement.dataset.theme = theme();
}

export function setTheme(choice: string) {
  localStorage.setItem(ITEM, choice);
  restoreTheme();
}
