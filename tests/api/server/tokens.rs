//! Tokens from an identity provider, which the test plays.

use std::sync::Arc;

use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use jsonwebtoken::{Algorithm, EncodingKey, Header, encode, get_current_timestamp, jwk::Jwk};
use parking_lot::Mutex;
use serde_json::{Value, json};
use veinway_tests::{Gateway, eventually};

use super::{assert_refused, post, refusal, typename};
use crate::setup;

const SECRET: &str = "a secret of more than thirty-two bytes";
const PROVIDER: [&str; 4] = ["--jwt-issuer", "https://login.test", "--jwt-audience", "veinway"];

fn claims(changes: Value) -> Value {
    let mut claims = json!({ "iss": "https://login.test", "aud": "veinway", "sub": "u1", "exp": get_current_timestamp() + 600 });
    let fields = claims.as_object_mut().unwrap();
    fields.extend(changes.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    claims
}

fn with_secret(secret: &str, changes: Value) -> String {
    encode(
        &Header::default(),
        &claims(changes),
        &EncodingKey::from_secret(secret.as_bytes()).unwrap(),
    )
    .unwrap()
}

async fn answer(gateway: &mut Gateway, token: &str, tenant: Option<&str>) -> (u16, String) {
    gateway.act_as(token, tenant);
    refusal(post(gateway, &typename())).await
}

#[tokio::test]
async fn issuer_audience_time_and_signature_are_checked() {
    let mut gateway = setup().with(&PROVIDER).with(&["--jwt-secret", SECRET]).start().await;
    let now = get_current_timestamp();
    for changes in [
        json!({ "iss": "https://other.test" }),
        json!({ "iss": null }),
        json!({ "aud": "other" }),
        json!({ "aud": null }),
        json!({ "exp": now - 600 }),
        json!({ "exp": null }),
        json!({ "nbf": now + 600 }),
        json!({ "sub": null }),
    ] {
        assert_refused(
            answer(&mut gateway, &with_secret(SECRET, changes), None).await,
            401,
            "not valid",
        );
    }
    let unsigned = [json!({ "alg": "none" }), claims(json!({}))]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
        .join(".")
        + ".";
    for token in [unsigned, with_secret(&SECRET.to_uppercase(), json!({}))] {
        assert_refused(answer(&mut gateway, &token, None).await, 401, "not valid");
    }
    for (roles, role) in [
        (Value::Null, "VIEWER"),
        (json!("editor"), "EDITOR"),
        (json!(["staff", "admin", "viewer"]), "ADMIN"),
    ] {
        gateway.act_as(&with_secret(SECRET, json!({ "veinway_role": roles })), None);
        assert_eq!(
            gateway.get("{ viewer { name role } }").await,
            json!({ "name": "user:u1", "role": role })
        );
    }
}

#[tokio::test]
async fn a_header_chooses_only_among_a_tokens_tenants() {
    let setup = setup().with(&PROVIDER).with(&[
        "--jwt-secret",
        SECRET,
        "--jwt-tenant-claim",
        "/org/tenants",
    ]);
    let (mut gateway, _) = setup.start_guarded().await;
    gateway.get("mutation { a: createTenant(name: \"a\") { name } b: createTenant(name: \"b\") { name } }").await;
    let token = with_secret(SECRET, json!({ "org": { "tenants": ["b", "a"] } }));
    for (chosen, tenant) in [(None, "b"), (Some("a"), "a")] {
        gateway.act_as(&token, chosen);
        assert_eq!(gateway.get("{ viewer { tenant { name } } }").await["tenant"]["name"], tenant);
    }
    assert_refused(answer(&mut gateway, &token, Some("default")).await, 403, "not for it");
    assert_refused(
        answer(&mut gateway, &with_secret(SECRET, json!({})), None).await,
        403,
        "not for it",
    );
}

#[tokio::test]
async fn a_token_that_names_no_tenant_is_refused_once_there_are_two() {
    let setup = setup().with(&PROVIDER).with(&["--jwt-secret", SECRET]);
    let (mut gateway, operator) = setup.start_guarded().await;
    let token = with_secret(SECRET, json!({ "veinway_role": "admin" }));
    let tenant = async |gateway: &mut Gateway, token: &str, chosen| {
        gateway.act_as(token, chosen);
        gateway.get("{ viewer { tenant { name } } }").await["tenant"]["name"].take()
    };
    assert_eq!(tenant(&mut gateway, &token, None).await, "default");
    assert_eq!(tenant(&mut gateway, &token, Some("default")).await, "default");
    gateway.act_as(&operator, None);
    gateway.get(r#"mutation { createTenant(name: "acme") { name } }"#).await;
    for chosen in [None, Some("default"), Some("acme")] {
        assert_refused(answer(&mut gateway, &token, chosen).await, 403, "--jwt-default-tenant");
    }
    let of_operator = with_secret(SECRET, json!({ "veinway_role": "operator" }));
    assert_eq!(tenant(&mut gateway, &of_operator, Some("acme")).await, "acme");

    let mut gateway = gateway.stop().await.with(&["--jwt-default-tenant", "acme"]).start().await;
    assert_eq!(tenant(&mut gateway, &token, None).await, "acme");
    assert_refused(answer(&mut gateway, &token, Some("default")).await, 403, "not for it");

    let mut gateway = gateway.stop().await.with(&["--jwt-tenant-claim", "org"]).start().await;
    let of = |org: Value| with_secret(SECRET, json!({ "org": org }));
    assert_eq!(tenant(&mut gateway, &token, None).await, "acme");
    assert_eq!(tenant(&mut gateway, &of(json!("default")), None).await, "default");
    assert_refused(answer(&mut gateway, &of(json!([])), None).await, 403, "not for it");
}

/// An Ed25519 key is any 32 bytes, after the fixed start of its PKCS #8 form.
fn signer(id: &str, seed: u8) -> (Value, String) {
    let start = [0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 0x22, 4, 0x20];
    let key = EncodingKey::from_ed_der(&[&start[..], &[seed; 32]].concat());
    let mut published = json!(Jwk::from_encoding_key(&key, Algorithm::EdDSA).unwrap());
    published["kid"] = id.into();
    (
        published,
        encode(
            &Header { kid: Some(id.into()), ..Header::new(Algorithm::EdDSA) },
            &claims(json!({})),
            &key,
        )
        .unwrap(),
    )
}

#[tokio::test]
async fn published_keys_are_followed_as_they_rotate() {
    let ((old_key, old_token), (new_key, new_token)) = (signer("old", 1), signer("new", 2));
    let published = Arc::new(Mutex::new(json!({ "keys": [{ "kty": "unheard of" }, old_key] })));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, keys) = (format!("http://{}/", listener.local_addr().unwrap()), published.clone());
    let provider =
        axum::Router::new().fallback(move || std::future::ready(axum::Json(keys.lock().clone())));
    tokio::spawn(axum::serve(listener, provider).into_future());

    let mut gateway = setup().with(&PROVIDER).with(&["--jwks-url", &url]).start().await;
    assert_refused(answer(&mut gateway, &old_token, None).await, 200, "no error");
    assert_refused(answer(&mut gateway, &new_token, None).await, 401, "no such signing key");
    let public_as_secret = with_secret(old_key["x"].as_str().unwrap(), json!({}));
    assert_refused(answer(&mut gateway, &public_as_secret, None).await, 401, "not valid");

    *published.lock() = json!({ "keys": [new_key] });
    eventually("the new key is taken", async || {
        (answer(&mut gateway, &new_token, None).await.0 == 200).then_some(())
    })
    .await;
    assert_refused(answer(&mut gateway, &old_token, None).await, 401, "no such signing key");
}
