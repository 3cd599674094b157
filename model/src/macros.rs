//! The derives that make one definition serve Rust, JSON, GraphQL and SQL.

/// An enum that is spelled `LIKE_THIS` in GraphQL, in JSON and in the record.
macro_rules! vocabulary {
    ($($(#[$meta:meta])* pub enum $name:ident { $($body:tt)* })+) => {$(
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash,
            serde::Serialize, serde::Deserialize, async_graphql::Enum,
            strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray,
        )]
        #[serde(rename_all = "SCREAMING_SNAKE_CASE")]
        #[strum(serialize_all = "SCREAMING_SNAKE_CASE", ascii_case_insensitive)]
        #[cfg_attr(feature = "orm", derive(sea_orm::DeriveValueType), sea_orm(value_type = "String"))]
        $(#[$meta])*
        pub enum $name { $($body)* }
    )+};
}
