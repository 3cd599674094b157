//! The schema as a contract.

use async_graphql::parser::{
    parse_schema,
    types::{FieldDefinition, InputValueDefinition, TypeKind, TypeSystemDefinition},
};
use serde_json::Value;
use veinway_tests::Engine;

use crate::{setup, start};

const COMMITTED: &str = include_str!("../../../schema/schema.graphql");

#[tokio::test]
async fn the_committed_schema_is_the_served_one() {
    let is_same = setup().run(&["schema"]).await.unwrap() == COMMITTED.trim();
    assert!(is_same, "run `cargo run -- schema > schema/schema.graphql`");
}

#[tokio::test]
async fn everything_has_a_description() {
    let gateway = start(Engine::Sqlite).await;
    let all = "{ __schema { types { name description fields { name description } inputFields { name description } enumValues { name description } } } }";
    let (schema, mut bare) = (gateway.get(all).await, Vec::new());
    let is_ours = |item: &&Value| !item["name"].as_str().unwrap().starts_with('_');
    for kind in schema["types"]
        .as_array()
        .unwrap()
        .iter()
        .filter(is_ours)
        .filter(|kind| kind["name"] != "ID")
    {
        let members = ["fields", "inputFields", "enumValues"]
            .into_iter()
            .filter_map(|list| kind[list].as_array())
            .flatten();
        let undescribed =
            members.filter(is_ours).chain([kind]).filter(|item| item["description"].is_null());
        bare.extend(undescribed.map(|item| format!("{}.{}", kind["name"], item["name"])));
    }
    assert_eq!(bare, Vec::<String>::new());
}

/// One line for each thing that a client of a schema may rely on, and one for each that it must send.
fn promises(sdl: &str) -> (Vec<String>, Vec<String>) {
    let (mut promises, mut demands) = (Vec::new(), Vec::new());
    let mut input = |owner: &str, value: &InputValueDefinition| {
        let default = value.default_value.as_ref().map(|default| default.node.to_string());
        let line = format!("{owner} {}: {} = {default:?}", value.name.node, value.ty.node);
        demands.extend((!value.ty.node.nullable && default.is_none()).then(|| line.clone()));
        line
    };
    for definition in parse_schema(sdl).unwrap().definitions {
        let TypeSystemDefinition::Type(definition) = definition else { continue };
        let name = definition.node.name.node;
        let mut field = |field: &FieldDefinition| {
            let owner = format!("{name}.{}", field.name.node);
            let arguments: Vec<_> =
                field.arguments.iter().map(|argument| input(&owner, &argument.node)).collect();
            arguments.into_iter().chain([format!("{owner}: {}", field.ty.node)])
        };
        match definition.node.kind {
            TypeKind::Object(object) => {
                promises.extend(
                    object
                        .implements
                        .iter()
                        .map(|interface| format!("{name} is {}", interface.node)),
                );
                promises.extend(object.fields.iter().flat_map(|each| field(&each.node)));
            }
            TypeKind::Interface(interface) => {
                promises.extend(interface.fields.iter().flat_map(|each| field(&each.node)))
            }
            TypeKind::InputObject(object) => {
                promises.extend(object.fields.iter().map(|each| input(&name, &each.node)))
            }
            TypeKind::Enum(values) => promises.extend(
                values.values.iter().map(|value| format!("{name}.{}", value.node.value.node)),
            ),
            TypeKind::Union(union) => promises
                .extend(union.members.iter().map(|member| format!("{name} has {}", member.node))),
            TypeKind::Scalar => {}
        }
        promises.push(name.to_string());
    }
    (promises, demands)
}

/// Checks that a client of `earlier` finds all that it relies on, and need send nothing more.
fn assert_is_kept(earlier: &str) {
    let ((earlier, _), (served, demands)) = (promises(earlier), promises(COMMITTED));
    assert_eq!(
        earlier.iter().filter(|line| !served.contains(line)).collect::<Vec<_>>(),
        Vec::<&String>::new()
    );
    let was_there = |line: &&String| {
        let owner = line.split(' ').next().unwrap();
        earlier.iter().any(|known| known.split([' ', ':']).next() == Some(owner))
    };
    assert_eq!(
        demands.iter().filter(was_there).filter(|line| !earlier.contains(line)).collect::<Vec<_>>(),
        Vec::<&String>::new()
    );
}

#[test]
fn the_schema_keeps_all_that_was_released() {
    assert_is_kept(&std::fs::read_to_string(super::released::file("schema.graphql")).unwrap());
}

mod shared_data {
    #[test]
    #[ignore = "needs the shared folder"]
    fn the_schema_is_a_superset_of_the_core() {
        let core = format!("{}/core.graphql", veinway_tests::server("SHARED"));
        super::assert_is_kept(&std::fs::read_to_string(core).unwrap());
    }
}
