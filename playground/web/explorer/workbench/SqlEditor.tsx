import { useRef } from "react";

interface Props {
  placeholder: string;
  sql: string;
  onChange: (sql: string) => void;
}

/** A text area with line numbers. It never wraps, so they need only scroll with it. */
export function SqlEditor({ placeholder, sql, onChange }: Props) {
  const numbers = useRef<HTMLPreElement>(null);
  return (
    <div className="sql-editor">
      <pre ref={numbers} aria-hidden>
        {sql
          .split("\n")
          .map((_, index) => index + 1)
          .join("\n")}
      </pre>
      <textarea
        aria-label="SQL"
        placeholder={placeholder}
        spellCheck={false}
        wrap="off"
        value={sql}
        onChange={({ target }) => onChange(target.value)}
        onScroll={({ currentTarget }) => numbers.current?.scrollTo(0, currentTarget.scrollTop)}
      />
    </div>
  );
}
