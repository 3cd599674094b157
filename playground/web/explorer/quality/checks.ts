// The settings of each kind of check. The form, a rule's summary and `CheckInput` all follow from it.

import type { CheckInput, Measure } from "../api/generated/graphql";
import type { Text } from "../i18n";

export interface Setting {
  /** Its place in the check's input, like `bounds.min`. */
  name: string;
  label: Text;
  /** A list is a choice among an enum's values. */
  control:
    "number" | "count" | "hours" | "text" | "sql" | "lines" | "flag" | "table" | readonly string[];
  required?: boolean;
}

interface Check {
  title: Text;
  column?: "required" | "optional";
  settings: Setting[];
}

const MEASURES: Measure[] = [
  "SUM",
  "AVERAGE",
  "MIN",
  "MAX",
  "ROW_COUNT",
  "NULL_COUNT",
  "DISTINCT_COUNT",
];

const optional = (name: string, label: Text, control: Setting["control"]): Setting => ({
  name,
  label,
  control,
});

const required = (...setting: Parameters<typeof optional>) => ({
  ...optional(...setting),
  required: true,
});

const bounds = (prefix = "") => [
  optional(`${prefix}min`, "At least", "number"),
  optional(`${prefix}max`, "At most", "number"),
  optional(`${prefix}equals`, "Or exactly", "number"),
];

const MEASURE = required("measure", "Measure", MEASURES);
const FAILING_ROWS = optional("maxFailingRows", "Rows that may fail", "count");
const TOLERANCE = [
  FAILING_ROWS,
  optional("maxFailingRatio", "Share that may fail, from 0 to 1", "number"),
];

export const CHECKS = {
  notNull: { title: "Has a value in every row", column: "required", settings: TOLERANCE },
  unique: { title: "Has no value twice", column: "required", settings: TOLERANCE },
  uniqueTogether: {
    title: "Has no combination twice",
    settings: [required("columns", "Columns, one to a line", "lines"), ...TOLERANCE],
  },
  range: {
    title: "Values lie within bounds",
    column: "required",
    settings: [...bounds(), ...TOLERANCE],
  },
  regex: {
    title: "Values match a pattern",
    column: "required",
    settings: [required("pattern", "Regular expression", "text"), ...TOLERANCE],
  },
  enum: {
    title: "Values are among a list",
    column: "required",
    settings: [required("values", "Values, one to a line", "lines"), ...TOLERANCE],
  },
  foreignKey: {
    title: "Values occur in another table",
    column: "optional",
    settings: [
      optional("columns", "Or several columns, one to a line", "lines"),
      required("referencedTableId", "Other table", "table"),
      required("referencedColumns", "Its columns, one to a line", "lines"),
      ...TOLERANCE,
    ],
  },
  freshness: {
    title: "The newest row is recent",
    column: "required",
    settings: [
      required("maxDelaySeconds", "Longest delay, in hours", "hours"),
      optional("timeZone", "Time zone, like Asia/Shanghai", "text"),
    ],
  },
  volume: { title: "Number of rows", settings: bounds() },
  volumeChange: {
    title: "Change in the number of rows",
    settings: [...bounds("bounds."), optional("relative", "As a share: 0.1 is 10% more", "flag")],
  },
  distinctCount: { title: "Number of distinct values", column: "required", settings: bounds() },
  nullCount: { title: "Number of NULLs", column: "required", settings: bounds() },
  singleValue: {
    title: "A measure lies within bounds",
    column: "optional",
    settings: [MEASURE, ...bounds("bounds.")],
  },
  compare: {
    title: "A measure agrees with another table",
    column: "optional",
    settings: [
      MEASURE,
      required("otherTableId", "Other table", "table"),
      optional("otherColumn", "Its column", "text"),
      optional("otherMeasure", "Its measure, if another", MEASURES),
      optional("otherRowFilter", "Only its rows where", "sql"),
      optional("maxDifference", "Greatest difference", "number"),
      optional("maxDifferenceRatio", "Or as a share, from 0 to 1", "number"),
    ],
  },
  schemaChange: {
    title: "The columns stay as they are",
    settings: [
      optional("allowAdded", "New columns are fine", "flag"),
      optional("allowDropped", "Missing columns are fine", "flag"),
      optional("allowRetyped", "Changed types are fine", "flag"),
    ],
  },
  customSql: {
    title: "A query of your own",
    settings: [
      required("sql", "The query", "sql"),
      required("mode", "What it returns", ["FAILING_ROWS", "VERDICT"]),
      FAILING_ROWS,
    ],
  },
} satisfies Record<keyof CheckInput, Check>;

export type CheckName = keyof typeof CHECKS;

export const checkOf = (name: CheckName): Check => CHECKS[name];
