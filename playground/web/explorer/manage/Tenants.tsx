import { request } from "../api/client";
import { graphql } from "../api/generated";
import { useAnswer } from "../api/hooks";
import { t } from "../i18n";
import { Input } from "../ui/fields";
import { FormSheet } from "../ui/forms";
import { type EditorProps, Listing } from "./Listing";

const TenantList = graphql(`
  query TenantList {
    tenants {
      id: name
      name
    }
  }
`);

const NewTenant = graphql(`
  mutation NewTenant($name: String!) {
    createTenant(name: $name) {
      name
    }
  }
`);

export function Tenants() {
  const { data, error, refetch } = useAnswer(TenantList, {});
  return (
    <Listing
      title={t("Tenants")}
      lead={t(
        "Each has a catalog that no other can see. To work in one, name it when you sign in.",
      )}
      items={{ data: data?.tenants, error, refetch }}
      add={{ label: t("New tenant"), needs: "CREATE_TENANT" }}
      Editor={TenantForm}
    >
      {({ name }) => <strong>{name}</strong>}
    </Listing>
  );
}

function TenantForm({ onClose }: EditorProps<unknown>) {
  return (
    <FormSheet
      name="tenant"
      title={t("New tenant")}
      submit={t("Save")}
      save={(values) => request(NewTenant, { name: values.text("name") })}
      onClose={onClose}
    >
      <Input name="name" label={t("Name")} required autoFocus />
    </FormSheet>
  );
}
