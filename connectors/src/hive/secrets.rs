//! A table over another system keeps that system's login among its parameters, and every reader of
//! the catalog sees properties.

use url::Url;

const WORDS: [&str; 9] = [
    "password",
    "passwd",
    "pwd",
    "secret",
    "token",
    "credential",
    "jaas",
    "access.key",
    "account.key",
];

pub(super) fn hidden((key, value): (String, String)) -> (String, String) {
    let (name, text) = (key.to_lowercase().replace(['_', '-'], "."), value.to_lowercase());
    let is_secret = WORDS.iter().any(|word| name.contains(word) || text.contains(&format!("{word}=")))
        // Each driver has its own way to put a login before the host.
        || text.starts_with("jdbc:") && text.contains('@');
    (key, if is_secret { "***".into() } else { without_password(value) })
}

pub(super) fn without_password(text: String) -> String {
    match Url::parse(&text) {
        Ok(mut url) if url.password().is_some() => {
            _ = url.set_password(None);
            url.into()
        }
        _ => text,
    }
}
