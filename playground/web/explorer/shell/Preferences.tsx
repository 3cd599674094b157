import { Settings2 } from "lucide-react";
import { useState } from "react";
import { Header, Menu, MenuItem, MenuSection, MenuTrigger, Popover } from "react-aria-components";

import { hasCredential, signOut } from "../../credential";
import { useSession } from "../api/session";
import { language, LANGUAGES, setLanguage, t, word } from "../i18n";
import { IconButton } from "../ui/controls";
import { setTheme, theme } from "./theme";

interface ChoiceProps {
  title: string;
  options: Record<string, string>;
  initial: string;
  onChoose: (id: string) => void;
}

function Choice({ title, options, initial, onChoose }: ChoiceProps) {
  const [chosen, setChosen] = useState(initial);
  return (
    <MenuSection selectionMode="single" selectedKeys={[chosen]}>
      <Header>{title}</Header>
      {Object.entries(options).map(([id, name]) => (
        <MenuItem
          key={id}
          id={id}
          onAction={() => {
            setChosen(id);
            onChoose(id);
          }}
        >
          {name}
        </MenuItem>
      ))}
    </MenuSection>
  );
}

export function Preferences() {
  const viewer = useSession().data?.viewer;
  const themes = { system: t("As the device"), light: t("Light"), dark: t("Dark") };
  return (
    <MenuTrigger>
      <IconButton icon={Settings2} label={t("Preferences")} />
      <Popover className="popover" placement="bottom end">
        <Menu className="menu">
          <Choice
            title={t("Language")}
            options={LANGUAGES}
            initial={language()}
            onChoose={setLanguage}
          />
          <Choice title={t("Theme")} options={themes} initial={theme()} onChoose={setTheme} />
          {viewer && hasCredential() && (
            <MenuSection>
              <Header>{[viewer.name, word(viewer.role), viewer.tenant.name].join(" · ")}</Header>
              <MenuItem onAction={signOut}>{t("Sign out")}</MenuItem>
            </MenuSection>
          )}
        </Menu>
      </Popover>
    </MenuTrigger>
  );
}
