import { language } from ".";

export const number = (value: number) =>
  value.toLocaleString(language(), { maximumFractionDigits: 2 });

export const percent = (share: number) =>
  share.toLocaleString(language(), { style: "percent", maximumFractionDigits: 1 });

export const dateTime = (time: string | number) =>
  new Date(time).toLocaleString(language(), { dateStyle: "medium", timeStyle: "medium" });

const inUnit = (value: number, unit: string) =>
  value.toLocaleString(language(), { style: "unit", unit, maximumFractionDigits: 1 });

/** The largest unit that the amount fills, or else the smallest. */
function scaled<Unit extends string>(amount: number, sizes: Record<Unit, number>) {
  const units = Object.entries(sizes) as [Unit, number][];
  const [unit, size] = units.reduce((best, next) => (Math.abs(amount) >= next[1] ? next : best));
  return [amount / size, unit] as const;
}

const BYTES = { byte: 1, kilobyte: 1e3, megabyte: 1e6, gigabyte: 1e9, terabyte: 1e12 };
const SECONDS = { second: 1, minute: 60, hour: 3600, day: 86_400 };

export const bytes = (count: number) => inUnit(...scaled(count, BYTES));

export const duration = (seconds: number) => inUnit(...scaled(seconds, SECONDS));

export function ago(time: string, now: number) {
  const [amount, unit] = scaled((Date.parse(time) - now) / 1000, SECONDS);
  const format = new Intl.RelativeTimeFormat(language(), { numeric: "auto" });
  return format.format(unit === "second" ? 0 : Math.trunc(amount), unit);
}
