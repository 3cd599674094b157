/** A form's values, as the API takes them: what is blank is null. */
export function valuesOf(data: FormData, initial?: FormData) {
  const verbatim = (name: string) => (data.get(name) ?? "") as string;
  const text = (name: string) => verbatim(name).trim();
  const all = (name: string, from = data) => from.getAll(name) as string[];
  const isChanged = (name: string) =>
    !initial || all(name).join().trim() !== all(name, initial).join().trim();
  return {
    verbatim,
    text,
    all: (name: string) => all(name),
    optional: (name: string) => text(name) || null,
    checked: (name: string) => data.has(name),
    lines: (name: string) =>
      text(name)
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean),
    isChanged,
    /** Whether any field was edited that has this name, or one like `name.part`. */
    isAnyChanged: (name: string) =>
      [...data.keys(), ...(initial?.keys() ?? [])].some(
        (each) => `${each}.`.startsWith(`${name}.`) && isChanged(each),
      ),
    /** Leaves out what was not edited, which a colleague may have changed meanwhile. */
    changesIn: <Input extends object>(input: Input) =>
      Object.fromEntries(
        Object.entries(input).filter(([name]) => isChanged(name)),
      ) as Partial<Input>,
  };
}

export type Values = ReturnType<typeof valuesOf>;
