//! Scores and masks.

use veinway_model::{
    SourceKind,
    quality::{
        CheckOutcome::{Error, Failed, Passed},
        Dimension, Mask, RuleType,
    },
};
use veinway_quality::{Masks, Rows, Score, mask, sample_sql, score};

use crate::{rule, validation::table};

#[test]
fn an_error_is_never_a_pass_and_no_rules_is_no_score() {
    assert_eq!(score([]), Score::default());
    let report = score([
        (RuleType::NotNull, Passed),
        (RuleType::Volume, Failed),
        (RuleType::Unique, Passed),
        (RuleType::Freshness, Error),
    ]);
    let dimensions = [
        (Dimension::Completeness, 50.0),
        (Dimension::Consistency, 100.0),
        (Dimension::Timeliness, 0.0),
    ];
    let dimensions = dimensions.into();
    assert_eq!(report, Score { overall: Some(50.0), passed: 2, failed: 1, errors: 1, dimensions });
}

#[test]
fn a_value_of_the_wrong_shape_is_hidden_whole() {
    for (how, value, shown) in [
        (Mask::Phone, "+86 138-0013-8000", "+** ***-****-8000"),
        (Mask::Phone, "12345", "***"),
        (Mask::Phone, "ask for Ann on 13800138000", "***"),
        (Mask::Email, "ann@example.com", "a***@example.com"),
        (Mask::Email, "李明@example.com", "***@example.com"),
        (Mask::Email, "ann@example.com, bo@example.com", "***"),
        (Mask::Email, "ann.example.com", "***"),
        (Mask::Whole, "anything", "***"),
    ] {
        assert_eq!(mask(how, value), shown);
    }
}

#[test]
fn a_sample_hides_sensitive_columns_even_when_renamed() {
    let table = table(SourceKind::Sqlite);
    let custom = rule!("", {"customSql": {"sql": "SELECT 1", "mode": "FAILING_ROWS"}});
    let text = |value: &str| Some(value.to_owned());
    let mut sample = Rows {
        columns: ["id", "NAME", "alias"].map(Into::into).into(),
        rows: vec![
            vec![text("1"), text("ann@example.com"), text("ann")],
            vec![text("2"), None, None],
        ],
    };
    let named = vec![("id".into(), None), ("Name".into(), Some(Mask::Email))];
    Masks { named, ..Masks::default() }.apply(&mut sample, table.engine, &custom);
    assert_eq!(
        sample.rows,
        [[text("1"), text("a***@example.com"), text("***")], [text("2"), None, None]]
    );
    assert_eq!(sample_sql(&table, &rule!("", {"volume": {"min": 1}}), 5), Ok(None));
}
