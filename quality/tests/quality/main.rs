//! Every rule type on every real engine, then what needs none.

#[macro_use]
#[path = "../../../connectors/tests/connectors/database.rs"]
mod database;

mod calls;
mod fixture;
mod inputs;
mod reports;
mod rule_types;
mod running;
mod types;
mod validation;
mod warehouses;
