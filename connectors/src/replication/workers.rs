//! Which releases of Kafka Connect copy rows truly.

use super::invalid;
use crate::Error;

/// Older transforms take `replace.null.with.default` without a word, and ignore it.
const OLDEST: (u32, u32) = (3, 9);
/// Confluent Platform numbers its own releases, and its 7.9 is Kafka 3.9.
const OLDEST_CONFLUENT: (u32, u32) = (7, 9);

/// `version` is as a worker gives it: `4.1.2`, `3.9.0.redhat-00001`, `7.9.1-ccs`.
pub fn check_workers(version: &str) -> Result<(), Error> {
    let is_confluent = version.split('-').any(|part| ["ccs", "ce"].contains(&part));
    let mut numbers = version.split(['.', '-']).map(|part| part.parse::<u32>().ok());
    let release = numbers.next().flatten().zip(numbers.next().flatten());
    if release >= Some(if is_confluent { OLDEST_CONFLUENT } else { OLDEST }) {
        return Ok(());
    }
    invalid(format!(
        "Kafka Connect's workers are of version `{version:.40}`. Pipelines need Kafka 3.9 or \
         Confluent Platform 7.9, since older transforms turn NULL into the column's default"
    ))
}
