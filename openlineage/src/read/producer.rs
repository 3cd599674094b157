//! Which integration sent an event, for those that have habits to allow for.

use super::wire::JobType;
use crate::Basis;

/// The first version of `openlineage-dbt` that gives the number of rows that failed a test.
const DBT_COUNTS_FAILURES: (u32, u32) = (1, 47);

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Producer {
    Airflow,
    Dbt {
        counts_failures: bool,
    },
    /// Spark or Hive.
    Engine,
    #[default]
    Other,
}

impl Producer {
    /// `url` is like `https://github.com/OpenLineage/OpenLineage/tree/1.54.0/integration/dbt`.
    pub fn of(url: Option<&String>, job_type: Option<&JobType>) -> Self {
        let steps = url.map_or("", String::as_str).split('/');
        let said = job_type.and_then(|facet| facet.integration.as_deref());
        let known = |word: &str| match word.to_ascii_lowercase().as_str() {
            "airflow" => Some(Self::Airflow),
            "dbt" => Some(Self::Dbt {
                counts_failures: steps.clone().find_map(version) >= Some(DBT_COUNTS_FAILURES),
            }),
            "spark" | "hive" => Some(Self::Engine),
            _ => None,
        };
        said.into_iter().chain(steps.clone()).find_map(known).unwrap_or_default()
    }

    pub fn basis(self) -> Basis {
        match self {
            Self::Airflow | Self::Dbt { .. } => Basis::Parser,
            Self::Engine => Basis::Plan,
            Self::Other => Basis::Unknown,
        }
    }
}

fn version(text: &str) -> Option<(u32, u32)> {
    let mut numbers = text.split('.').map(str::parse);
    numbers.next()?.ok().zip(numbers.next()?.ok())
}
