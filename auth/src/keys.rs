//! The relay's own signing keys. The newest signs, and older ones count until their tokens are over.

use jwt_simple::prelude::{JWTClaims, RS256KeyPair, RS256PublicKey, RSAKeyPairLike};
use remora_store::{SigningKey, StoreError};
use serde_json::{Value, json};

use crate::Authority;
use crate::jwt::RelayClaims;

pub const ID_PREFIX: &str = "remora-";

impl Authority {
    /// Makes a new key sign from now on, and returns it.
    pub async fn rotate_key(&self) -> Result<SigningKey, StoreError> {
        let pem = with_rsa(|| RS256KeyPair::generate(2048)?.to_pem()).await?;
        let key = SigningKey { id: format!("{ID_PREFIX}{}", nanoid::nanoid!(12)), pem };
        self.store.add_signing_key(key.clone()).await.map(|()| key)
    }

    /// The public keys, as a JWKS.
    pub async fn key_set(&self) -> Result<Value, StoreError> {
        let keys = self.store.signing_keys().await?;
        let publish = |SigningKey { id, pem }| {
            let mut jwk: Value =
                serde_json::from_str(&RS256KeyPair::from_pem(&pem)?.public_key().to_jwk())?;
            (jwk["kid"], jwk["use"], jwk["alg"]) = (id.into(), "sig".into(), "RS256".into());
            Ok::<_, jwt_simple::Error>(jwk)
        };
        let keys: Vec<Value> = with_rsa(move || keys.into_iter().map(publish).collect()).await?;
        Ok(json!({ "keys": keys }))
    }

    /// The key with this id, or else the newest, which is made on first use.
    pub(crate) async fn signing_key(&self, id: Option<&str>) -> Result<SigningKey, StoreError> {
        let mut keys = self.store.signing_keys().await?;
        keys.sort_by_key(|key| Some(&*key.id) != id);
        match keys.into_iter().next() {
            Some(key) => Ok(key),
            None => self.rotate_key().await,
        }
    }

    pub(crate) async fn public_key(&self, id: &str) -> Result<Option<RS256PublicKey>, StoreError> {
        let key = self.store.signing_keys().await?.into_iter().find(|key| key.id == id);
        with_rsa(|| key.map(|key| Ok(RS256KeyPair::from_pem(&key.pem)?.public_key())).transpose())
            .await
    }
}

/// The same key and claims always give the same text.
pub async fn sign(key: SigningKey, claims: JWTClaims<RelayClaims>) -> Result<String, StoreError> {
    with_rsa(move || RS256KeyPair::from_pem(&key.pem)?.with_key_id(&key.id).sign(claims)).await
}

/// RSA takes milliseconds, which a thread that serves requests does not have.
async fn with_rsa<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, jwt_simple::Error> + Send + 'static,
) -> Result<T, StoreError> {
    let done = tokio::task::spawn_blocking(work).await.unwrap_or_else(|panic| Err(panic.into()));
    done.map_err(|error| StoreError::Failed(format!("a signing key cannot be used: {error}")))
}
