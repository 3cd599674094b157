//! From artifacts to a project.

use itertools::{Itertools, chain};
use md5::{Digest, Md5};
use rustc_hash::FxHashMap;
use veinway_lineage::table_case;
use veinway_model::{Notes, Path, SqlDialect};

use crate::{
    Artifacts, Exposure, Fault, Job, Listing, Manifest, Project, Table,
    data_tests::tests,
    graph::Graph,
    manifest::Node,
    notes::{notes_of, text},
    warehouse::{declared_types, dialect_of, path_of, statement, table_type},
};

struct Planner<'a> {
    artifacts: &'a Artifacts,
    graph: Graph<'a>,
    dialect: SqlDialect,
    project: &'a str,
    /// The package that is the project itself.
    root: &'a str,
}

impl Project {
    /// `name` stands in for the project's own.
    pub fn new(artifacts: &Artifacts, name: Option<&str>) -> Result<Self, Fault> {
        let manifest = &artifacts.manifest;
        let root = root_package(manifest);
        let project = name.or(root).ok_or_else(|| Fault::Field {
            field: "metadata.project_name".into(),
            cause: "is missing, so give the project a name".into(),
        })?;
        let dialect = dialect_of(manifest.metadata.adapter_type.as_deref().unwrap_or_default());
        let (graph, root) = (Graph::new(manifest), root.unwrap_or(project));
        Ok(Planner { artifacts, graph, dialect, project, root }.plan())
    }
}

/// Before v10, a manifest has only the hash of its project's name.
fn root_package(manifest: &Manifest) -> Option<&str> {
    let hash = manifest.metadata.project_id.as_deref();
    let packages = chain(manifest.nodes.values(), manifest.sources.values());
    let mut packages = packages.map(|node| node.package_name.as_str()).unique();
    let by_hash = || packages.find(|name| hash == Some(&hex::encode(Md5::digest(name))));
    manifest.metadata.project_name.as_deref().or_else(by_hash)
}

impl<'a> Planner<'a> {
    fn plan(&self) -> Project {
        let Artifacts { manifest, run_results, .. } = self.artifacts;
        let relations = self.relations();
        let mut places = FxHashMap::default();
        for (index, (_, nodes)) in relations.iter().enumerate() {
            places.extend(nodes.iter().map(|(id, _)| (*id, index)));
        }
        let inputs =
            |id: &str| self.graph.inputs(id).iter().map(|id| places[id]).unique().collect();

        let table = |(path, nodes): (Path, Vec<_>)| self.table(path, &nodes, inputs);
        let mut tables = relations.into_iter().map(table).collect_vec();
        for (subject, test) in tests(manifest, &self.graph, run_results.as_ref()) {
            tables[places[subject]].tests.push(test);
        }
        let exposures = manifest.exposures.iter().map(|(id, node)| Exposure {
            id: id.clone(),
            name: self.asset_name(id, node),
            url: node.url.as_deref().and_then(text),
            notes: notes_of(manifest, self.project, id, node),
            inputs: inputs(id),
        });
        Project {
            name: self.project.into(),
            dialect: self.dialect,
            summary: summary(manifest, &self.graph, &tables),
            exposures: exposures.collect(),
            tables,
        }
    }

    /// Each relation with the nodes that name it, as a source may be a seed too. The node that
    /// builds it is first, and gives it its place in the order.
    fn relations(&self) -> Vec<(Path, Vec<(&'a str, &'a Node)>)> {
        let Manifest { nodes, sources, .. } = &self.artifacts.manifest;
        let nodes = chain(nodes, sources).filter(|(_, node)| node.is_relation());
        let nodes = nodes.sorted_by_key(|(id, node)| (!node.is_built(), self.graph.rank(id)));
        let mut by_name = FxHashMap::<String, (Path, Vec<(&str, &Node)>)>::default();
        for (id, node) in nodes {
            let path = path_of(node, self.dialect);
            let key = table_case(self.dialect).fold(&path.to_string()).into_owned();
            by_name.entry(key).or_insert((path, Vec::new())).1.push((id, node));
        }
        by_name.into_values().sorted_by_key(|(_, nodes)| self.graph.rank(nodes[0].0)).collect()
    }

    fn table(
        &self,
        path: Path,
        nodes: &[(&str, &Node)],
        inputs: impl Fn(&str) -> Vec<usize>,
    ) -> Table {
        let (Artifacts { manifest, catalog, .. }, (id, node)) = (self.artifacts, nodes[0]);
        let relation = catalog.as_ref().and_then(|catalog| {
            nodes.iter().find_map(|(id, _)| catalog.nodes.get(*id).or(catalog.sources.get(*id)))
        });
        // A manifest is written at the start of each command, and a catalog only by some.
        let is_current = catalog.as_ref().is_some_and(|catalog| {
            let (theirs, own) = (&catalog.metadata, &manifest.metadata);
            theirs.generated_at >= own.generated_at
                || (own.invocation_id.is_some() && theirs.invocation_id == own.invocation_id)
        });
        let outranks_sql = is_current || !(node.is("model") && node.is_built() && node.is_sql());
        let job = (node.is_built() && !node.is("seed")).then(|| Job {
            name: self.asset_name(id, node),
            sql: statement(node, &path, self.dialect),
            inputs: inputs(id),
        });
        let notes = nodes.iter().map(|(id, node)| notes_of(manifest, self.project, id, node));
        Table {
            id: id.into(),
            is_built: node.is_built(),
            table_type: table_type(node, relation),
            listing: relation.and_then(|found| Listing::of(found, outranks_sql, self.dialect)),
            declared_types: nodes.iter().flat_map(|(_, node)| declared_types(node)).collect(),
            notes: notes.reduce(Notes::or).unwrap_or_default(),
            job,
            tests: Vec::new(),
            path,
        }
    }

    /// Like `dbt/shop/orders`, `dbt/shop/orders.v2` or, from a package, `dbt/shop/stripe/charges`.
    fn asset_name(&self, id: &str, node: &Node) -> String {
        let name = id.splitn(3, '.').nth(2).unwrap_or(&node.name);
        let package = Some(node.package_name.as_str()).filter(|package| *package != self.root);
        chain!(["dbt", self.project], package, [name]).join("/")
    }
}

fn summary(manifest: &Manifest, graph: &Graph<'_>, tables: &[Table]) -> String {
    let built = manifest.nodes.iter().filter(|(_, node)| node.is_built());
    let count = |kind| built.clone().filter(|(_, node)| node.is(kind)).count();
    let models = built.clone().filter(|(_, node)| node.is("model"));
    let tests = tables.iter().flat_map(|table| &table.tests);
    let jobs = tables.iter().filter_map(|table| table.job.as_ref());
    let counts = [
        (count("model"), "model", "models"),
        (count("snapshot"), "snapshot", "snapshots"),
        (count("seed"), "seed", "seeds"),
        (manifest.sources.len(), "source", "sources"),
        (manifest.exposures.len(), "exposure", "exposures"),
        (models.map(|(id, _)| graph.parents(id).len()).sum(), "dependency", "dependencies"),
        (tests.clone().count(), "test", "tests"),
        (tests.filter(|test| test.result.is_some()).count(), "test result", "test results"),
        (
            jobs.filter(|job| job.sql.is_none()).count(),
            "model without compiled SQL",
            "models without compiled SQL",
        ),
    ];
    let present = counts.into_iter().enumerate().filter(|(at, (count, ..))| *at == 0 || *count > 0);
    present
        .map(|(_, (count, one, many))| format!("{count} {}", if count == 1 { one } else { many }))
        .join(", ")
}
