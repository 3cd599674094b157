import { type LucideIcon, Plus } from "lucide-react";
import {
  Button,
  type ButtonProps,
  ToggleButton,
  ToggleButtonGroup,
  Tooltip,
  TooltipTrigger,
} from "react-aria-components";

export function IconButton({
  icon: Icon,
  label,
  ...button
}: { icon: LucideIcon; label: string } & ButtonProps) {
  return (
    <TooltipTrigger delay={400}>
      <Button className="button icon" aria-label={label} {...button}>
        <Icon size={16} />
      </Button>
      <Tooltip className="tooltip" offset={6}>
        {label}
      </Tooltip>
    </TooltipTrigger>
  );
}

export function AddButton({ label, onClick }: { label: string; onClick: () => void }) {
  return (
    <button className="button primary" onClick={() => onClick()}>
      <Plus size={15} />
      {label}
    </button>
  );
}

interface SegmentsProps<Value extends string> {
  label: string;
  options: Record<Value, string>;
  value: Value;
  onChange: (value: Value) => void;
}

/** One choice among a few, all in view. */
export function Segments<Value extends string>({
  label,
  options,
  value,
  onChange,
}: SegmentsProps<Value>) {
  return (
    <ToggleButtonGroup
      className="segments"
      aria-label={label}
      disallowEmptySelection
      selectedKeys={[value]}
      onSelectionChange={([chosen]) => onChange(chosen as Value)}
    >
      {Object.entries<string>(options).map(([id, text]) => (
        <ToggleButton key={id} id={id}>
          {text}
        </ToggleButton>
      ))}
    </ToggleButtonGroup>
  );
}
