import { Link } from "wouter";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { Mask, TagListQuery } from "../api/generated/graphql";
import { usePages } from "../api/hooks";
import { useMay } from "../api/session";
import { TagDot } from "../asset/chips";
import { LabelField } from "../asset/LabelField";
import { versioned } from "../history/History";
import { t, word } from "../i18n";
import { paths } from "../paths";
import { Badge } from "../ui/Badge";
import { Checkbox, EnumOptions, Input, Select, TextArea } from "../ui/fields";
import { FormSheet } from "../ui/forms";
import type { Values } from "../ui/values";
import { ClassificationList } from "./Classifications";
import { type EditorProps, Listing } from "./Listing";

const TagList = graphql(`
  query TagList($after: String) {
    tags(first: 500, after: $after) {
      pageInfo {
        ...Page
      }
      nodes {
        id
        version
        name
        color
        description
        mask
        propagates
        classification {
          id
          name
        }
        assets(first: 0) {
          totalCount
        }
      }
    }
  }
`);

const NewTag = graphql(`
  mutation NewTag($input: CreateTagInput!) {
    createTag(input: $input) {
      id
    }
  }
`);

const UpdateTag = graphql(`
  mutation UpdateTag($id: ID!, $input: UpdateTagInput!, $version: String) {
    updateTag(id: $id, input: $input, version: $version) {
      id
    }
  }
`);

const DeleteTag = graphql(`
  mutation DeleteTag($id: ID!) {
    deleteTag(id: $id) {
      id
    }
  }
`);

type Tag = TagListQuery["tags"]["nodes"][number];

export function Tags() {
  const tags = usePages(TagList, {}, (data) => data.tags, { all: true });
  const [mayUpdate, mayDelete, mayUnmask] = [
    useMay("UPDATE_LABEL"),
    useMay("DELETE_LABEL"),
    useMay("UNMASK"),
  ];
  const mayTouch = ({ mask }: Tag) => !mask || mayUnmask;
  return (
    <Listing
      title={t("Tags")}
      lead={t(
        "Labels for tables and columns. One with a mask hides their values in samples of failing rows.",
      )}
      items={tags}
      otherNames={({ description, classification }) => [description, classification?.name ?? null]}
      add={{ label: t("New tag"), needs: "CREATE_LABEL" }}
      Editor={TagForm}
      mayEdit={(tag) => mayUpdate && mayTouch(tag)}
      remove={{
        may: (tag) => mayDelete && mayTouch(tag),
        consequence: t(
          "It is taken off every asset. If it has a mask, their values are no longer hidden by it.",
        ),
        run: ({ id }) => request(DeleteTag, { id }),
      }}
    >
      {({ name, color, description, mask, propagates, classification, assets }) => (
        <>
          <div className="row wrap">
            <TagDot color={color} />
            <strong>{name}</strong>
            {mask && <Badge tone="warn">{t("Mask: {{mask}}", { mask: word(mask) })}</Badge>}
            {propagates && <Badge>{t("Follows lineage")}</Badge>}
          </div>
          {description && <p className="muted">{description}</p>}
          <small className="dotted">
            {classification && <span>{classification.name}</span>}
            <span>
              <Link className="quiet-link" href={paths.search({ tag: name })}>
                {t("{{count, number}} assets", { count: assets.totalCount })}
              </Link>
            </span>
          </small>
        </>
      )}
    </Listing>
  );
}

function TagForm({ item: tag, onClose }: EditorProps<Tag>) {
  function save(values: Values, version?: string) {
    const input = {
      name: values.text("name"),
      description: values.optional("description"),
      color: values.optional("color"),
      classificationId: values.optional("classificationId"),
      mask: values.optional("mask") as Mask | null,
      propagates: values.checked("propagates"),
    };
    return tag
      ? request(UpdateTag, { id: tag.id, version, input: values.changesIn(input) })
      : request(NewTag, { input });
  }
  return (
    <FormSheet
      name={`tag ${tag?.id ?? ""}`}
      title={tag?.name ?? t("New tag")}
      submit={t("Save")}
      saved={versioned(tag)}
      save={save}
      onClose={onClose}
    >
      <Input name="name" label={t("Name")} defaultValue={tag?.name} required autoFocus />
      <TextArea name="description" label={t("Description")} defaultValue={tag?.description ?? ""} />
      <div className="field-row">
        <Input
          name="color"
          label={t("Colour")}
          placeholder="#dd3333"
          defaultValue={tag?.color ?? ""}
        />
        <LabelField
          name="classificationId"
          label={t("Classification")}
          query={ClassificationList}
          chosen={tag?.classification}
        />
      </div>
      <Select
        name="mask"
        label={t("Mask")}
        hint={t("Only an admin can change a tag once it has a mask.")}
        defaultValue={tag?.mask ?? ""}
      >
        <option value="">{t("None")}</option>
        <EnumOptions values={["WHOLE", "EMAIL", "PHONE"]} />
      </Select>
      <Checkbox
        name="propagates"
        label={t("Columns computed from a tagged column inherit it")}
        defaultChecked={tag?.propagates}
      />
    </FormSheet>
  );
}
