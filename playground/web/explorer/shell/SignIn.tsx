import { hasCredential, saveCredential } from "../../credential";
import logo from "../../icon.svg";
import { cache } from "../api/client";
import { t } from "../i18n";
import { Checkbox, Input } from "../ui/fields";
import { Problem } from "../ui/states";
import { PageTitle } from "../ui/text";
import { valuesOf } from "../ui/values";
import { Preferences } from "./Preferences";

/** What a header can carry. */
const PRINTABLE = String.raw`\s*[!-~]+\s*`;

function signIn(form: HTMLFormElement) {
  const values = valuesOf(new FormData(form));
  saveCredential(values.text("key"), values.optional("tenant"), values.checked("remember"));
  // Nothing that was read with another key may stay.
  void cache.resetQueries();
}

export function SignIn({ error }: { error: Error | null }) {
  return (
    <main className="sign-in">
      <PageTitle>{t("Sign in")}</PageTitle>
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          signIn(event.currentTarget);
        }}
      >
        <div className="row spread">
          <img src={logo} alt="" width={36} height={36} />
          <Preferences />
        </div>
        <h1>{t("Sign in to Veinway")}</h1>
        <Input
          name="key"
          type="password"
          label={t("API key or token")}
          hint={t("An admin of this gateway can make you one.")}
          pattern={PRINTABLE}
          required
          autoFocus
        />
        <Input
          name="tenant"
          label={t("Tenant")}
          hint={t("Only if your key is for several.")}
          pattern={PRINTABLE}
        />
        <Checkbox name="remember" label={t("Stay signed in on this device")} />
        {hasCredential() && <Problem error={error} />}
        <button className="button primary">{t("Sign in")}</button>
      </form>
    </main>
  );
}
