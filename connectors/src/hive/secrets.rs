//! A table over another system keeps that system's login among its parameters, and every reader of
//! the catalog sees properties.

const WORDS: [&str; 14] = [
    "password",
    "passwd",
    "passphrase",
    "pwd",
    "secret",
    "token",
    "credential",
    "jaas",
    "userinfo",
    "accesskey",
    "accountkey",
    "apikey",
    "privatekey",
    "authorization",
];

pub(super) fn hidden((key, value): (String, String)) -> (String, String) {
    let squeezed = |text: &str| text.to_lowercase().replace(['.', '_', '-', ' '], "");
    let (name, text) = (squeezed(&key), squeezed(&value));
    let is_secret = name.ends_with("pass")
        || WORDS.iter().any(|word| name.contains(word) || text.contains(&format!("{word}=")))
        // Each driver has its own way to put a login before the host.
        || text.starts_with("jdbc:") && text.contains('@');
    (key, if is_secret { "***".into() } else { without_password(value) })
}

/// Not by a URL parser, which gives up on a list of hosts and on a `/` in a password.
pub(super) fn without_password(text: String) -> String {
    let cut = || {
        let (scheme, rest) = text.split_once("://")?;
        let (login, place) = rest.rsplit_once('@')?;
        let (user, _password) = login.split_once(':')?;
        Some(format!("{scheme}://{user}:***@{place}"))
    };
    cut().unwrap_or(text)
}
