//! Checks and decimals, as the API takes them and the record keeps them.

use async_graphql::{EmptyMutation, EmptySubscription, Object, Schema};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;
use veinway_model::{
    AssetId,
    quality::{BadDecimal, Check, Decimal, RuleType},
};

use crate::fixture::check;

struct Query;

#[Object]
impl Query {
    async fn type_of(&self, check: Check) -> RuleType {
        check.rule_type()
    }
}

#[tokio::test]
async fn every_input_is_described() {
    let schema = Schema::new(Query, EmptyMutation, EmptySubscription);
    let sdl = schema.sdl();
    for line in ["input CheckInput @oneOf", "range: BoundsInput\n", "maxFailingRows: Int! = 0"] {
        assert!(sdl.contains(line), "{line}");
    }
    let query = "{ __schema { types { name description inputFields { name description } } } }";
    let data = schema.execute(query).await.data.into_json().unwrap();
    let types = data["__schema"]["types"].as_array().unwrap();
    let inputs: Vec<_> = types.iter().filter(|each| each["inputFields"].is_array()).collect();
    assert!(inputs.len() > 10);
    for input in inputs {
        for item in input["inputFields"].as_array().unwrap().iter().chain([input]) {
            assert!(item["description"].is_string(), "{item}");
        }
    }
}

#[test]
fn a_check_survives_the_record() {
    let key = check(json!({"foreignKey": {
        "referencedTableId": "asset_1f", "referencedColumns": ["id"], "maxFailingRatio": 0.1
    }}));
    assert_eq!(key.other_table(), Some(AssetId(0x1f)));
    assert_eq!(serde_json::from_value::<Check>(serde_json::to_value(&key).unwrap()).unwrap(), key);
}

#[test]
fn an_absurd_number_is_refused() {
    for text in ["1e999999999", "1e-999999999", "0e9223372036854775807", &"9".repeat(401)] {
        assert_eq!(text.parse::<Decimal>(), Err(BadDecimal::TooLong));
    }
    for text in ["", "NaN", "1; --", "1e"] {
        assert_eq!(text.parse::<Decimal>(), Err(BadDecimal::Malformed));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_decimal_is_written_plainly_and_read_back(text in r"-?[0-9]{1,40}(\.[0-9]{1,40})?(e-?[0-3]?[0-9]{1,2})?") {
        if let Ok(number) = text.parse::<Decimal>() {
            prop_assert!(!number.to_string().contains(['e', 'E']));
            prop_assert_eq!(number.to_string().parse(), Ok(number));
        }
    }
}
