import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { ClassificationListQuery } from "../api/generated/graphql";
import { usePages } from "../api/hooks";
import { useMay } from "../api/session";
import { TagChip } from "../asset/chips";
import { versioned } from "../history/History";
import { t } from "../i18n";
import { Badge } from "../ui/Badge";
import { Checkbox, Input, TextArea } from "../ui/fields";
import { FormSheet } from "../ui/forms";
import type { Values } from "../ui/values";
import { type EditorProps, Listing } from "./Listing";

export const ClassificationList = graphql(`
  query ClassificationList($after: String) {
    labels: classifications(first: 500, after: $after) {
      pageInfo {
        ...Page
      }
      nodes {
        id
        version
        name
        description
        isExclusive
        tags {
          id
          name
          color
        }
      }
    }
  }
`);

const NewClassification = graphql(`
  mutation NewClassification($input: CreateClassificationInput!) {
    createClassification(input: $input) {
      id
    }
  }
`);

const UpdateClassification = graphql(`
  mutation UpdateClassification($id: ID!, $input: UpdateClassificationInput!, $version: String) {
    updateClassification(id: $id, input: $input, version: $version) {
      id
    }
  }
`);

const DeleteClassification = graphql(`
  mutation DeleteClassification($id: ID!) {
    deleteClassification(id: $id) {
      id
    }
  }
`);

type Classification = ClassificationListQuery["labels"]["nodes"][number];

export function Classifications() {
  const classifications = usePages(ClassificationList, {}, (data) => data.labels, { all: true });
  const [mayUpdate, mayDelete] = [useMay("UPDATE_LABEL"), useMay("DELETE_LABEL")];
  return (
    <Listing
      title={t("Classifications")}
      lead={t("Groups of tags, like Sensitivity. A tag joins one when you edit the tag.")}
      items={classifications}
      add={{ label: t("New classification"), needs: "CREATE_LABEL" }}
      Editor={ClassificationForm}
      mayEdit={() => mayUpdate}
      remove={{
        may: () => mayDelete,
        consequence: t("Its tags stay."),
        run: ({ id }) => request(DeleteClassification, { id }),
      }}
    >
      {({ name, description, isExclusive, tags }) => (
        <>
          <div className="row wrap">
            <strong>{name}</strong>
            {isExclusive && <Badge>{t("One tag to an asset")}</Badge>}
          </div>
          {description && <p className="muted">{description}</p>}
          <div className="row wrap">
            {tags.map((tag) => (
              <TagChip key={tag.id} tag={tag} />
            ))}
          </div>
        </>
      )}
    </Listing>
  );
}

function ClassificationForm({ item, onClose }: EditorProps<Classification>) {
  function save(values: Values, version?: string) {
    const input = {
      name: values.text("name"),
      description: values.optional("description"),
      isExclusive: values.checked("isExclusive"),
    };
    return item
      ? request(UpdateClassification, { id: item.id, version, input: values.changesIn(input) })
      : request(NewClassification, { input });
  }
  return (
    <FormSheet
      name={`classification ${item?.id ?? ""}`}
      title={item?.name ?? t("New classification")}
      submit={t("Save")}
      saved={versioned(item)}
      save={save}
      onClose={onClose}
    >
      <Input name="name" label={t("Name")} defaultValue={item?.name} required autoFocus />
      <TextArea
        name="description"
        label={t("Description")}
        defaultValue={item?.description ?? ""}
      />
      <Checkbox
        name="isExclusive"
        label={t("One tag to an asset")}
        defaultChecked={item?.isExclusive}
      />
    </FormSheet>
  );
}
