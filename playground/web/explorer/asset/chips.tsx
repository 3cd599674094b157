import { BookOpen } from "lucide-react";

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

export function TermChip({ name }: { name: string }) {
  return (
    <span className="chip">
      <BookOpen size={12} />
      <span className="truncate">{name}</span>
    </span>
  );
}
