//! Times the analyser as a library, for the benchmarks. Give it a database's name, a file of DDL
//! and a folder of Spark SQL. For each file it prints the number of column edges, and the best of
//! three times in milliseconds.

use std::{env, error::Error, fs, time::Instant};

use itertools::Itertools;
use veinway_lineage::{Schemas, Script, Sink};
use veinway_model::{Path, SqlDialect};

fn main() -> Result<(), Box<dyn Error>> {
    let (database, ddl, folder) =
        env::args().skip(1).collect_tuple().ok_or("usage: time_folder DATABASE DDL FOLDER")?;
    let database: Path = database.parse()?;
    let parse = |sql: &str| Script::parse(sql, SqlDialect::Spark, Some(&database));

    let mut schemas = Schemas::default();
    for (table, columns) in parse(&fs::read_to_string(ddl)?)?.analyze(&schemas, None).schemas {
        schemas.insert(table, columns);
    }
    for file in fs::read_dir(folder)? {
        let sql = fs::read_to_string(file?.path())?;
        let (mut edges, mut best) = (0, f64::MAX);
        for _ in 0..3 {
            let start = Instant::now();
            edges = parse(&sql)?.analyze(&schemas, Some(&Sink::default())).column_edges.len();
            best = best.min(1e3 * start.elapsed().as_secs_f64());
        }
        println!("{edges} {best}");
    }
    Ok(())
}
