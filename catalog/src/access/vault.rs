//! Encrypts credentials with a key that is kept outside the database.

use std::str::FromStr;

use base64::{Engine, prelude::BASE64_STANDARD};
use chacha20poly1305::{
    XChaCha20Poly1305, XNonce,
    aead::{Aead, KeyInit},
};
use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QuerySelect,
    sea_query::{Expr, OnConflict},
};
use veinway_entities::{channel, pipeline, setting, source};

use crate::{Error, Result};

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

    fn seal(&self, secret: &str) -> String {
        let nonce: [u8; 24] = rand::random();
        let sealed = self.cipher().encrypt(&nonce.into(), secret.as_bytes());
        BASE64_STANDARD.encode([&nonce[..], &sealed.expect("secrets are short")].concat())
    }

    /// `None` if it was sealed with another key.
    fn open(&self, sealed: &str) -> Option<String> {
        let bytes = BASE64_STANDARD.decode(sealed).ok()?;
        let (nonce, sealed) = bytes.split_first_chunk::<24>()?;
        String::from_utf8(self.cipher().decrypt(&XNonce::from(*nonce), sealed).ok()?).ok()
    }

    fn cipher(&self) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new(&self.0.into())
    }
}

/// The key that seals, and the one that it is replacing.
pub(crate) struct Keyring {
    pub current: SecretKey,
    pub previous: Option<SecretKey>,
}

impl Keyring {
    pub fn seal(&self, secret: &str) -> String {
        self.current.seal(secret)
    }

    pub fn open(&self, sealed: &str) -> Option<String> {
        self.current.open(sealed).or_else(|| self.previous.as_ref()?.open(sealed))
    }

    /// Refuses keys that are not the store's, unless told to `adopt` them, and moves whatever the
    /// previous key sealed to the current one.
    pub async fn take_over(&self, db: &impl ConnectionTrait, adopt: bool) -> Result<()> {
        let check = setting::Model { name: KEY_CHECK.into(), value: self.seal(KEY_CHECK) };
        let mut existing = OnConflict::column(setting::Column::Name);
        if adopt {
            existing.update_column(setting::Column::Value);
        } else {
            existing.do_nothing_on([setting::Column::Name]);
        }
        setting::Entity::insert(setting::ActiveModel::from(check))
            .on_conflict(existing)
            .exec_without_returning(db)
            .await?;
        let stored = setting::Entity::find_by_id(KEY_CHECK).one(db).await?;
        if stored.and_then(|stored| self.open(&stored.value)).is_none() {
            return Err(Error::bad_input(
                "--secret-key",
                "is not the key that this catalog's credentials are encrypted with. Give every \
                 replica the first one's key (secret.key in its data folder). If that key is \
                 lost, start once with --adopt-secret-key and enter each source's URL again",
            ));
        }
        if self.previous.is_some() {
            self.reseal::<source::Entity>(db, source::Column::SealedUrl).await?;
            self.reseal::<channel::Entity>(db, channel::Column::Sealed).await?;
            self.reseal::<pipeline::Entity>(db, pipeline::Column::SealedSource).await?;
            self.reseal::<pipeline::Entity>(db, pipeline::Column::SealedTarget).await?;
            // Last, so that a rotation that was cut short still asks for the previous key.
            self.reseal::<setting::Entity>(db, setting::Column::Value).await?;
        }
        Ok(())
    }

    async fn reseal<E: EntityTrait>(
        &self,
        db: &impl ConnectionTrait,
        column: E::Column,
    ) -> Result<()> {
        for sealed in E::find().select_only().column(column).into_tuple::<String>().all(db).await? {
            if let Some(secret) = self.previous.as_ref().and_then(|previous| previous.open(&sealed))
            {
                let reseal = E::update_many().col_expr(column, Expr::val(self.seal(&secret)));
                reseal.filter(column.eq(sealed)).exec(db).await?;
            }
        }
        Ok(())
    }
}
