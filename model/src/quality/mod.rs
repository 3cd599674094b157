//! What a quality rule asks, and what a check finds.

mod check;
mod decimal;

pub use check::*;
pub use decimal::*;

vocabulary! {
    /// What a rule checks.
    pub enum RuleType {
        /// Every row has a value.
        NotNull,
        /// No value, or combination of values, occurs twice.
        Unique,
        /// Every number lies within bounds.
        Range,
        /// Every value matches a regular expression.
        Regex,
        /// Every value is one of a list.
        Enum,
        /// Every value occurs in another table.
        ForeignKey,
        /// A query of your own passes.
        CustomSql,
        /// The newest row is recent enough.
        Freshness,
        /// The number of rows, or its change since the last good run, lies within bounds.
        Volume,
        /// The columns are still those of the accepted baseline.
        SchemaChange,
        /// The number of different values lies within bounds.
        DistinctCount,
        /// The number of NULLs lies within bounds.
        NullCount,
        /// A minimum, maximum, sum or average lies within bounds.
        SingleValue,
        /// A measure agrees with one on another table.
        Compare,
    }

    /// How much a rule's failure matters.
    #[derive(Default)]
    pub enum Severity {
        /// The data should not be used.
        Critical,
        /// Someone should look.
        #[default]
        Warning,
        /// Worth knowing.
        Info,
    }

    /// What came of running a rule. ERROR says nothing about the data.
    pub enum CheckOutcome {
        /// The data meets the rule.
        Passed,
        /// The data breaks the rule.
        Failed,
        /// The check could not run.
        Error,
    }

    /// A side of quality that a report scores separately.
    pub enum Dimension {
        /// Nothing is missing: NOT_NULL, NULL_COUNT and VOLUME.
        Completeness,
        /// The values are right: RANGE, REGEX, ENUM, DISTINCT_COUNT, SINGLE_VALUE and CUSTOM_SQL.
        Accuracy,
        /// Rows and tables agree: UNIQUE, FOREIGN_KEY, COMPARE and SCHEMA_CHANGE.
        Consistency,
        /// The data is recent: FRESHNESS.
        Timeliness,
    }

    /// One number that sums up a table or a column.
    pub enum Measure {
        /// The number of rows. It needs no column.
        RowCount,
        /// The number of NULLs.
        NullCount,
        /// The number of different values, not counting NULL.
        DistinctCount,
        /// The least number.
        Min,
        /// The greatest number.
        Max,
        /// The sum of the numbers.
        Sum,
        /// The mean of the numbers, not counting NULL.
        Average,
    }

    /// How to read what a custom query returns.
    pub enum CustomSqlMode {
        /// Each row is a failure.
        FailingRows,
        /// One row, with the columns `result` (any value) and `is_pass` ('T', 'F' or a boolean).
        Verdict,
    }

    /// How a sensitive value is hidden in a sample of failing rows.
    pub enum Mask {
        /// Shows at most the last four digits: `*** **** 5678`.
        Phone,
        /// Shows the first letter and the domain: `a***@example.com`.
        Email,
        /// Shows nothing, not even the length.
        Whole,
    }

    /// How a mask came to a column.
    pub enum MaskReason {
        /// The column or its table was given the tag.
        Tagged,
        /// It is or was copied or computed from a masked column.
        Lineage,
        /// It appeared as a masked column or table disappeared, so it may be that one, renamed.
        Renamed,
        /// Its table inherits from a table in which the column is masked, or the reverse.
        Inheritance,
        /// Its table was merged with one in which the column is masked.
        Merged,
        /// A job uses its dataset in the place of a masked one: the next dated folder, say.
        Replaced,
        /// What fills it can read masked columns, and lineage does not show that it leaves them out.
        Untraced,
    }
}

impl RuleType {
    pub fn dimension(self) -> Dimension {
        match self {
            Self::NotNull | Self::NullCount | Self::Volume => Dimension::Completeness,
            Self::Range
            | Self::Regex
            | Self::Enum
            | Self::DistinctCount
            | Self::SingleValue
            | Self::CustomSql => Dimension::Accuracy,
            Self::Unique | Self::ForeignKey | Self::Compare | Self::SchemaChange => {
                Dimension::Consistency
            }
            Self::Freshness => Dimension::Timeliness,
        }
    }
}
