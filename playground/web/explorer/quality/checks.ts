// The settings of each kind of check, from which the form is drawn and `CheckInput` is built.

import type { CheckInput, Measure } from "../api/generated/graphql";
import type { Text } from "../i18n";
import type { Values } from "../ui/forms";

export interface Setting {
  name: string;
  label: Text;
  /** A list is a choice among an enum's values. */
  control: "number" | "count" | "text" | "sql" | "lines" | "flag" | "table" | readonly string[];
  required?: boolean;
}

interface Check<Input> {
  title: Text;
  column?: "required" | "optional";
  settings: Setting[];
  read: (values: Values) => NonNullable<Input>;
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

const MEASURE: Setting = { name: "measure", label: "Measure", control: MEASURES };
const TABLE: Setting = { name: "table", label: "Other table", control: "table", required: true };
const TOLERANCE: Setting = { name: "failing", label: "Rows that may fail", control: "count" };
const BOUNDS: Setting[] = [
  { name: "min", label: "At least", control: "number" },
  { name: "max", label: "At most", control: "number" },
];

const tolerance = (values: Values) => ({ maxFailingRows: Number(values.text("failing")) });
const bounds = (values: Values) => ({ min: values.optional("min"), max: values.optional("max") });
const measure = (values: Values) => values.text("measure") as Measure;

export const CHECKS = {
  notNull: {
    title: "Has a value in every row",
    column: "required",
    settings: [TOLERANCE],
    read: tolerance,
  },
  unique: {
    title: "Has no value twice",
    column: "required",
    settings: [TOLERANCE],
    read: tolerance,
  },
  uniqueTogether: {
    title: "Has no combination twice",
    settings: [
      { name: "columns", label: "Columns, one to a line", control: "lines", required: true },
      TOLERANCE,
    ],
    read: (values) => ({ columns: values.lines("columns"), ...tolerance(values) }),
  },
  range: {
    title: "Values lie within bounds",
    column: "required",
    settings: [...BOUNDS, TOLERANCE],
    read: (values) => ({ ...bounds(values), ...tolerance(values) }),
  },
  regex: {
    title: "Values match a pattern",
    column: "required",
    settings: [
      { name: "pattern", label: "Regular expression", control: "text", required: true },
      TOLERANCE,
    ],
    read: (values) => ({ pattern: values.verbatim("pattern"), ...tolerance(values) }),
  },
  enum: {
    title: "Values are among a list",
    column: "required",
    settings: [
      { name: "values", label: "Values, one to a line", control: "lines", required: true },
      TOLERANCE,
    ],
    read: (values) => ({ values: values.lines("values"), ...tolerance(values) }),
  },
  foreignKey: {
    title: "Values occur in another table",
    column: "required",
    settings: [
      TABLE,
      { name: "other", label: "Its column", control: "text", required: true },
      TOLERANCE,
    ],
    read: (values) => ({
      referencedTableId: values.text("table"),
      referencedColumns: [values.text("other")],
      ...tolerance(values),
    }),
  },
  freshness: {
    title: "The newest row is recent",
    column: "required",
    settings: [
      { name: "hours", label: "Longest delay, in hours", control: "number", required: true },
      { name: "zone", label: "Time zone, like Asia/Shanghai", control: "text" },
    ],
    read: (values) => ({
      maxDelaySeconds: Math.round(Number(values.text("hours")) * 3600),
      timeZone: values.optional("zone"),
    }),
  },
  volume: { title: "Number of rows", settings: BOUNDS, read: bounds },
  volumeChange: {
    title: "Change in the number of rows",
    settings: [
      ...BOUNDS,
      { name: "relative", label: "As a share: 0.1 is 10% more", control: "flag" },
    ],
    read: (values) => ({ bounds: bounds(values), relative: values.checked("relative") }),
  },
  distinctCount: {
    title: "Number of distinct values",
    column: "required",
    settings: BOUNDS,
    read: bounds,
  },
  nullCount: { title: "Number of NULLs", column: "required", settings: BOUNDS, read: bounds },
  singleValue: {
    title: "A measure lies within bounds",
    column: "optional",
    settings: [MEASURE, ...BOUNDS],
    read: (values) => ({ measure: measure(values), bounds: bounds(values) }),
  },
  compare: {
    title: "A measure agrees with another table",
    column: "optional",
    settings: [
      MEASURE,
      TABLE,
      { name: "other", label: "Its column", control: "text" },
      { name: "difference", label: "Greatest difference", control: "number" },
    ],
    read: (values) => ({
      measure: measure(values),
      otherTableId: values.text("table"),
      otherColumn: values.optional("other"),
      maxDifference: values.optional("difference"),
    }),
  },
  schemaChange: {
    title: "The columns stay as they are",
    settings: [{ name: "added", label: "New columns are fine", control: "flag" }],
    read: (values) => ({ allowAdded: values.checked("added") }),
  },
  customSql: {
    title: "A query of your own",
    settings: [
      {
        name: "sql",
        label: "A query that returns the failing rows",
        control: "sql",
        required: true,
      },
      TOLERANCE,
    ],
    read: (values) => ({ sql: values.text("sql"), mode: "FAILING_ROWS", ...tolerance(values) }),
  },
} satisfies { [Name in keyof CheckInput]?: Check<CheckInput[Name]> };

export type CheckName = keyof typeof CHECKS;

export const checkOf = (name: CheckName): Check<object> => CHECKS[name];

export const readCheck = (name: CheckName, values: Values) =>
  ({ [name]: CHECKS[name].read(values) }) as unknown as CheckInput;
