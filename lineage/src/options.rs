//! What a caller knows of a script besides its text.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use veinway_model::{Path, SqlDialect};

use crate::name::Name;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub dialect: SqlDialect,
    /// Qualifies bare table names until a `USE`, and is taken as it is spelled.
    pub default_database: Option<Path>,
    /// The values of `{{ name }}`, `${name}` and the clients' other forms of variable.
    pub variables: BTreeMap<String, String>,
    /// A script that starts with `#!` is a shell script in any case.
    pub is_shell: bool,
    pub routines: Routines,
}

/// The statement that creates a procedure or function, or the package that holds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RoutineDefinition {
    pub name: Path,
    pub sql: Arc<str>,
    /// What qualifies the bare table names in it, if not the same as for its caller.
    pub default_database: Option<Path>,
}

/// The routines that a script may call without defining them. It is cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Routines {
    by_name: Arc<FxHashMap<Name, Vec<RoutineDefinition>>>,
}

impl Routines {
    pub(crate) fn called(&self, name: &Name) -> &[RoutineDefinition] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &RoutineDefinition> {
        self.by_name.values().flatten()
    }

    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    /// Whether one has this name, in any schema.
    pub fn has(&self, name: &str) -> bool {
        !self.called(&Name::new(name)).is_empty()
    }
}

/// Of several with the same qualified name, the last one stands.
impl FromIterator<RoutineDefinition> for Routines {
    fn from_iter<T: IntoIterator<Item = RoutineDefinition>>(definitions: T) -> Self {
        let mut by_name = FxHashMap::<_, Vec<RoutineDefinition>>::default();
        for definition in definitions {
            let alike = by_name.entry(Name::new(definition.name.name())).or_default();
            alike.retain(|other| other.name != definition.name);
            alike.push(definition);
        }
        Self { by_name: by_name.into() }
    }
}
