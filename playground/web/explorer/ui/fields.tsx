// The fields of a form. Each starts from the form's draft, if it has one.

import {
  type ComponentProps,
  type ReactNode,
  use,
  useEffect,
  useId,
  useRef,
  useState,
} from "react";

import { t, word } from "../i18n";
import { DraftContext, useStartValue } from "./drafts";
import { HOURLY } from "./text";

interface Labelled {
  label: string;
  hint?: string;
}

function Field({
  label,
  hint,
  control,
}: Labelled & { control: (ids: { id: string; "aria-describedby"?: string }) => ReactNode }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {control({ id, "aria-describedby": hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function Input({ label, hint, ...input }: Labelled & ComponentProps<"input">) {
  const start = useStartValue(input.name, input.defaultValue);
  return (
    <Field
      label={label}
      hint={hint}
      control={(ids) => <input autoComplete="off" {...ids} {...input} defaultValue={start} />}
    />
  );
}

export function TextArea({ label, hint, ...area }: Labelled & ComponentProps<"textarea">) {
  const start = useStartValue(area.name, area.defaultValue);
  return (
    <Field
      label={label}
      hint={hint}
      control={(ids) => <textarea rows={3} {...ids} {...area} defaultValue={start} />}
    />
  );
}

export function Select({ label, hint, ...select }: Labelled & ComponentProps<"select">) {
  const start = useStartValue(select.name, select.defaultValue);
  return (
    <Field
      label={label}
      hint={hint}
      control={(ids) => (
        <select {...ids} {...select} defaultValue={"value" in select ? undefined : start} />
      )}
    />
  );
}

export function EnumOptions({ values }: { values: readonly string[] }) {
  return values.map((value) => (
    <option key={value} value={value}>
      {word(value)}
    </option>
  ));
}

export function Checkbox({ label, ...input }: { label: string } & ComponentProps<"input">) {
  const typed = use(DraftContext)?.getAll(input.name ?? "");
  const [start] = useState(typed?.includes(String(input.value ?? "on")) ?? input.defaultChecked);
  return (
    <label className="checkbox">
      <input type="checkbox" {...input} defaultChecked={start} />
      {label}
    </label>
  );
}

export function Hidden({ name, value }: { name: string; value: string }) {
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    // A hidden field does not tell the form, which keeps the draft, that it has changed.
    field.current?.dispatchEvent(new Event("input", { bubbles: true }));
  }, [value]);
  return <input ref={field} type="hidden" name={name} value={value} />;
}

/** What is new runs hourly. */
export function ScheduleField({ of }: { of?: { schedule: string | null } }) {
  return (
    <Input
      name="schedule"
      className="mono"
      label={t("Schedule")}
      hint={t("A cron expression in UTC. Leave it empty to run only on request.")}
      defaultValue={of ? (of.schedule ?? "") : HOURLY}
    />
  );
}

interface CheckboxesProps {
  name: string;
  label: string;
  values: string[];
  chosen?: string[] | null;
}

/** Any number of an enum's values. */
export function Checkboxes({ name, label, values, chosen }: CheckboxesProps) {
  return (
    <fieldset className="field">
      <legend>{label}</legend>
      <div className="row wrap">
        {values.map((value) => (
          <Checkbox
            key={value}
            name={name}
            value={value}
            label={word(value)}
            defaultChecked={chosen?.includes(value)}
          />
        ))}
      </div>
    </fieldset>
  );
}
