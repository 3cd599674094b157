//! The subgraph's own half of federation.

use itertools::Itertools;
use serde_json::json;

use crate::setup;

#[tokio::test]
async fn entities_are_found_by_either_key_in_a_fixed_number_of_queries() {
    let gateway = setup().with(&["--demo", "--cache-mb=0"]).start().await;
    let sdl = gateway.get("{ _service { sdl } }").await["sdl"].to_string();
    for line in [
        r#"@key(fields: \"source { name } qualifiedName\")"#,
        "type PageInfo @shareable",
        "type Subscription",
    ] {
        assert!(sdl.contains(line), "the subgraph's schema lacks {line}");
    }
    let term = gateway.get("{ term(name: \"Revenue\") { id } }").await["id"].take();
    let all = [
        json!({ "__typename": "Dashboard", "id": gateway.id("Sales overview").await }),
        json!({ "__typename": "Table", "id": gateway.id("Sales overview").await }),
        json!({ "__typename": "Table", "source": { "name": "ods" }, "qualifiedName": "ods.orders" }),
        json!({ "__typename": "Table", "source": { "name": "dwd" }, "qualifiedName": "ods.orders" }),
        json!({ "__typename": "Column", "source": { "name": "ods" }, "qualifiedName": "ods.orders.price" }),
        json!({ "__typename": "Term", "id": term }),
    ];
    let query = "query($all: [_Any!]!) { _entities(representations: $all) { ... on Asset { name } ... on Term { name } } }";
    let few = gateway.send(query, json!({ "all": all })).await;
    let names = json!([{ "name": "Sales overview" }, null, { "name": "orders" }, null, { "name": "price" }, { "name": "Revenue" }]);
    assert_eq!(few["data"]["_entities"], names, "{few}");
    let many =
        gateway.send(query, json!({ "all": all.iter().cycle().take(600).collect_vec() })).await;
    assert_eq!(
        many["extensions"]["cost"]["storeQueries"],
        few["extensions"]["cost"]["storeQueries"]
    );
}
