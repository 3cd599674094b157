//! Encrypts credentials with a key that is kept outside the database.

use std::str::FromStr;

use base64::{Engine, prelude::BASE64_STANDARD};
use chacha20poly1305::{
    XChaCha20Poly1305, XNonce,
    aead::{Aead, KeyInit},
};
use sea_orm::{EntityTrait, sea_query::OnConflict};
use veinway_entities::setting;

use crate::{Error, Result, store::Store};

const KEY_CHECK: &str = "key_check";

/// 32 secret bytes, written in Base64.
#[derive(Clone)]
pub struct SecretKey([u8; 32]);

impl FromStr for SecretKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let bytes =
            BASE64_STANDARD.decode(text.trim()).ok().and_then(|bytes| bytes.try_into().ok());
        bytes.map(Self).ok_or("expected 32 bytes in Base64, as `openssl rand -base64 32` prints")
    }
}

impl SecretKey {
    pub fn generate() -> Self {
        Self(rand::random())
    }

    pub fn to_base64(&self) -> String {
        BASE64_STANDARD.encode(self.0)
    }

    pub(crate) fn seal(&self, secret: &str) -> String {
        let nonce: [u8; 24] = rand::random();
        let sealed = self.cipher().encrypt(&nonce.into(), secret.as_bytes());
        BASE64_STANDARD.encode([&nonce[..], &sealed.expect("secrets are short")].concat())
    }

    /// `None` if it was sealed with another key.
    pub(crate) fn open(&self, sealed: &str) -> Option<String> {
        let bytes = BASE64_STANDARD.decode(sealed).ok()?;
        let (nonce, sealed) = bytes.split_first_chunk::<24>()?;
        String::from_utf8(self.cipher().decrypt(&XNonce::from(*nonce), sealed).ok()?).ok()
    }

    fn cipher(&self) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new(&self.0.into())
    }

    /// Refuses any key but the one that the store was first opened with, unless told to `adopt` it.
    pub(crate) async fn check(&self, store: &Store, adopt: bool) -> Result<()> {
        let check = setting::Model { name: KEY_CHECK.into(), value: self.seal(KEY_CHECK) };
        let mut existing = OnConflict::column(setting::Column::Name);
        if adopt {
            existing.update_column(setting::Column::Value);
        } else {
            existing.do_nothing_on([setting::Column::Name]);
        }
        let insert =
            setting::Entity::insert(setting::ActiveModel::from(check)).on_conflict(existing);
        insert.exec_without_returning(store.bookkeeping()).await?;
        let stored = setting::Entity::find_by_id(KEY_CHECK).one(store.bookkeeping()).await?;
        stored.and_then(|stored| self.open(&stored.value)).map(drop).ok_or_else(|| {
            Error::bad_input(
                "--secret-key",
                "is not the key that this catalog's credentials are encrypted with. Give every \
                 replica the first one's key (secret.key in its data folder). If that key is \
                 lost, start once with --adopt-secret-key and enter each source's URL again",
            )
        })
    }
}
