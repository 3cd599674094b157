import { BookOpen } from "lucide-react";

import { Status } from "../ui/Badge";

export function TagDot({ color }: { color?: string | null }) {
  return <i className="dot" style={{ backgroundColor: color ?? undefined }} />;
}

export function TagChip({ tag }: { tag: { name: string; color: string | null } }) {
  return (
    <span className="chip">
      <TagDot color={tag.color} />
      <span className="truncate">{tag.name}</span>
    </span>
  );
}

/** Says that a term is a draft or deprecated. Only an approved one goes without remark. */
export function TermStatus({ status }: { status?: string }) {
  return status && status !== "APPROVED" && <Status value={status} />;
}

export function TermChip({ term }: { term: { name: string; status: string } }) {
  return (
    <span className="chip">
      <BookOpen size={12} />
      <span className="truncate">{term.name}</span>
      <TermStatus status={term.status} />
    </span>
  );
}
