// English text is its own key. `zh.ts` lists every key, so the compiler finds what it lacks.

import i18next from "i18next";
import LanguageDetector from "i18next-browser-languagedetector";
import { useSyncExternalStore } from "react";

import { singulars, words } from "./en";
import { zh } from "./zh";
import { zhWords } from "./zhWords";

export { t } from "i18next";

declare module "i18next" {
  interface CustomTypeOptions {
    resources: { translation: typeof zh };
    keySeparator: false;
    nsSeparator: false;
  }
}

export type Text = keyof typeof zh;

export const LANGUAGES = { en: "English", zh: "中文" };

export function startTranslations() {
  i18next.on("languageChanged", () => (document.documentElement.lang = language()));
  return i18next.use(LanguageDetector).init({
    resources: { en: { translation: singulars }, zh: { translation: zh } },
    supportedLngs: Object.keys(LANGUAGES),
    fallbackLng: "en",
    detection: { order: ["localStorage", "navigator"], lookupLocalStorage: "veinway.language" },
    keySeparator: false,
    nsSeparator: false,
    // React shows the result as text.
    interpolation: { escapeValue: false },
  });
}

export const language = () => i18next.resolvedLanguage ?? "en";

export const setLanguage = (code: string) => void i18next.changeLanguage(code);

function onLanguageChange(listener: () => void) {
  i18next.on("languageChanged", listener);
  return () => i18next.off("languageChanged", listener);
}

export const useLanguage = () => useSyncExternalStore(onLanguageChange, language);

/** The words for an enum's value. One that has none of its own is spelled out: "Foreign key". */
export const word = (value: string) =>
  (language() === "zh" ? zhWords[value] : undefined) ??
  words[value] ??
  value.charAt(0) + value.slice(1).toLowerCase().replaceAll("_", " ");
