//! One suite for every engine, then what is particular to each.

#[macro_use]
mod database;

mod connecting;
mod hive;
mod listing;
mod mysql;
mod postgres;
mod queries;
mod replication;
mod settings;
mod sqlite;
