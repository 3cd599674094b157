//! The artifacts of a small dbt project on Postgres, with the fields that matter to an import.

use std::path::Path;

use serde_json::{Map, Value, json};

const PARSED_AT: &str = "2026-03-01T08:00:00.000000Z";

#[derive(Clone)]
pub struct Project {
    pub name: &'static str,
    pub database: String,
    pub manifest: Value,
    pub catalog: Option<Value>,
    pub run_results: Option<Value>,
}

fn metadata(schema: &str, at: &str) -> Value {
    let url = format!("https://schemas.getdbt.com/dbt/{schema}.json");
    json!({ "dbt_schema_version": url, "generated_at": at })
}

impl Project {
    pub fn new(name: &'static str, database: &str) -> Self {
        let mut manifest = json!({ "metadata": metadata("manifest/v12", PARSED_AT), "nodes": {},
            "sources": {}, "exposures": {}, "macros": { "macro.dbt.run": { "macro_sql": "{% %}" } } });
        manifest["metadata"]["project_name"] = name.into();
        manifest["metadata"]["adapter_type"] = "postgres".into();
        Self { name, database: database.into(), manifest, catalog: None, run_results: None }
    }

    /// Orders and customers, through a view and an ephemeral model, to revenue and a dashboard.
    pub fn shop(database: &str) -> Self {
        let mut shop = Self::new("shop", database);
        shop.add("source", "orders", &[])["description"] = "As the shop sends them".into();
        shop.add("seed", "customers", &[]);
        shop.model("stg_orders", "view", &["orders"], "select * from @orders where amount > 0");
        let paid = "select customer_id, amount from @stg_orders";
        shop.model("paid", "ephemeral", &["stg_orders"], paid);
        let revenue = format!(
            "with __dbt__cte__paid as ({paid}) select c.name, sum(p.amount) as total
             from __dbt__cte__paid p join @customers c on c.id = p.customer_id group by 1"
        );
        let revenue = shop.model("revenue", "table", &["paid", "customers"], &revenue);
        revenue["description"] = "What each customer paid".into();
        revenue["tags"] = json!(["finance"]);
        revenue["meta"] = json!({ "owner": "@accounts", "tier": 1 });
        revenue["columns"] =
            json!({ "Name": { "name": "Name", "description": "In full", "tags": ["pii"] } });
        let board = shop.add("exposure", "board", &["revenue"]);
        board["url"] = "https://bi.example.com/board".into();
        board["owner"] = json!({ "name": "reporting", "email": "reporting@example.com" });
        shop.test("unique", "revenue", "name");
        shop.test("not_null", "orders", "id")["config"]["severity"] = "warn".into();
        shop.list("orders", &["id", "customer_id", "amount"]);
        shop.list("customers", &["id", "name"]);
        shop
    }

    fn id(&self, name: &str) -> String {
        let sections = ["nodes", "sources", "exposures"].map(|section| &self.manifest[section]);
        let mut nodes = sections.iter().flat_map(|section| section.as_object().unwrap());
        nodes.find(|(_, node)| node["name"] == name).unwrap().0.clone()
    }

    fn section(&mut self, id: &str) -> &mut Map<String, Value> {
        let section = match id.split('.').next() {
            Some("source") => "sources",
            Some("exposure") => "exposures",
            _ => "nodes",
        };
        self.manifest[section].as_object_mut().unwrap()
    }

    pub fn node(&mut self, name: &str) -> &mut Value {
        let id = self.id(name);
        &mut self.section(&id)[&id]
    }

    pub fn remove(&mut self, names: &[&str]) {
        for name in names {
            let id = self.id(name);
            self.section(&id).remove(&id);
        }
    }

    /// Adds or replaces a node.
    pub fn add(&mut self, kind: &str, name: &str, parents: &[&str]) -> &mut Value {
        let parents: Vec<_> = parents.iter().map(|parent| self.id(parent)).collect();
        let node = json!({ "name": name, "resource_type": kind, "package_name": self.name,
            "original_file_path": format!("models/{name}.sql"), "source_name": "app",
            "database": self.database, "schema": "public", "description": "", "config": {},
            "relation_name": format!("\"{}\".\"public\".\"{name}\"", self.database),
            "depends_on": { "nodes": parents } });
        let id = format!("{kind}.{}.{name}", self.name);
        self.section(&id).insert(id.clone(), node);
        &mut self.section(&id)[&id]
    }

    /// In `sql`, `@` stands for the database and schema.
    pub fn model(&mut self, name: &str, kind: &str, parents: &[&str], sql: &str) -> &mut Value {
        let sql = sql.replace('@', &format!("\"{}\".\"public\".", self.database));
        let model = self.add("model", name, parents);
        (model["config"]["materialized"], model["compiled_code"]) = (kind.into(), sql.into());
        model
    }

    /// Its name is like `unique_revenue`.
    pub fn test(&mut self, kind: &str, table: &str, column: &str) -> &mut Value {
        let test = self.add("test", &format!("{kind}_{table}"), &[table]);
        (test["test_metadata"], test["column_name"]) = (json!({ "name": kind }), column.into());
        (test["config"]["severity"], test["compiled_code"]) = ("ERROR".into(), "select 1".into());
        test
    }

    /// Puts a table in the catalog, with columns of the type `text`.
    pub fn list(&mut self, name: &str, columns: &[&str]) {
        let id = self.id(name);
        let blank = json!({ "metadata": metadata("catalog/v1", PARSED_AT), "nodes": {} });
        let column = |(index, name): (usize, &&str)| {
            (name.to_string(), json!({ "name": name, "index": index, "type": "text" }))
        };
        let columns: Map<_, _> = columns.iter().enumerate().map(column).collect();
        let section = if id.starts_with("source") { "sources" } else { "nodes" };
        self.catalog.get_or_insert(blank)[section][id] =
            json!({ "metadata": { "type": "BASE TABLE" }, "columns": columns });
    }

    /// Gives tests their statuses, from a command that ended at this hour.
    pub fn ran(&mut self, command: &str, hour: u32, statuses: &[(&str, &str)]) {
        let result = |(name, status): &(&str, &str)| {
            json!({ "unique_id": self.id(name), "status": status, "execution_time": 0.25,
                "failures": if ["fail", "warn"].contains(status) { 3 } else { 0 },
                "message": format!("dbt says {status}\n  of the value 'secret'") })
        };
        let results: Vec<_> = statuses.iter().map(result).collect();
        let metadata = metadata("run-results/v6", &format!("2026-03-01T{hour:02}:00:00Z"));
        self.run_results =
            Some(json!({ "metadata": metadata, "args": { "which": command }, "results": results }));
    }

    /// As `dbt parse` leaves it.
    pub fn uncompiled(mut self) -> Self {
        for node in self.manifest["nodes"].as_object_mut().unwrap().values_mut() {
            node.as_object_mut().unwrap().remove("compiled_code");
        }
        Self { catalog: None, ..self }
    }

    pub fn input(&self) -> Value {
        json!({ "manifest": self.manifest, "catalog": self.catalog, "runResults": self.run_results })
    }

    /// Writes its files, as dbt does in `target`.
    pub fn save(&self, folder: &Path) {
        let manifest = Some(self.manifest.clone());
        let files = [
            ("manifest", &manifest),
            ("catalog", &self.catalog),
            ("run_results", &self.run_results),
        ];
        for (name, json) in files {
            if let Some(json) = json {
                std::fs::write(folder.join(format!("{name}.json")), format!("{json:#}")).unwrap();
            }
        }
    }
}
