import { Panel, useReactFlow } from "@xyflow/react";
import { ImageDown, Maximize, Minus, Plus, Route, Search } from "lucide-react";
import { MenuTrigger, Popover } from "react-aria-components";

import { t } from "../i18n";
import { IconButton } from "../ui/controls";
import { KindIcon } from "../ui/kinds";
import { Picker } from "../ui/Picker";
import { glide, litIn } from "./camera";
import type { BoxNode } from "./useDrawing";

interface Props {
  nodes: BoxNode[];
  look: (at: BoxNode[]) => void;
  onFind: (id: string) => void;
  exporting: { isPending: boolean; mutate: () => void };
}

export function Tools({ nodes, look, onFind, exporting }: Props) {
  const flow = useReactFlow();
  const lit = litIn(nodes);
  return (
    <Panel position="bottom-left" className="card row diagram-tools">
      <MenuTrigger>
        <IconButton icon={Search} label={t("Find in the graph")} />
        <Popover className="popover" placement="top start">
          <Picker
            label={t("Find in the graph")}
            options={nodes.map(({ data }) => data.box)}
            otherNames={({ qualifiedName = "" }) => [qualifiedName]}
            render={({ kind, name, caption }) => (
              <>
                <KindIcon kind={kind} size={20} />
                {name}
                <small>{caption}</small>
              </>
            )}
            onPick={onFind}
          />
        </Popover>
      </MenuTrigger>
      <IconButton icon={Plus} label={t("Zoom in")} onPress={() => void flow.zoomIn(glide())} />
      <IconButton icon={Minus} label={t("Zoom out")} onPress={() => void flow.zoomOut(glide())} />
      <IconButton icon={Maximize} label={t("Show all")} onPress={() => look(nodes)} />
      {lit.length > 0 && (
        <IconButton icon={Route} label={t("Show the path")} onPress={() => look(lit)} />
      )}
      <IconButton
        icon={ImageDown}
        label={t("Export a picture")}
        isPending={exporting.isPending}
        onPress={() => exporting.mutate()}
      />
    </Panel>
  );
}
