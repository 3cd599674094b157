import "./shell.css";

import { I18nProvider } from "react-aria-components";

import { hasCode } from "../api/client";
import { useSession } from "../api/session";
import { AlertToasts } from "../alerts/AlertToasts";
import { StreamContext, useAlertStream } from "../alerts/stream";
import { t, useLanguage } from "../i18n";
import { Pending } from "../ui/states";
import { Routes } from "./Routes";
import { SignIn } from "./SignIn";
import { TopBar } from "./TopBar";

export function App() {
  const language = useLanguage();
  const session = useSession();
  // With a tenant that the key does not grant, the gateway forbids everything.
  const isRefused = ["UNAUTHENTICATED", "FORBIDDEN"].some((code) => hasCode(session.error, code));

  return (
    <I18nProvider locale={language}>
      {isRefused ? (
        <SignIn error={session.error} />
      ) : session.data ? (
        <Shell language={language} />
      ) : (
        <Pending answer={session} />
      )}
    </I18nProvider>
  );
}

function Shell({ language }: { language: string }) {
  const { isLive, arrived, dismiss } = useAlertStream();
  return (
    <StreamContext value={isLive}>
      {/* The key draws everything anew in another language, so no component has to listen for that. */}
      <div className="shell" key={language}>
        <a className="skip button" href="#content">
          {t("Skip to content")}
        </a>
        <TopBar />
        <Routes />
        <AlertToasts alerts={arrived} dismiss={dismiss} />
      </div>
    </StreamContext>
  );
}
